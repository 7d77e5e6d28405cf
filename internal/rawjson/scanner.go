// Package rawjson walks JSON where it lies, for the few places that see every
// byte of the journal. It checks syntax as jsontext does, and copies nothing.
package rawjson

import (
	"encoding/binary"
	"encoding/json/jsontext"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 10_000

// A Scanner reads one JSON text. After a syntax error it reads nothing more, so
// a caller checks once, with End. An object is read like this:
//
//	for more := s.Open(); more; more = s.Next('}') {
//		name, value := s.Name(), s.Value()
//	}
type Scanner struct {
	Text  string
	At    int
	depth int
	err   error
}

// String returns data as a string, which is only valid while data is unchanged.
func String(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Bytes returns text as bytes, which must not be changed.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Peek skips white space and returns the next byte, or zero at the end.
func (s *Scanner) Peek() byte {
	for ; uint(s.At) < uint(len(s.Text)); s.At++ {
		if c := s.Text[s.At]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

// End returns the first syntax error, which includes anything left over.
func (s *Scanner) End() error {
	if s.Peek(); s.At < len(s.Text) {
		s.fail()
	}
	return s.err
}

func (s *Scanner) fail() {
	switch {
	case s.err != nil:
	case s.depth > MaxDepth:
		s.err = fmt.Errorf("nested more than %d deep", MaxDepth)
	case s.At >= len(s.Text):
		s.err = fmt.Errorf("not JSON: it ends early, after %d bytes", len(s.Text))
	default:
		s.err = fmt.Errorf("not JSON at byte %d", s.At+1)
	}
	s.At = len(s.Text)
}

// Open enters an array or object, and reports whether it has anything in it.
func (s *Scanner) Open() bool {
	opener := s.Peek()
	if s.depth++; s.depth > MaxDepth || opener != '{' && opener != '[' {
		s.fail()
		return false
	}
	s.At++
	if closer := opener + ('}' - '{'); s.Peek() == closer {
		return s.Next(closer)
	}
	return true
}

// Next reports whether another member or element follows. If not, it reads closer.
func (s *Scanner) Next(closer byte) bool {
	switch s.Peek() {
	case ',':
		s.At++
		return true
	case closer:
		s.At++
		s.depth--
	default:
		s.fail()
	}
	return false
}

// Name reads a member's name and its colon.
func (s *Scanner) Name() string {
	if text, at := s.Text, s.At; uint(at) < uint(len(text)) && text[at] == '"' {
		if end := skipPlain(text, at+1); end+2 <= len(text) && text[end:end+2] == `":` {
			s.At = end + 2
			return text[at+1 : end]
		}
	}
	raw, escaped := s.Quoted()
	if s.Peek() != ':' {
		s.fail()
		return ""
	}
	if s.At++; escaped {
		return Unquote(raw)
	}
	return raw[1 : len(raw)-1]
}

// Unquoted reads any value, and returns its text if it is a string.
func (s *Scanner) Unquoted() string {
	if text, at := s.Text, s.At; uint(at) < uint(len(text)) && text[at] == '"' {
		if end := skipPlain(text, at+1); uint(end) < uint(len(text)) && text[end] == '"' {
			s.At = end + 1
			return text[at+1 : end]
		}
	}
	return Unquote(s.Value())
}

// Value reads any value, and returns it as written, or "" if it is malformed.
func (s *Scanner) Value() string {
	kind := s.Peek()
	start := s.At
	switch kind {
	case '"':
		s.Quoted()
	case '{':
		for more := s.Open(); more; more = s.Next('}') {
			s.Name()
			s.Value()
		}
	case '[':
		for more := s.Open(); more; more = s.Next(']') {
			s.Value()
		}
	default:
		s.scalar()
	}
	if s.err != nil {
		return ""
	}
	return s.Text[start:s.At]
}

func (s *Scanner) scalar() {
	end, whole := s.At, true
	for ; end < len(s.Text) && s.Text[end] > ' ' && s.Text[end] != ',' && s.Text[end]|0x20 != '}'; end++ {
		whole = whole && s.Text[end]-'0' <= 9
	}
	word := s.Text[s.At:end]
	whole = whole && word != "" && (word[0] != '0' || word == "0")
	if !whole && !jsontext.Value(Bytes(word)).IsValid() {
		s.fail()
		return
	}
	s.At = end
}

// Quoted reads a string, and returns it as written. Invalid UTF-8 is let through.
func (s *Scanner) Quoted() (raw string, escaped bool) {
	if s.Peek() != '"' {
		s.fail()
		return `""`, false
	}
	text, start := s.Text, s.At
	at := skipPlain(text, start+1)
	for ; uint(at) < uint(len(text)); at = skipPlain(text, at) {
		switch c := text[at]; {
		case c == '"':
			s.At = at + 1
			return text[start:s.At], escaped
		case c == '\\' && at+1 < len(text) && unescaped[text[at+1]] != 0:
			at, escaped = at+len(`\n`), true
		case c != '\\' && c >= ' ':
			at++
		case isCodeEscape(text[at:]):
			at, escaped = at+len(`\u001b`), true
		default:
			text = text[:at] // the string is malformed from here on
		}
	}
	s.At = at
	s.fail()
	return `""`, false
}

// skipPlain goes to the next quote, backslash or control byte, eight bytes at a time. It may stop
// short within the last seven, and checks no bounds, so that it is small enough to be inlined.
func skipPlain(text string, at int) int {
	const ones = 0x0101010101010101
	for ; at <= len(text)-8; at += 8 {
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:])
		// Flipping bit 1 moves the quote to 0x20, just above the control bytes.
		if found := (((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) &^ word & (0x80 * ones); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

func isCodeEscape(text string) bool {
	if len(text) < 6 || text[:2] != `\u` {
		return false
	}
	_, err := strconv.ParseUint(text[2:6], 16, 16)
	return err == nil
}

// Unquote returns the text of a value that a Scanner has read, or "" if it is not a string.
func Unquote(raw string) string {
	if len(raw) < 2 || raw[0] != '"' {
		return ""
	}
	if strings.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	return String(AppendUnquoted(make([]byte, 0, len(raw)), raw))
}

// unescaped maps the letter of a short escape to its byte.
var unescaped = [256]byte{'n': '\n', '"': '"', 't': '\t', '\\': '\\', 'r': '\r', '/': '/', 'b': '\b', 'f': '\f'}

// AppendUnquoted appends the text of a string that a Scanner has read.
func AppendUnquoted(dst []byte, raw string) []byte {
	start := len(dst)
	for rest := raw[1 : len(raw)-1]; ; rest = rest[2:] {
		at := strings.IndexByte(rest, '\\')
		if at < 0 {
			return append(dst, rest...)
		}
		dst, rest = append(dst, rest[:at]...), rest[at:]
		if c := unescaped[rest[1]]; c != 0 {
			dst = append(dst, c)
		} else if c, err := strconv.ParseUint(rest[2:6], 16, 7); err == nil {
			dst, rest = append(dst, byte(c)), rest[4:]
		} else {
			dst, _ = jsontext.AppendUnquote(dst[:start], Bytes(raw)) // what is not Unicode becomes U+FFFD
			return dst
		}
	}
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, Bytes(text)) // what is not Unicode becomes U+FFFD
	return dst
}

// Member returns the value of an object's member as written, or "" if there is none.
func Member(object, name string) (value string) {
	s := Scanner{Text: object}
	for more := s.Peek() == '{' && s.Open(); more; more = s.Next('}') {
		if found, raw := s.Name() == name, s.Value(); found {
			value = raw
		}
	}
	return value
}
