package redact

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"lookout/internal/prefilter"
	"lookout/internal/rawjson"
)

// JSON returns a JSON text with its secrets masked: all that lies under a sensitive key, and
// those inside strings. The rest stays as it is written. What is not JSON comes back as a JSON string if it may hold a secret.
func JSON(text string) string { return JSONFrom(text, 0) }

// JSONFrom is JSON for a text whose members before an offset are Lookout's own, and need no search.
func JSONFrom(text string, offset int) string {
	r := rewriter{Text: text, literal: nextLiteral(text, offset)}
	if r.literal == len(text) {
		return text
	}
	if r.value(); r.End() != nil {
		return rawjson.String(rawjson.AppendQuoted(nil, String(text)))
	} else if r.copied == 0 {
		return text
	}
	return rawjson.String(append(r.out, text[r.copied:]...))
}

// AppendJSON appends what JSON returns.
func AppendJSON(dst []byte, text string) []byte { return append(dst, JSON(text)...) }

// Strings is an option for json.Marshal that masks the secrets in each string, whatever its key.
var Strings = json.WithMarshalers(json.MarshalToFunc(func(out *jsontext.Encoder, text string) error {
	return out.WriteToken(jsontext.String(strings.ToValidUTF8(String(text), "\uFFFD")))
}))

// FindJSON calls visit with each secret that AppendJSON would mask. What is not JSON is searched as plain text.
func FindJSON(record []byte, visit func(kind, secret string)) {
	text := rawjson.String(record)
	r := rewriter{Text: text, literal: nextLiteral(text, 0)}
	if r.literal == len(text) {
		return
	}
	var found [][2]string
	r.visit = func(kind, secret string) { found = append(found, [2]string{kind, secret}) }
	if r.value(); r.End() != nil {
		found = nil
		for _, s := range secrets(text) {
			r.visit(s.kind, text[s.start:s.end])
		}
	}
	for _, f := range found {
		visit(f[0], strings.Clone(f[1]))
	}
}

// nextLiteral returns where the next literal starts, or else the end. Without one there is no secret.
func nextLiteral(text string, from int) int {
	for set := literals(); ; from++ {
		if from, _ = set.Find(text, from); from < 0 {
			return len(text)
		} else if !isTestResult(text[from:]) {
			return from
		}
	}
}

// isTestResult knows the most common words that hold a literal.
func isTestResult(text string) bool { return prefixLength(text, "passed", "passing") > 0 }

// hiddenLiterals show that JSON may spell one of the rules' literals otherwise: with escapes, with colour, as a name, or as elements of an array.
func hiddenLiterals() []string {
	hidden := []string{`\u00`, `\u5bc6`, `\u4ee4`, `\x1b`, `\033`, `\\e[`, `:\\/`, `:\\\/`, `\u53e3`}
	for _, path := range webhookPaths {
		hidden = append(hidden, strings.ReplaceAll(path, "/", `\/`))
	}
	hidden = slices.Concat(hidden, prefilter.Before(`pwd"`, ": \t\r\n"), prefilter.Before(`pw"`, "\t\r\n"))
	for _, short := range []string{"key", "pwd", "jwt", "psk"} { // a member's name may go on with any separator, or in Chinese
		hidden = append(hidden, prefilter.Before(short, "/[(|+,#@$\xe4\xe5\xe6\xe7\xe8\xe9")...)
	}
	for _, before := range ", \t\r\n" { // a flag among a command's arguments
		hidden = append(hidden, prefilter.Before(string(before)+`"-`, alphanumeric+"-")...)
	}
	return hidden
}

// A rewriter copies JSON, with some of its values replaced.
type rewriter struct {
	rawjson.Scanner
	out     []byte
	copied  int
	literal int                       // the offset of the one last found
	visit   func(kind, secret string) // if set, it is called and nothing is copied
}

// passedLiteral reports whether a literal starts in what was read from an offset on.
func (r *rewriter) passedLiteral(from int) bool {
	if r.literal < from {
		r.literal = nextLiteral(r.Text, from)
	}
	return r.literal < r.At
}

// An element is a value at Text[start:end].
type element struct {
	text       string
	start, end int
}

// replace masks some spans of an element's text.
func (r *rewriter) replace(e element, spans ...span) {
	if r.visit != nil {
		for _, s := range spans {
			r.visit(s.kind, e.text[s.start:s.end])
		}
	} else if len(spans) > 0 {
		if r.out == nil {
			r.out = make([]byte, 0, len(r.Text)+2*len(Mask))
		}
		r.out = rawjson.AppendQuoted(append(r.out, r.Text[r.copied:e.start]...), mask(e.text, spans))
		r.copied = e.end
	}
}

// replaceWhole masks an element because of the name that it goes by.
func (r *rewriter) replaceWhole(e element, name string) {
	whole := secretAt(0, 0, len(e.text))
	if r.visit == nil {
		r.replace(e, whole)
	} else if !isPlaceholder(e.text) && (sensitivityOf(name) != doubtful || looksRandom(e.text, 16)) { // masking errs on the safe side; a finding should not
		r.replace(e, whole.of(kindOf(name, e.text)))
	}
}

func (r *rewriter) element() element {
	raw := r.Value()
	if strings.HasPrefix(raw, `"`) {
		return element{rawjson.Unquote(raw), r.At - len(raw), r.At}
	}
	return element{raw, r.At - len(raw), r.At}
}

func (r *rewriter) value() {
	switch r.Peek() {
	case '"':
		r.text()
	case '{':
		r.object()
	case '[':
		r.array()
	default:
		r.Value()
	}
}

func (r *rewriter) text() {
	at := r.At
	if raw, _ := r.Quoted(); r.passedLiteral(at) {
		e := element{rawjson.Unquote(raw), at, r.At}
		r.replace(e, secrets(e.text)...)
	}
}

// minSecretName is the shortest member name that is itself searched for secrets.
const minSecretName = 12

func (r *rewriter) object() {
	start := r.At
	var looked bool
	var paired string
	for more := r.Open(); more; more = r.Next('}') {
		r.Peek()
		at := r.At
		name := r.Name()
		if len(name) >= minSecretName && r.passedLiteral(at) {
			r.replace(element{name, at, strings.LastIndexByte(r.Text[:r.At], '"') + 1}, secrets(name)...)
		}
		if r.Peek()|0x20 != '{' && oneOf(name, "value", "Value", "ParameterValue") {
			if !looked {
				looked, paired = true, secretName(r.Text[start:])
			}
			name = paired
		}
		if level := sensitivityOf(name); level == qualified && r.Peek() == '"' {
			if e := r.element(); isQualifiedSecret(name, e.text) {
				r.replaceWhole(e, name)
			} else {
				r.replace(e, secrets(e.text)...)
			}
		} else if level < doubtful {
			r.value()
		} else if e := r.element(); !oneOf(r.Text[e.start:e.end], "null", "true", "false", `""`) {
			r.replaceWhole(e, name)
		}
	}
}

// secretName returns the name, if text starts with an object like {"name": "DB_PASSWORD", "value": "…"}.
func secretName(text string) string {
	s := rawjson.Scanner{Text: ahead(text, 0, maxValue)}
	for more := s.Open(); more; more = s.Next('}') {
		name, value := strings.ToLower(s.Name()), s.Value()
		if (strings.HasSuffix(name, "name") || strings.HasSuffix(name, "key")) && namesCertainly(rawjson.Unquote(value)) {
			return rawjson.Unquote(value)
		}
	}
	return ""
}

// namesCertainly reports whether text is a name, and one that is only given to secrets.
func namesCertainly(text string) bool {
	level := sensitivityOf(text)
	return isName.skip(text, 0) == len(text) && (level > doubtful || level == doubtful && strings.Contains(text, "_"))
}

func (r *rewriter) array() {
	var run []element
	for more := r.Open(); more; more = r.Next(']') {
		if r.Peek() != '"' {
			r.elements(run)
			run = run[:0]
			r.value()
			continue
		}
		run = append(run, r.element())
	}
	r.elements(run)
}

// elements redacts neighbouring strings as what they may be: a header and its value, a command's arguments, or lines.
func (r *rewriter) elements(run []element) {
	if len(run) == 2 && namesCertainly(run[0].text) && !namesCertainly(run[1].text) && !isPlaceholder(run[1].text) {
		r.replaceWhole(run[1], run[0].text)
		return
	}
	separator, texts := "\n", make([]string, len(run))
	for i, e := range run {
		if texts[i] = e.text; len(e.text) > 1 && e.text[0] == '-' && isName.skip(e.text, 0) == len(e.text) && isAlnum.occursIn(e.text) {
			separator = " "
		}
	}
	together, offset := secrets(strings.Join(texts, separator)), 0
	for _, e := range run {
		spans, end := secrets(e.text), offset+len(e.text)
		for len(together) > 0 && together[0].end <= offset {
			together = together[1:]
		}
		for _, s := range together {
			if s.start >= end {
				break
			}
			if s.start <= offset && s.evidence < offset && separator == " " {
				s.end = end // an argument is one value, whatever it holds
			}
			spans = append(spans, secretAt(0, max(s.start, offset)-offset, min(s.end, end)-offset).of(s.kind))
		}
		if e.text != "" {
			r.replace(e, merged(spans)...)
		}
		offset = end + len(separator)
	}
}
