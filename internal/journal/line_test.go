package journal

import (
	"crypto/rand"
	"encoding/json/jsontext"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"lookout/internal/event"
	"lookout/internal/rawjson"
)

func TestWhatIsLeftOut(t *testing.T) {
	for _, c := range []struct {
		settings map[string]any
		line     string
		kept     bool
	}{
		{nil, `"type":"system","level":"debug","data":{"a":1}`, false},
		{map[string]any{"verbosity": "debug"}, `"type":"system","level":"debug","data":{"a":1}`, true},
		{map[string]any{"verbosity": "warn"}, `"type":"llm","data":{"a":1}`, false},
		{map[string]any{"verbosity": "warn"}, `"type":"llm","level":"ERROR","data":{"a":1}`, true},
		{map[string]any{"excludedEvents": "tool_use"}, `"type":"tool_use","data":{"tool":"bash"}`, false},
		{map[string]any{"excludedEvents": "file.edited"}, `"type":"system","data":{"eventType":"file.edited","payload":1}`, false},
		{nil, `"type":"system","data":{"event":"token_usage"}`, false},
		{nil, `"type":"system","data":{"eventType":"MouseMove","payload":1}`, false},
		{nil, `"type":"tool_use","data":{"tool":"click"}`, true},
		{nil, `"type":"system"`, false},
		{nil, `"type":"system","message":"no data, but more"`, true},
		{nil, `"type":"tool_use","data":{}`, false},
		{nil, `"type":"system","data":" "`, false},
		{nil, `"type":"system","data":{"a":null,"b":"","c":[],"d":{}}`, false},
		{nil, `"type":"system","data":{"a":null,"b":0}`, true},
		{nil, `"type":"system","data":{"eventType":"x","payload":{"a":null}}`, false},
	} {
		if lines := newPlace(t, c.settings).record("{" + c.line + "}"); (len(lines) == 1) != c.kept {
			t.Errorf("%s with %v: got %v", c.line, c.settings, lines)
		}
	}
}

func TestTheEnvelopeIsRedactedUnlessItIsKnown(t *testing.T) {
	secret := strings.ToLower(rand.Text())
	for _, envelope := range []string{`"level":"info","type":"password=%s"`, `"level":"password=%s","type":"llm"`, `"level":"info","type":"llm","pwd":"%s"`} {
		lines := newPlace(t, map[string]any{"verbosity": "debug"}).record("{" + fmt.Sprintf(envelope, secret) + `,"data":{"a":1}}`)
		if len(lines) != 1 || strings.Contains(lines[0], secret) {
			t.Errorf("%s: got %v", envelope, lines)
		}
	}
}

func TestLinesKeepWhatIsNotKnown(t *testing.T) {
	const rest = `,"level":"info","type":"llm","trace":{"n":12345678901234567890},"data":{"tokens":3,"api_key":%s,"text":"a%sb"}}`
	in := `{"timestamp":"1970-01-01T00:00:01.000Z"` + fmt.Sprintf(rest, `"x"`, "\xff")
	same(t, newPlace(t, map[string]any{"timestampFormat": "epoch"}).record(in), []string{`{"timestamp":1000` + fmt.Sprintf(rest, `"***REDACTED***"`, "\uFFFD")})
}

func withOutput(output string) string {
	return string(appendLine(nil, []byte(`{"type":"tool_use","data":{"output":`+output+`,"tool":"bash"}}`), 0, event.TypeToolUse))
}

func quote(text string) string { return string(rawjson.AppendQuoted(nil, text)) }

func TestLongOutputKeepsBothEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "plain words", "é", "😀", `\n`, `\\`, `\"`, `\u001b`, `\ud83d\ude00`}), 1, 6).Draw(t, "unit"), "")
		raw := `"` + strings.Repeat(unit, rapid.IntRange(1, 12_000).Draw(t, "times")) + `"`
		text, data := []rune(rawjson.Unquote(raw)), member(withOutput(raw), "data")
		want, length := string(text), ""
		if len(text) > maxOutput {
			want = fmt.Sprintf("%s\n... [truncated %d chars]\n%s", string(text[:keptEnd]), len(text)-2*keptEnd, string(text[len(text)-keptEnd:]))
			length = strconv.Itoa(len(text))
		}
		if rawjson.Unquote(member(data, "output")) != want || member(data, "original_length") != length || (member(data, "truncated") == "true") != (length != "") {
			t.Fatalf("got %.200s", data)
		}
	})
}

func TestASecretAtTheCutIsMasked(t *testing.T) {
	secret := rand.Text() + rand.Text()
	for offset := range 70 {
		pad := strings.Repeat(".", keptEnd-offset)
		text := pad + " password=" + secret + strings.Repeat(" filler", 2000) + " password=" + secret + " " + pad
		line := withOutput(quote(text))
		if strings.Contains(line, secret[:6]) || strings.Contains(line, secret[len(secret)-6:]) || member(line, "data", "original_length") != strconv.Itoa(len(text)) {
			t.Fatalf("at offset %d", offset)
		}
	}
}

func TestLongResults(t *testing.T) {
	long := quote(strings.Repeat("y", 30_000))
	result := member(withOutput(`{"title":"t","output":`+long+`,"metadata":{"exit":1,"output":`+long+`}}`), "data", "output")
	if len(result) > 21_000 || member(result, "original_length") != "30000" || member(result, "metadata", "exit") != "1" {
		t.Errorf("OpenCode's result became %.200s", result)
	}
	other := member(withOutput(`{"content":[`+long+`],"password":"hidden"}`), "data", "output")
	if len(other) > 11_000 || member(other, "_truncated") != "true" || !strings.Contains(other, "REDACTED") {
		t.Errorf("another result became %.200s", other)
	}
}

func FuzzAppendLine(f *testing.F) {
	f.Add(`{"type":"tool_use","data":{"tool":"a","output":"§\ud83d\u0041","original_length":9}}`)
	f.Add(`{"type":"tool_use","data":{"output":{"output":"§","metadata":{"output":"§"}}}}`)
	f.Add(`{"type":"tool_use","data":{"output":["§","§"],"token":1}}`)
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.Replace(line, "§", strings.Repeat("z", maxOutput+1), 3)
		if _, err := new(event.Decoder).Decode([]byte(line)); err != nil {
			return
		}
		out := appendLine(nil, []byte(line), 0, event.TypeToolUse)
		if !utf8.Valid(out) || !jsontext.Value(out).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			t.Errorf("%.300q became %.300q", line, out)
		}
	})
}
