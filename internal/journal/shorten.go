package journal

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"lookout/internal/rawjson"
)

const (
	maxOutput = 10_000 // characters of a tool's output that are kept whole
	keptEnd   = 4_950  // characters kept of each end of a longer one, which leaves room for the mark
	maxResult = 20_000 // bytes of a result that is not text
)

// A shortener copies a line with its long outputs cut to their ends. The line is
// already redacted, as a secret that is cut in two may no longer look like one.
type shortener struct {
	rawjson.Scanner
	out    []byte
	copied int
}

// appendShortened takes lengths from original, which is the line before redaction, or empty if that changed nothing.
func appendShortened(dst []byte, line, original string) []byte {
	s := shortener{Text: line, out: dst}
	for more := s.Open(); more; more = s.Next('}') {
		if s.Name() == "data" && s.Peek() == '{' {
			s.object(rawjson.Member(original, "data"), true)
		} else {
			s.Value()
		}
	}
	return append(s.out, line[s.copied:]...)
}

// skipBack makes the output leave out the n bytes that were last read.
func (s *shortener) skipBack(n int) {
	s.out, s.copied = append(s.out, s.Text[s.copied:s.At-n]...), s.At
}

// object shortens the "output" of a call's data or, as agent-logger keeps it, of OpenCode's result in that.
func (s *shortener) object(original string, isData bool) {
	start, length := s.At, 0
	var marks bool // it says that it was truncated before
	for more := s.Open(); more; more = s.Next('}') {
		name, kind := s.Name(), s.Peek()
		marks = marks || name == "truncated" || name == "original_length"
		switch rest := s.Text[s.At:]; {
		case name == "output" && kind == '"':
			if raw := s.Value(); len(raw) > maxOutput {
				if length = characters(raw); length <= maxOutput {
					length = 0
					continue
				}
				s.skipBack(len(raw))
				s.out = appendEnds(s.out, raw, length)
			}
		case kind == '{' && (name == "metadata" && !isData || name == "output" && isData && strings.HasPrefix(rawjson.Member(rest, "output"), `"`)):
			s.object(rawjson.Member(original, name), false)
		case name == "output" && isData:
			if raw := s.Value(); len(raw) > maxResult {
				s.skipBack(len(raw))
				s.out = fmt.Appendf(s.out, `{"_truncated":true,"_original_size":%d,"_summary":"A result of %[1]d bytes","preview":`, len(raw))
				preview := rawjson.String(rawjson.AppendQuoted(nil, raw))
				s.out = append(appendEnds(s.out, preview, characters(preview)), '}')
			}
		default:
			s.Value()
		}
	}
	if length == 0 {
		return
	}
	if original != "" {
		length = characters(rawjson.Member(original, "output"))
	}
	// The marks go last. One that is there already stays, as it tells of an earlier cut.
	s.skipBack(len("}"))
	for _, mark := range [...][2]string{{"truncated", "true"}, {"original_length", strconv.Itoa(length)}} {
		if !marks || rawjson.Member(s.Text[start:s.At], mark[0]) == "" {
			s.out = fmt.Appendf(s.out, `,"%s":%s`, mark[0], mark[1])
		}
	}
	s.out = append(s.out, '}')
}

// appendEnds appends a JSON string of length characters with its middle left out.
func appendEnds(dst []byte, raw string, length int) []byte {
	if length <= maxOutput {
		return append(dst, raw...)
	}
	head, _ := advance(raw, 1, keptEnd)
	tail, _ := advance(raw, head, length-2*keptEnd)
	return append(fmt.Appendf(append(dst, raw[:head]...), `\n... [truncated %d chars]\n`, length-2*keptEnd), raw[tail:]...)
}

func characters(raw string) int {
	_, count := advance(raw, 1, len(raw))
	return count
}

// advance moves over at most limit characters of a JSON string, and also returns how many there were.
func advance(raw string, at, limit int) (_, count int) {
	for ; count < limit && at < len(raw)-1; count++ {
		switch c := raw[at]; {
		case c >= utf8.RuneSelf:
			_, size := utf8.DecodeRuneInString(raw[at:])
			at += size
		case c != '\\':
			n := min(plainLength(raw[at:len(raw)-1]), limit-count)
			at, count = at+n, count+n-1
		case raw[at+1] != 'u':
			at += len(`\n`)
		case raw[at+2]|0x20 == 'd' && strings.IndexByte("89abAB", raw[at+3]) >= 0 && strings.HasPrefix(raw[at+6:], `\u`):
			at += len(`\ud83d\ude00`)
		default:
			at += len(`\u001b`)
		}
	}
	return at, count
}

// plainLength measures the ASCII without a backslash that text starts with, as far as that is quick. It is at least 1.
func plainLength(text string) (n int) {
	const ones = 0x0101010101010101
	for rest := rawjson.Bytes(text); len(rest) > 8; rest, n = rest[8:], n+8 {
		word := binary.LittleEndian.Uint64(rest)
		if other := (word | ((word ^ '\\'*ones) - ones)) & (0x80 * ones); other != 0 {
			return n + bits.TrailingZeros64(other)/8
		}
	}
	return max(n, 1)
}
