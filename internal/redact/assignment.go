package redact

import (
	"slices"
	"strings"
)

const (
	// maxValue bounds the search for the end of an element.
	maxValue = 8 << 10
	// probe is how much of a value decides whether it is a secret, so that endless text takes linear time.
	probe = 400
)

// assignedValue matches the value that follows a sensitive name, as shells,
// flags, headers, JSON, YAML, XML, properties and connection strings write it.
func assignedValue(text string, at int) span {
	from := isName.skipBack(text, at, maxName)
	end := at + isName.skip(ahead(text, at, maxName), 0)
	if end == len(text) {
		return span{}
	}
	var before byte
	if from > 0 {
		before = text[from-1]
	}
	switch { // the end of an escape is no part of the name
	case before == '%' && prefixLength(text[from:end], "3F", "26", "5B") > 0:
		from, before = from+2, '&'
	case before == '\\' && prefixLength(text[from:end], "napi", "npass", "nkey", "nauth", "npw") > 0:
		from++
	case before == '\\':
		from += prefixLength(text[from:end], "u003c")
	}
	name := text[from:end]
	k := key{text: text, from: from, name: strings.TrimLeft(name, "-."), flag: strings.HasPrefix(name, "-"), inQuery: before == '?' || before == '&'}
	if k.level = sensitivityOf(k.name); k.inQuery && oneOf(k.name, "code", "session_id", "sid") {
		k.level = doubtful
	}
	if before == ' ' && strings.EqualFold(k.name, "key") && makesKeySecret(strings.ToLower(text[isLetter.skipBack(text, from-1, maxName):from-1])) {
		k.level = certain // "API Key"
		if number := isDigit.skip(text, end+1); text[end] == ' ' && number > end+1 && strings.HasPrefix(text[number:], ":") {
			end = number
		}
	}
	isSwitch := before == '/' && text[end] == ':' && from > 1 && isBlank[text[from-2]] && !strings.Contains(name, ".") // Windows' /password:
	if k.level == harmless || strings.HasSuffix(name, "--") || before == '/' && text[end] != '=' && !isSwitch {
		return span{} // the second is a path, or a closing tag
	}
	var v value
	if k.opensElement(end) {
		v = k.judge(elementText(text, end))
	} else if marked, found := k.markupValue(end); found {
		v = k.judge(marked)
	} else if k.text = text[:min(len(text), end+probe)]; len(k.text) == len(text) {
		v = k.value(end)
	} else if v = k.value(end); v.end > len(k.text)-maxName {
		k.text = text
		v = k.value(end)
	}
	if v.end <= v.start {
		return span{}
	}
	return secretAt(min(from, v.start), v.start, v.end).of(kindOf(k.name, text[v.start:v.end]))
}

// A key is a sensitive name in text.
type key struct {
	text    string
	from    int
	name    string
	level   sensitivity
	flag    bool // --password
	inQuery bool // ?api_key=
}

// opensElement reports whether a key that ends at offset at is the name in an XML start tag.
func (k key) opensElement(at int) bool {
	start := k.from
	if strings.HasSuffix(k.text[:start], ":") {
		start = isName.skipBack(k.text, start-1, maxName)
	}
	return strings.HasSuffix(k.text[:start], "<") && (k.text[at] == '>' || k.text[at] == ' ')
}

// value returns the secret that belongs to a key ending at offset at, if there is one.
func (k key) value(at int) value {
	text := k.text
	closing := quoteLength(text[at:])
	at += closing
	at += prefixLength(text[at:], "]", "%5D", "**")
	afterName := at
	at = isBlank.skip(text, at)

	if v, ok := pairedValue(text, at); ok {
		return k.judge(v)
	}
	if closing > 0 && strings.HasPrefix(text[at:], "{") && strings.HasSuffix(text[:max(0, k.from-closing)], "variable ") {
		return k.judge(variableDefault(text, at))
	}
	separator := prefixLength(text[at:], "=>", ":=", "?=", "==", "::", "=", ":", "%3D", "%3A", `\u003d`, "：")
	switch text[at : at+separator] {
	case "::", "==":
		return value{}
	case "":
		return k.unseparated(afterName, closing > 0)
	}
	start := isBlank.skip(text, at+separator+prefixLength(text[at+separator:], "** ")) // Markdown
	if start > at+separator && at == afterName && text[at] == '=' && closing == 0 && quoteLength(text[start:]) == 0 {
		return value{} // "TOKEN= command" assigns nothing
	}
	if v, ok := yamlBlock(text, k.from, start); ok {
		return k.judge(v)
	}
	if v, ok := laterValue(text, start, closing > 0); ok && text[at] == ':' {
		return k.judge(v)
	}
	if k.level == header {
		return k.headerValue(start)
	}
	if v, ok := listValue(text, start); ok {
		return k.judge(v)
	}
	v := readValue(text, start)
	if !v.quoted && start > at+separator && text[at:at+separator] == ":=" && !looksGenerated(text[v.start:v.end]) && strings.ToUpper(k.name) != k.name {
		return value{} // Go, whose strings have quotes
	}
	if v.quoted || start == afterName+separator && text[at] != ':' {
		return k.judge(v)
	}
	return k.judgeProse(v)
}

// unseparated handles "--password value", ["--token", "value"], PASSWORD 'value' and .netrc.
func (k key) unseparated(at int, quotedName bool) value {
	text := k.text
	listed := quotedName && strings.HasPrefix(text[at:], ",")
	if listed {
		at++
	}
	if strings.HasPrefix(text[at:], "(") && k.level == certain && (prefixLength(k.name[strings.LastIndexByte(k.name, '.')+1:], "set", "with", "secretstr") > 0) {
		if v := readValue(text, at+1); v.quoted {
			return k.judge(v) // setPassword("value"), SecretStr("value")
		}
	}
	start := isBlank.skip(text, at)
	if start == at && !listed {
		return value{}
	}
	if link := prefixLength(text[start:], "<- ", "-> ", "→ ", "| ", "|| ", "?? ", "or "); link > 0 && k.level >= certain {
		// R, a table, or a default in code.
		v := readValue(text, isBlank.skip(text, start+link))
		if word := text[v.start:v.end]; looksGenerated(word) || k.isPassword() && (text[start] == '<' && v.quoted || looksRandom(word, 8)) {
			return k.judge(v)
		}
		return value{}
	}
	v := readValue(text, start)
	word := text[v.start:v.end]
	isPassword := k.isPassword()
	switch {
	case k.level == qualified:
		if k.flag || listed && v.quoted {
			return k.judge(v)
		}
	case k.flag && word == strings.ToUpper(strings.ReplaceAll(k.name, "-", "_")): // a line of help
	case listed && v.quoted && k.level == header && (strings.ContainsAny(word, " =") || looksRandom(word, 8)):
		return k.headerValue(start)
	case k.flag && !strings.HasPrefix(word, "-") && !strings.HasPrefix(k.name, "no-") && !isCommonWord(word):
		return k.judge(v)
	case listed && v.quoted && k.level != doubtful && (k.name == strings.ToUpper(k.name) || looksRandom(word, 8)) && !SensitiveKey(word):
		return k.judge(v) // setenv("API_KEY", "value")
	case quotedName:
		return value{}
	case k.level == certain && !isCommonWord(word) && k.isSetByCommand():
		return k.judge(v)
	case isPassword && v.quoted, k.level != doubtful && !strings.ContainsAny(word, "(:") && (looksGenerated(word) || !v.quoted && looksRandom(word, 12)):
		return k.judge(v)
	case isPassword && !isCommonWord(word) && (oneOf(k.name, "requirepass", "masterauth") || strings.Contains(text[max(0, k.from-maxName):k.from], "login ")) && v.end == lineEnd(text, v.end):
		return k.judge(v)
	}
	return value{}
}

func (k key) isPassword() bool {
	return strings.HasSuffix(strings.ToLower(k.name), "password") || oneOf(k.name, "requirepass", "masterauth")
}

// isSetByCommand knows "config set api_key value" and its like.
func (k key) isSetByCommand() bool {
	words := strings.Fields(k.text[max(0, k.from-maxName/2):k.from])
	if !isBlank[k.text[max(0, k.from-1)]] && len(words) > 0 {
		words = words[:len(words)-1] // the start of the key
	}
	n := len(words)
	return n > 0 && oneOf(words[n-1], "setx", "setenv", "#define", "ENV") ||
		n > 1 && (words[n-1] == "set" && oneOf(words[n-2], "config", "configure") || words[n-2] == "set" && strings.HasPrefix(words[n-1], "-"))
}

// judge decides on a value that is clearly assigned to the key.
func (k key) judge(v value) value {
	word := k.text[v.start:v.end]
	switch {
	case isPlaceholder(word), !v.quoted && isCode(k.text, v):
		return value{}
	case k.level == qualified:
		if isQualifiedSecret(k.name, word) {
			return v
		}
	case strings.HasSuffix(strings.ToLower(k.name), "token") && isLexerToken(word):
	case strings.EqualFold(k.name, "mnemonic") && strings.Count(word, " ") >= 11:
		return v // a wallet's words
	case k.name == "PWD" && strings.ContainsAny(word[:min(3, len(word))], `/\`):
		return value{} // the working directory
	case k.level != doubtful, (k.name == "pass" || k.name == "PASS" && strings.HasPrefix(k.text[k.from:], "PASS=")) && isDigit.skip(word, 0) < len(word):
		return v
	case looksRandom(word, 16), k.inQuery && looksRandom(word, 8), len(word) >= 12 && (k.inQuery || strings.Contains(k.name, "_") && k.name == strings.ToUpper(k.name)):
		return v
	case (strings.HasSuffix(strings.ToLower(k.name), "auth") || strings.HasSuffix(strings.ToLower(k.name), "creds")) && (looksRandom(word, 8) || strings.Contains(word, ":") && len(word) > 4):
		return v
	}
	return value{}
}

// judgeProse decides on "name: value" without quotes, which messages and source code use too.
func (k key) judgeProse(v value) value {
	text := k.text
	word := text[v.start:v.end]
	if looksRandom(word, 8) && !k.startsMessage(v) {
		return k.judge(v)
	}
	if isCommonWord(word) || word == k.name && word == strings.ToUpper(word) || k.level <= doubtful || !isAlnum.occursIn(word) || isType(word) || k.startsMessage(v) {
		return value{}
	}
	indent := isBlank.skipBack(text, k.from, maxName)
	startsLine := indent == 0 || strings.IndexByte("\r\n-+|:#", text[indent-1]) >= 0
	if plainToken := strings.EqualFold(k.name, "token"); plainToken && !startsLine && len(word) < 16 {
		return value{} // "Unexpected token: name"
	}
	end := v.end + lineEnd(ahead(text, v.end, maxValue), 0)
	rest, _, _ := strings.Cut(text[v.end:end], " #")
	if words := strings.Fields(rest); startsLine && len(words) > 0 && !strings.ContainsAny(rest, "=,;{}()'\"\\:") && !slices.ContainsFunc(words, isCommonWord) {
		v.end += len(strings.TrimRight(rest, " \t")) // a phrase with spaces in it
	}
	return k.judge(v)
}

// startsMessage reports whether a plain word that more text follows tells of an error, as in
// "failed to decode secret: illegal data" and "InvalidToken: Signature has expired".
func (k key) startsMessage(v value) bool {
	word, isChain := strings.CutSuffix(k.text[v.start:v.end], ":")
	switch goesOn := v.end+1 < len(k.text) && k.text[v.end] == ' '; {
	case !goesOn || looksGenerated(word):
		return false
	case isChain:
		return isLetter.skip(word, 0) == len(word) || len(word) < 6
	case isLetter.skip(word, 0) < len(word) || !isLetter[k.text[v.end+1]]:
		return false
	}
	before := strings.ToLower(k.text[max(0, k.from-maxName/2):k.from])
	before = before[strings.LastIndexAny(before, ",;\r\n")+1:]
	return prefixLength(k.name[strings.LastIndexByte(k.name, '.')+1:], "invalid", "bad", "missing", "expired", "unexpected", "unknown") > 0 ||
		slices.ContainsFunc([]string{"error ", "failed to ", "unable to ", "cannot ", "could not "}, func(verb string) bool {
			at := strings.LastIndex(before, verb)
			return at >= 0 && !strings.Contains(before[at:], ":") && !strings.Contains(before[at:], " with ")
		})
}

// headerValue keeps the scheme of an Authorization header, and nothing of a cookie.
func (k key) headerValue(start int) value {
	text := k.text
	start += prefixLength(text[start:], "[")
	v := readValue(text, start)
	if !v.quoted {
		v.end = lineEnd(text, start)
		for _, stop := range []string{`\r`, `\n`, `" `, `' `, `",`, `',`} {
			if i := strings.Index(text[start:v.end], stop); i >= 0 && (stop[0] == '\\' || !strings.Contains(text[start:start+i], "="+stop[:1])) {
				v.end = start + i
			}
		}
		v.end = start + len(strings.TrimRight(text[start:v.end], `"'\ `))
	}
	scheme := prefixLength(text[v.start:v.end], "bearer ", "basic ", "token ", "digest ", "negotiate ", "ntlm ", "apikey ", "bot ", "oauth ", "AWS4-HMAC-SHA256 ")
	v.start += scheme
	word := text[v.start:v.end]
	first, _, _ := strings.Cut(word, " ")
	if isPlaceholder(first) || scheme == 0 && !v.quoted && (isCode(text, v) || !strings.Contains(first, "=") && !looksRandom(word[strings.LastIndexByte(word, ' ')+1:], 8) && !looksRandom(first, 8)) {
		return value{}
	}
	return v
}
