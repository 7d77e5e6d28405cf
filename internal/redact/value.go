package redact

import (
	"slices"
	"strings"
)

// A value is text[start:end], without its quotes.
type value struct {
	start, end int
	quoted     bool
}

// quoteLength measures the quote that text starts with, however often it was escaped.
func quoteLength(text string) int {
	slashes := len(text) - len(strings.TrimLeft(text, `\`))
	if slashes < len(text) && strings.IndexByte("\"'`", text[slashes]) >= 0 {
		return slashes + 1
	}
	return prefixLength(text, "&quot;", "&#34;", "&#39;", "%22", `\u0022`, `\u0027`)
}

// readValue reads the quoted string or bare word at offset at.
func readValue(text string, at int) value {
	if at+1 < len(text) && strings.IndexByte("brfu", text[at]) >= 0 && (text[at+1] == '"' || text[at+1] == '\'') {
		at++ // Python's b'…'
	}
	if n := quoteLength(text[at:]); n > 0 {
		if strings.HasPrefix(text[at:], `"""`) || strings.HasPrefix(text[at:], "'''") {
			n = 3
		}
		return value{at + n, closingQuote(text, at+n, text[at:at+n]), true}
	}
	end := at
	for end < len(text) && !endsBareValue(text, end) {
		end++
	}
	return value{start: at, end: at + len(strings.TrimRight(text[at:end], ",;)]}"))}
}

// closingQuote finds the end of a quoted value. One that was cut off ends with its line.
func closingQuote(text string, start int, quote string) int {
	limit := len(text)
	if len(quote) != 3 || quote[0] != quote[2] {
		limit = lineEnd(text, start)
	}
	for at := start; ; {
		i := strings.Index(text[at:limit], quote)
		if i < 0 {
			return limit
		}
		at += i
		slashes := at - start - len(strings.TrimRight(text[start:at], `\`))
		if slashes%(2*len(quote)) == 0 {
			return at
		}
		at += len(quote)
	}
}

func endsBareValue(text string, at int) bool {
	switch rest := text[at+1:]; text[at] {
	case ' ', '\t', '\r', '\n':
		return true
	case '"', '\'', '`':
		return rest == "" || !isAlnum[rest[0]]
	case '\\':
		return quoteLength(ahead(text, at, 16)) > 0 || prefixLength(rest, "u0026") > 0 || strings.HasPrefix(rest, "n") || strings.HasPrefix(rest, `r\n`)
	case '<':
		return strings.HasPrefix(rest, "/")
	case '&', ';', ',':
		// Passwords hold these too, so they only end one when another pair follows.
		rest = ahead(rest, 0, 32)
		name := strings.TrimPrefix(rest[:len(rest)-len(strings.TrimLeft(rest, lower+upper+"_- ;"))], " ")
		return name != "" && !looksRandom(name, 4) && strings.HasPrefix(rest[strings.Index(rest, name)+len(name):], "=")
	}
	return false
}

// elementText reads the content of the XML element whose name ends at offset at.
func elementText(text string, at int) value {
	rest := ahead(text, at, maxValue)
	open, closing := strings.IndexByte(rest, '>'), strings.Index(rest, "</")
	if open < 0 || closing < open || rest[max(open-1, 0)] == '/' {
		return value{}
	}
	content := strings.TrimSpace(rest[open+1 : closing])
	if strings.Count(content, "\n") > 1 && !hasKeyMaterial(content[:lineEnd(content, 0)]) && !strings.HasPrefix(content, "-----") {
		return value{} // a usage line's <token>, and some later tag
	}
	start := at + open + 1 + strings.Index(rest[open+1:], content)
	if inner, ok := strings.CutPrefix(content, "<![CDATA["); ok {
		start, content = start+len("<![CDATA["), strings.TrimSuffix(inner, "]]>")
	} else if strings.HasPrefix(content, "<") {
		return value{}
	}
	return value{start, start + len(content), true}
}

// pairedValue reads the second half of name="PASSWORD" value="…", in XML, JSON or YAML.
func pairedValue(text string, at int) (value, bool) {
	rest := ahead(text, at, maxName)
	next := strings.TrimLeft(strings.TrimPrefix(rest, "</name>"), " \t\r\n,\"\\<>")
	if !hasPrefixFold(next, "value") || len(next) == len(rest) && !isBlank[text[at-1]] {
		return value{}, false
	}
	at += len(rest) - len(next) + len("value")
	if strings.HasPrefix(text[at:], ">") {
		return elementText(text, at), true
	}
	at = isBlank.skip(text, at+quoteLength(text[at:]))
	if prefixLength(text[at:], "=", ":") == 0 {
		return value{}, false
	}
	return readValue(text, isBlank.skip(text, at+1)), true
}

// variableDefault reads the default in the block of a Terraform variable, which starts at offset at.
func variableDefault(text string, at int) value {
	block, _, _ := strings.Cut(ahead(text, at, probe), "}")
	for rest := block; strings.Contains(rest, "default"); {
		_, rest, _ = strings.Cut(rest, "default")
		if sign := isBlank.skip(text, at+len(block)-len(rest)); strings.HasPrefix(text[sign:], "=") {
			if v := readValue(text, isBlank.skip(text, sign+1)); v.quoted {
				return v
			}
		}
	}
	return value{}
}

// listValue reads a list of strings on one line, unless it holds a form's complaint about the field.
func listValue(text string, at int) (value, bool) {
	if !strings.HasPrefix(text[at:], "[") || quoteLength(text[at+1:]) == 0 {
		return value{}, false
	}
	v := readValue(text, at+1)
	if words := strings.Fields(text[v.start:v.end]); len(words) > 2 && slices.ContainsFunc(words, isCommonWord) {
		return value{}, true
	}
	for {
		next := v.end + quoteLength(text[v.end:])
		start := isBlank.skip(text, next+prefixLength(text[next:], ","))
		if start == next || quoteLength(text[start:]) == 0 {
			return v, true
		}
		v.end = readValue(text, start).end
	}
}

// laterValue reads a value that does not come right after its colon: after a type, or on the next line.
func laterValue(text string, at int, quotedName bool) (value, bool) {
	if end := isName.skip(text, at+prefixLength(text[at:], "&'static ", "&")); end > at && strings.HasPrefix(text[end:], " = ") {
		v := readValue(text, end+len(" = "))
		return v, v.quoted
	}
	next := at + prefixLength(text[at:], "\r\n", "\n")
	start := isBlank.skip(text, next)
	if next == at || start == next {
		return value{}, false
	}
	v := readValue(text, start)
	if v.quoted {
		return v, quotedName || !strings.Contains(text[v.end:lineEnd(text, v.end)], ":")
	}
	word := text[v.start:v.end]
	return v, v.end == lineEnd(text, v.end) && looksRandom(word, 12) && !strings.Contains(word, ":")
}

// yamlBlock reads the indented lines after "key: |".
func yamlBlock(text string, key, at int) (value, bool) {
	if prefixLength(text[at:], "|", ">") == 0 {
		return value{}, false
	}
	end := lineEnd(text[:min(len(text), at+4)], at)
	if strings.Trim(text[at+1:end], "+- ") != "" {
		return value{}, false
	}
	depth := key - isBlank.skipBack(text, key, maxName)
	v := value{end, end, true}
	for end < len(text) && end-at < maxKey {
		line := len(text) - len(strings.TrimLeft(text[end:], "\r\n"))
		content := isBlank.skip(text, line)
		if content-line <= depth {
			break
		}
		if end = lineEnd(text, content); v.start == v.end {
			v.start = content
		}
		v.end = end
	}
	return v, true
}
