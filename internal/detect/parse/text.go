package parse

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"lookout/internal/rawjson"
)

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isUpper(c byte) bool  { return c-'A' <= 'Z'-'A' }
func isLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }

// A byteSet tests a byte in one step, for the loops that see most of the text.
type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// nameOf returns the letters and digits, and some extra bytes.
func nameOf(extra string) *byteSet { return new(setOf(letters + digits + extra)) }

// The bytes of the names that several parsers read.
var alphanumeric, identifier, dashed = nameOf(""), nameOf("_"), nameOf("-")

// length measures the members that text starts with.
func (set *byteSet) length(text string) int {
	for i := range len(text) {
		if !set[text[i]] {
			return i
		}
	}
	return len(text)
}

// spells reports whether all of text is members.
func (set *byteSet) spells(text string) bool { return set.length(text) == len(text) }

func digitsLength(text string) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func isNumber(text string) bool { return text != "" && digitsLength(text) == len(text) }

// number returns the value of up to nine digits, and 0 for anything else.
func number(text string) (value int) {
	if len(text) > 9 || !isNumber(text) {
		return 0
	}
	for i := range len(text) {
		value = value*10 + int(text[i]-'0')
	}
	return value
}

func indent(text string) int {
	n := 0
	if len(text) >= 8 { // without a branch for each space, as those would be mispredicted
		n = bits.TrailingZeros64(binary.LittleEndian.Uint64(rawjson.Bytes(text))^0x2020202020202020) / 8
	}
	for n < len(text) && (text[n] == ' ' || text[n] == '\t') {
		n++
	}
	return n
}

func blank(text string) bool      { return indent(text) == len(text) }
func filled(text string) bool     { return !blank(text) }
func trim(text string) string     { return strings.TrimSpace(text) }
func unindent(text string) string { return text[indent(text):] }

func startsWithAny(text string, prefixes ...string) bool {
	_, ok := cutAny(text, prefixes...)
	return ok
}

// cutAny removes the first of prefixes that text starts with.
func cutAny(text string, prefixes ...string) (rest string, ok bool) {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && text[0] == prefix[0] && text[:len(prefix)] == prefix {
			return text[len(prefix):], true
		}
	}
	return text, false
}

func endsWithAny(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if start := len(text) - len(suffix); start >= 0 && text[start] == suffix[0] && text[start:] == suffix {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// starting returns a test for lines that start with one of prefixes, however deep.
func starting(prefixes ...string) func(string) bool {
	return func(text string) bool { return startsWithAny(unindent(text), prefixes...) }
}

func containing(parts ...string) func(string) bool {
	return func(text string) bool { return containsAny(text, parts...) }
}

// cutTrailer splits "message [code]" at its last opener, if text ends with closer.
func cutTrailer(text, opener, closer string) (before, inside string) {
	if body, closed := strings.CutSuffix(text, closer); closed {
		if before, inside, ok := strings.CutLast(body, opener); ok {
			return strings.TrimRight(before, " "), inside
		}
	}
	return text, ""
}

// captures are the parts of a line that match picks out.
type captures [5]string

// match compares a whole line with a pattern, in linear time. Its verbs are:
//
//	%d  digits          %w  a word, up to the next space or the pattern's next byte
//	%s  the least text that lets the pattern go on
//	%*  the same, not captured
//	%_  any spaces, not captured
func match(text, pattern string) (c captures, ok bool) {
	// Only the latest %s is ever lengthened, as in a glob.
	var retry struct {
		pattern, literal string
		from, at, n      int
		captured, set    bool
	}
	at, n := 0, 0
	for {
		matched := true
		switch {
		case pattern == "":
			if at == len(text) {
				return c, true
			}
			matched = false
		case pattern[0] != '%':
			literal := literalAt(pattern)
			if matched = strings.HasPrefix(text[at:], literal); matched {
				at, pattern = at+len(literal), pattern[len(literal):]
			}
		case pattern[1] == '_':
			at, pattern = at+indent(text[at:]), pattern[2:]
		case pattern[1] == 'd' || pattern[1] == 'w':
			length := wordLength(text[at:], pattern)
			c[n], matched = text[at:at+length], length > 0
			at, n, pattern = at+length, n+1, pattern[2:]
		case len(pattern) == 2:
			if pattern[1] == 's' {
				c[n] = text[at:]
			}
			return c, true
		default:
			retry.pattern, retry.literal, retry.captured = pattern[2:], literalAt(pattern[2:]), pattern[1] == 's'
			retry.from, retry.at, retry.n, retry.set, matched = at, at, n, true, false
		}
		if matched {
			continue
		}
		if !retry.set || retry.at > len(text) {
			return captures{}, false
		}
		i := strings.Index(text[retry.at:], retry.literal)
		if i < 0 {
			return captures{}, false
		}
		at, n, pattern = retry.at+i, retry.n, retry.pattern
		if retry.at = at + 1; retry.captured {
			c[n], n = text[retry.from:at], n+1
		}
	}
}

func literalAt(pattern string) string {
	n := 0
	for n < len(pattern) && pattern[n] != '%' { // too short to be worth a search
		n++
	}
	return pattern[:n]
}

// maxWord keeps a failing match from reading a long word again and again.
const maxWord = 1024

// wordLength measures what the verb at the start of pattern takes of text.
func wordLength(text, pattern string) int {
	text = text[:min(len(text), maxWord)]
	if pattern[1] == 'd' {
		return digitsLength(text)
	}
	stop := byte(' ')
	if len(pattern) > 2 {
		stop = pattern[2]
	}
	n := 0
	for n < len(text) && text[n] != ' ' && text[n] != '\t' && text[n] != stop {
		n++
	}
	return n
}

func matches(text, pattern string) bool {
	_, ok := match(text, pattern)
	return ok
}

// matchAny tries patterns whose captures mean the same.
func matchAny(text string, patterns ...string) (captures, bool) {
	for _, pattern := range patterns {
		if c, ok := match(text, pattern); ok {
			return c, true
		}
	}
	return captures{}, false
}

func matching(pattern string) func(string) bool {
	return func(text string) bool { return matches(text, pattern) }
}

var className = nameOf("_.$\\<>`+")

// causeOf reads "pkg.Name: message" or a lone "pkg.Name".
func causeOf(text string) (Cause, bool) {
	n := className.length(text)
	for strings.HasPrefix(text[n:], "::") {
		n += 2 + identifier.length(text[n+2:])
	}
	if n == 0 || isDigit(text[0]) || text[0] == '.' || text[n-1] == '.' {
		return Cause{}, false
	}
	message, colon := strings.CutPrefix(text[n:], ":")
	if !colon && filled(message) || message != "" && message[0] != ' ' {
		return Cause{}, false
	}
	return Cause{Type: text[:n], Message: trim(message)}, true
}

// namesError reports whether a class has the name of an exception.
func namesError(class string) bool {
	return endsWithAny(class, "Error", "Exception", "Failure", "Rejection", "Throwable", "Fault", "Timeout")
}

// errorOf reads an exception if text starts with one, and otherwise takes all of it as the message.
func errorOf(text, fallback string) Cause {
	if cause, ok := causeOf(text); ok && namesError(cause.Type) {
		return cause
	}
	return Cause{Type: fallback, Message: text}
}

// isCaret recognises the line that points into a quoted source line.
func isCaret(text string) bool {
	return startsWithAny(unindent(text), "^", "~") && strings.Contains(text, "^") && strings.Trim(text, " \t^~") == ""
}
