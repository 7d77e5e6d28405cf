package plain

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"

	"lookout/internal/rawjson"
)

const (
	escape = 0x1b
	bell   = 0x07

	// maxRepeat bounds the spaces or blank lines that one sequence can stand for, so text grows less than fourfold.
	maxRepeat = 16
)

// state says which part of an ECMA-48 escape sequence the next byte belongs to.
type state uint8

const (
	inText        state = iota
	afterEscape         // ESC
	inFirstNumber       // ESC [ 1
	inLaterNumber       // ESC [ 1 ; 31
	inString            // ESC ] 8 ; ; https://…
)

// step handles one byte that the fast path could not.
func (b *Buffer) step(c byte) {
	switch {
	case c == '\n':
		// A newline also ends a broken sequence, so binary data cannot swallow what follows.
		b.text, b.state, b.returns = append(b.text, c), inText, 0
	case c == escape:
		b.state = afterEscape
	case b.state == inText:
		b.stepText(c)
	case b.state == afterEscape:
		b.stepEscape(c)
	case b.state == inString:
		if c == bell {
			b.state = inText
		}
	case c >= '@':
		b.state = inText
		b.control(c)
	case b.state == inFirstNumber && c >= '0' && c <= '9':
		b.param = min(b.param*10+int(c-'0'), maxRepeat)
	default:
		b.state = inLaterNumber
	}
}

func (b *Buffer) stepText(c byte) {
	switch {
	case c == '\r':
		b.returns = min(b.returns+1, maxRepeat)
	case !isControl(c):
		b.overwrite()
		b.text = append(b.text, c)
	}
}

func (b *Buffer) stepEscape(c byte) {
	switch {
	case c == '[':
		b.state, b.param = inFirstNumber, 0
	case strings.IndexByte("]PX^_", c) >= 0:
		b.state = inString
	case c < ' ' || c > '/': // otherwise an intermediate byte, as in ESC ( B
		b.state = inText
	}
}

// control applies the few cursor commands that change what a line reads as.
func (b *Buffer) control(command byte) {
	switch {
	case command == 'K' && (b.returns > 0 || b.param == 2):
		b.eraseLine()
	case command == 'G' && b.param <= 1, command == 'H':
		b.returns = max(b.returns, 1)
	case command == 'C':
		b.overwrite()
		b.text = append(b.text, strings.Repeat(" ", max(b.param, 1))...)
		b.openLine()
	}
}

// overwrite settles carriage returns that are followed by more text. A terminal
// would hide the old line; only progress is dropped here, because an error must
// not be lost to a progress bar drawn over it.
func (b *Buffer) overwrite() {
	if b.returns == 0 {
		return
	}
	if isProgress(b.openLine()) {
		b.eraseLine()
		return
	}
	b.text = append(b.text, strings.Repeat("\n", b.returns)...)
	b.returns = 0
}

func isProgress(line []byte) bool {
	line = bytes.TrimSpace(line)
	if len(line) <= 1 {
		return true
	}
	for i, r := range string(line) {
		percentage := r == '%' && i > 0 && line[i-1]-'0' <= 9
		if percentage || r == '█' || unicode.Is(unicode.Braille, r) {
			return true
		}
	}
	return false
}

// Text returns s cleaned, for showing untrusted text on a terminal or in a document.
func Text(s string) string {
	if isPlainASCII(s) {
		return s
	}
	var b Buffer
	b.Append([]byte(s))
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, string(b.text))
}

func isPlainASCII(s string) bool {
	var all uint64
	rest := rawjson.Bytes(s)
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		all |= word | (word + ones) // the second has the top bit of DEL
	}
	for _, c := range rest {
		all |= uint64(c | (c + 1))
	}
	return all&(0x80*ones) == 0 && len(s) <= MaxLine && textLength(rawjson.Bytes(s)) == len(s)
}
