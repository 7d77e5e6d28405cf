// Package plain turns what a program wrote to a terminal into plain lines:
// no escape sequences, no control bytes, no progress bars, one kind of newline.
package plain

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// MaxLine is how many bytes of a line are kept; the rest is dropped.
const MaxLine = 64 << 10

// A Buffer collects cleaned lines. Its content is the same however the input is
// split across calls to Append. The zero value is ready to use.
type Buffer struct {
	text      []byte
	lineStart int // start of the unfinished line, if text[searched:] has no newline
	searched  int

	state   state
	param   int // first number of the control sequence being read
	returns int // carriage returns since the last text, meaning as yet unknown
}

// Append cleans p and adds it to the buffer.
func (b *Buffer) Append(p []byte) {
	for len(p) > 0 {
		// Only a line that spans pieces can outgrow MaxLine, so only the first is measured.
		piece := p[:min(len(p), MaxLine/4)]
		p = p[len(piece):]
		end := bytes.IndexByte(piece, '\n')
		if end < 0 {
			end = len(piece)
		}
		b.clean(piece[:end])
		b.openLine()
		b.clean(piece[end:])
	}
}

// EndLine finishes the last line of the input, if it lacks a newline.
func (b *Buffer) EndLine() {
	if len(b.openLine()) > 0 {
		b.text = append(b.text, '\n')
	}
}

// Lines returns the finished lines without copying them.
// The string is only valid until the buffer next changes.
func (b *Buffer) Lines() string {
	b.openLine()
	return unsafe.String(unsafe.SliceData(b.text), b.lineStart)
}

// Len is the number of bytes held, the unfinished line included.
func (b *Buffer) Len() int { return len(b.text) }

// Discard drops the first n bytes of Lines.
func (b *Buffer) Discard(n int) {
	b.text = b.text[:copy(b.text, b.text[n:])]
	b.lineStart -= n
	b.searched -= n
}

// Reset empties the buffer and keeps its memory.
func (b *Buffer) Reset() { *b = Buffer{text: b.text[:0]} }

// openLine returns the unfinished line, after cutting it to MaxLine.
func (b *Buffer) openLine() []byte {
	if i := bytes.LastIndexByte(b.text[b.searched:], '\n'); i >= 0 {
		b.lineStart = b.searched + i + 1
	}
	b.text = b.text[:min(len(b.text), b.lineStart+MaxLine)]
	b.searched = len(b.text)
	return b.text[b.lineStart:]
}

func (b *Buffer) eraseLine() {
	b.openLine()
	b.text, b.searched, b.returns = b.text[:b.lineStart], b.lineStart, 0
}

func (b *Buffer) clean(p []byte) {
	for len(p) > 0 {
		if p[0] == 0 { // sparse files and cut-off logs have long runs of these
			p = bytes.TrimLeft(p, "\x00")
			continue
		}
		if b.state == inText && b.returns == 0 {
			if p = b.copyText(p); len(p) == 0 {
				return
			}
		}
		if p[0] != 0 {
			b.step(p[0])
		}
		p = p[1:]
	}
}

// block is how many bytes the fast path takes at a time, one bit of a mask for each.
const block = 64

// copyText is the fast path: it copies text and drops colour codes and the CR of CRLF, until it meets
// something that needs step. It returns the rest.
func (b *Buffer) copyText(p []byte) []byte {
	out := b.text
	if cap(out)-len(out) < len(p) {
		out = slices.Grow(out, max(len(p), 2*len(out))) // append's smaller steps would touch five times the memory
	}
	n := len(out)
	out = out[:cap(out)]
	i, written := copyBlocks(out[n:], p)
	n += written
	rest := textLength(p[i:])
	b.text = out[:n+copy(out[n:], p[i:i+rest])]
	return p[i+rest:]
}

// textLength measures what p has before its first control byte.
func textLength(p []byte) (n int) {
	for n+8 <= len(p) && textBits(binary.LittleEndian.Uint64(p[n:])) == 0xff {
		n += 8
	}
	for n < len(p) && !isControl(p[n]) {
		n++
	}
	return n
}

// copyBlocks does the work of copyText up to the last two blocks of p. It may write beyond what it counts.
func copyBlocks(out, p []byte) (read, written int) {
	if len(p) < 2*block+8 {
		return 0, 0
	}
	// Each mask is made a block ahead, so that it is ready when the end of the inner loop is mispredicted.
	next := controlMask((*[block]byte)(p))
	for start := 0; start+2*block+8 <= len(p); start += block {
		source, target := (*[2 * block]byte)(p[start:]), (*[2 * block]byte)(out[written:])
		controls, from, to := next, read-start, 0
		next = controlMask((*[block]byte)(source[block:]))
		for ; controls != 0; controls &= controls - 1 {
			at := bits.TrailingZeros64(controls) % block
			moveBlock(target, source, to, from)
			to += at - from
			if from = at + droppedLength(binary.LittleEndian.Uint64(source[at:])); from == at {
				return start + from, written + to
			}
		}
		moveBlock(target, source, to, from)
		rest := max(0, block-from)
		read, written = start+from+rest, written+to+rest
	}
	return read, written
}

// moveBlock copies a whole block, which is quicker than copying the part that is kept. In pieces it goes through registers.
func moveBlock(target, source *[2 * block]byte, to, from int) {
	t, s := (*[block]byte)(target[to&(block-1):]), (*[block]byte)(source[from&(block-1):])
	*(*[16]byte)(t[:]) = [16]byte(s[:])
	*(*[16]byte)(t[16:]) = [16]byte(s[16:])
	*(*[16]byte)(t[32:]) = [16]byte(s[32:])
	*(*[16]byte)(t[48:]) = [16]byte(s[48:])
}

// controlMask has a bit for each control byte.
func controlMask(p *[block]byte) uint64 {
	mask := textBits(binary.LittleEndian.Uint64(p[56:]))
	mask = mask<<8 | textBits(binary.LittleEndian.Uint64(p[48:]))
	mask = mask<<8 | textBits(binary.LittleEndian.Uint64(p[40:]))
	mask = mask<<8 | textBits(binary.LittleEndian.Uint64(p[32:]))
	mask = mask<<8 | textBits(binary.LittleEndian.Uint64(p[24:]))
	mask = mask<<8 | textBits(binary.LittleEndian.Uint64(p[16:]))
	mask = mask<<8 | textBits(binary.LittleEndian.Uint64(p[8:]))
	return ^(mask<<8 | textBits(binary.LittleEndian.Uint64(p[:])))
}

const ones = 0x0101010101010101

// textBits has a bit for each byte of word for which isControl is false: it has reached an odd number of three thresholds.
func textBits(word uint64) uint64 {
	low := word & (0x7f * ones)
	tops := ((low + (0x80-'\t')*ones) ^ (low + (0x7f-'\n')*ones) ^ (low + (0x80-' ')*ones) | word) & (0x80 * ones)
	return tops * 0x02040810204081 >> 56
}

func isControl(c byte) bool { return c < ' ' && c != '\t' && c != '\n' }

// droppedLength measures a colour code, or the CR of a CRLF, at the start of eight bytes. It returns 0 for anything else.
func droppedLength(word uint64) int {
	if uint16(word) == '\n'<<8|'\r' {
		return 1
	}
	// The first byte after "ESC [" that is not a digit or separator ends it.
	others := (word>>16 ^ 0x30*ones) & (0xf0 * ones)
	last := bits.TrailingZeros64(others) &^ 7
	if uint16(word) != '['<<8|escape || byte(word>>16>>(last&63)) != 'm' {
		return 0
	}
	return 3 + last/8
}
