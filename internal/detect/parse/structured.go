package parse

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"html"
	"strconv"
	"strings"

	"lookout/internal/plain"
)

// jsonTrace reads a trace that a log, a report or a compiler holds in a JSON string.
func jsonTrace(b *Block) int {
	text := unindent(b.At(0))
	if strings.HasPrefix(text, `"`) { // one member of an indented document
		text = "{" + text
	}
	if !strings.HasPrefix(text, "{") || strings.Contains(text, `"level"`) && isCalm(text) {
		return 0
	}
	for decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return min(len(b.reader.found), 1)
		}
		if token.Kind() == '"' && strings.Contains(token.String(), "\n") {
			b.rescan(plain.Text(token.String()))
		}
	}
}

// isCalm reports whether a JSON log entry has a level below error.
func isCalm(text string) bool {
	c, _ := match(text, `%*"level":%_%s`)
	return startsWithAny(strings.ToLower(c[0][:min(len(c[0]), 6)]), `"trace`, `"debug`, `"info`, `"warn`, "10", "20", "30", "40")
}

// A logEntry has the fields that slog, zap, pino, winston and structlog use for an error.
type logEntry struct {
	Msg       string `json:"msg"`
	Message   string `json:"message"`
	Event     string `json:"event"`
	Err       any    `json:"err"`
	Error     any    `json:"error"`
	Caller    string `json:"caller"`
	Source    any    `json:"source"`
	Exception []struct {
		Type   string `json:"exc_type"`
		Value  string `json:"exc_value"`
		Frames []struct {
			File   string `json:"filename"`
			Line   int    `json:"lineno"`
			Symbol string `json:"name"`
		} `json:"frames"`
	} `json:"exception"`
}

// structuredError reads an entry of level error in a JSON or logfmt log.
func structuredError(b *Block) int {
	var entry logEntry
	switch text := b.At(0); {
	case strings.HasPrefix(text, "{") && strings.Contains(text, `"level"`) && !isCalm(text):
		_ = json.Unmarshal([]byte(text), &entry) // what came before a field of another shape is enough
	case containsAny(text, "level=ERROR", "level=error", "level=fatal"):
		entry = logEntry{Msg: logfmtValue(text, "msg"), Err: cmp.Or(logfmtValue(text, "err"), logfmtValue(text, "error")), Caller: cmp.Or(logfmtValue(text, "source"), logfmtValue(text, "caller"))}
	default:
		return 0
	}
	t := trace{Kind: Hint, Tool: Generic}
	for _, exception := range entry.Exception {
		t.Kind, t.Tool = Logged, python
		t.link(Cause{Type: exception.Type, Message: exception.Value}, 0)
		for _, frame := range exception.Frames {
			if b.own(frame.File) {
				t.Place = Place{File: frame.File, Line: frame.Line, Symbol: frame.Symbol}
			}
		}
	}
	if t.Kind == Logged {
		return b.emit(t.Fault)
	}
	reason, _ := entry.Err.(string)
	other, _ := entry.Error.(string)
	t.Cause = Cause{Type: "Error", Message: strings.Trim(cmp.Or(entry.Msg, entry.Message, entry.Event)+": "+cmp.Or(reason, other), ": ")}
	t.Place, _ = placeOf(entry.Caller)
	if source, ok := entry.Source.(map[string]any); ok {
		line, _ := source["line"].(float64)
		t.File, _ = source["file"].(string)
		t.Line = int(line)
	}
	if t.Message == "" {
		return 0
	}
	return b.emit(t.Fault)
}

func logfmtValue(text, key string) string {
	_, value, _ := strings.Cut(text, " "+key+"=")
	if quoted, err := strconv.QuotedPrefix(value); err == nil {
		value, _ = strconv.Unquote(quoted) // it has just been checked
		return value
	}
	value, _, _ = strings.Cut(value, " ")
	return value
}

// junitElement reads a failure in a JUnit XML report, and passes over what the tests printed.
func junitElement(b *Block) int {
	name, ok := strings.CutPrefix(unindent(b.At(0)), "<")
	name = name[:dashed.length(name)]
	if !ok || name != "failure" && name != "error" && name != "system-err" && name != "system-out" {
		return 0
	}
	last, closed := b.seek(0, 5000, func(text string) bool { return strings.Contains(text, "</"+name+">") || strings.HasSuffix(text, `"/>`) })
	if !closed || strings.HasPrefix(name, "system") {
		return last + 1
	}
	attribute := func(text, key string) string {
		c, _ := match(text, "%* "+key+`="%s"%*`)
		return html.UnescapeString(c[0])
	}
	_, body, _ := strings.Cut(strings.Join(b.Lines(0, last+1), "\n"), ">")
	body, _, _ = strings.CutLast(strings.TrimPrefix(body, "<![CDATA["), "</")
	if !b.rescan(plain.Text(html.UnescapeString(strings.TrimSuffix(body, "]]>")))) {
		b.emit(Fault{Tool: Generic, To: last + 1, Type: attribute(b.At(0), "type"), Message: attribute(b.At(0), "message")})
	}
	testcase, _ := b.seekBack(0, 3, starting("<testcase "))
	for i := range b.reader.found {
		b.reader.found[i].Kind, b.reader.found[i].Test = TestFailure, attribute(b.At(testcase), "name")
	}
	return last + 1
}
