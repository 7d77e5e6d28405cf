package parse

import (
	"encoding/json/v2"
	"strings"
)

// A prefixStyle is one way in which a runner marks the lines of the programs it runs.
type prefixStyle struct {
	// cut returns the program that a line came from and the line as it printed it.
	cut func(text string) (source, rest string, ok bool)
	// namesFolder is set if the source starts with the program's folder.
	namesFolder bool
	// doubtful is set if programs start their own lines that way too, so both readings are tried.
	doubtful bool
	// onEachLine is set if a line without the prefix is always somebody else's.
	onEachLine bool
}

var prefixStyles = []*prefixStyle{
	{cut: cutCompose}, {cut: cutBracket, doubtful: true}, {cut: cutScript, namesFolder: true}, {cut: cutBuildKit}, {cut: cutSyslog}, {cut: cutGoTestJSON},
	{cut: cutRedirected, doubtful: true, onEachLine: true}, {cut: cutClock, doubtful: true},
}

var serviceName, bracketName, packageName, taskName = nameOf("_-."), nameOf("_-.:@/"), nameOf("_-.@/"), nameOf("_-:")

// stampOnly is the style of lines that have only a CI system's timestamp.
var stampOnly = &prefixStyle{cut: func(text string) (string, string, bool) { return "", text, true }}

// A prefix says how to read the lines around a trigger. The zero value takes them as they are.
type prefix struct {
	style  *prefixStyle
	source string
}

func prefixOf(text string) (prefix, string) {
	if text == "" || text[0] == ' ' || text[0] == '\t' {
		return prefix{}, text
	}
	unstamped := withoutStamp(text)
	for _, style := range prefixStyles {
		if source, rest, ok := style.cut(unstamped); ok {
			return prefix{style, source}, withoutStamp(rest)
		}
	}
	if len(unstamped) < len(text) {
		return prefix{style: stampOnly}, unstamped
	}
	return prefix{}, text
}

// strip reports whether the same program printed text. A line without any prefix
// may go on a message that has newlines in it.
func (p prefix) strip(text string) (rest string, ours bool) {
	text = withoutStamp(text)
	if source, rest, ok := p.style.cut(text); ok {
		return withoutStamp(rest), source == p.source
	}
	return text, !p.style.onEachLine
}

func (p prefix) folder() string {
	if p.style == nil || !p.style.namesFolder {
		return ""
	}
	folder, _, spaced := strings.Cut(p.source, " ")
	if !spaced {
		return ""
	}
	return folder
}

// withoutStamp removes "2026-01-04T10:00:00.1234567Z " and its like, and a workflow command such as "##[error]".
func withoutStamp(text string) string {
	stamp := strings.TrimPrefix(text, "[")
	if len(stamp) >= 20 && stamp[4] == '-' && stamp[10] == 'T' && stamp[13] == ':' && isDigit(stamp[0]) {
		if word, rest, _ := strings.Cut(stamp, " "); len(word) <= 36 {
			text = rest
			if len(text) > 3 && isDigit(text[0]) && isDigit(text[1]) && (text[2] == 'O' || text[2] == 'E') {
				text = text[4:] // GitLab's stream number
			}
		}
	}
	if strings.HasPrefix(text, "##[") {
		_, text, _ = strings.Cut(text, "]")
	}
	return text
}

// cutClock reads Jenkins's "22:07:52 ".
func cutClock(text string) (source, rest string, ok bool) {
	if len(text) < 9 || text[2] != ':' || text[5] != ':' || text[8] != ' ' || !isDigit(text[0]) {
		return "", "", false
	}
	return "", text[9:], true
}

// cutCompose reads "web-1  | ", and the same after foreman's clock or pm2's number.
func cutCompose(text string) (source, rest string, ok bool) {
	if _, rest, ok := cutClock(text); ok {
		text = rest
	} else if len(text) > 2 && isDigit(text[0]) && text[1] == '|' {
		text = text[2:]
	}
	n := serviceName.length(text)
	rest = strings.TrimLeft(text[n:], " ")
	if n < 2 || isDigit(text[0]) || len(rest) == len(text)-n || rest != "|" && !strings.HasPrefix(rest, "| ") || text[:n] == "Line" {
		return "", "", false
	}
	return text[:n], rest[min(2, len(rest)):], true
}

// cutBracket reads concurrently's "[api] ".
func cutBracket(text string) (source, rest string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return "", "", false
	}
	n := 1 + bracketName.length(text[1:])
	if source, rest = text[1:n], strings.TrimLeft(text[n:], " "); rest != "]" && !strings.HasPrefix(rest, "] ") {
		return "", "", false
	}
	switch source {
	case "", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "DEBUG":
		return "", "", false
	}
	if strings.Count(source, ":") == 2 && isDigit(source[0]) {
		source = "" // a clock
	}
	return source, rest[min(2, len(rest)):], true
}

// cutScript reads pnpm's "packages/api build: " and turbo's "api:build: ".
func cutScript(text string) (source, rest string, ok bool) {
	n := packageName.length(text)
	if n == 0 || n+1 >= len(text) || text[n] != ' ' && text[n] != ':' {
		return "", "", false
	}
	stop := n + 1 + taskName.length(text[n+1:])
	if text[stop-1] != ':' || stop < len(text) && text[stop] != ' ' {
		return "", "", false
	}
	task, _, _ := strings.Cut(text[n+1:stop], ":")
	switch task {
	case "build", "test", "dev", "lint", "start", "typecheck", "type-check", "check", "check-types", "compile", "serve", "watch", "e2e", "postinstall", "install":
	default:
		if task == "" || isDigit(task[0]) || text[n] != ' ' || !strings.Contains(text[:n], "/") || text[0] == '/' || strings.Contains(text[:n], ".") {
			return "", "", false
		}
	}
	return text[:stop-1], text[min(stop+1, len(text)):], true
}

// cutBuildKit reads "#8 0.532 ", and the "# " before output in TAP.
func cutBuildKit(text string) (source, rest string, ok bool) {
	if n := digitsLength(text); n > 0 && n < 4 && len(text) > 5 && text[n] == '.' && isNumber(text[n+1:5]) && text[5] == ' ' {
		return "#", text[6:], true // the failed step's output, repeated at the end
	} else if !strings.HasPrefix(text, "#") {
		return "", "", false
	}
	step, rest, _ := strings.Cut(text, " ")
	if step == "#" {
		return step, rest, true
	}
	seconds, rest, _ := strings.Cut(rest, " ")
	whole, fraction, _ := strings.Cut(seconds, ".")
	return step, rest, number(step[1:]) > 0 && isNumber(whole) && isNumber(fraction)
}

// cutSyslog reads "Mar 25 22:15:56 host java[1234]: ", as journalctl prints it.
func cutSyslog(text string) (source, rest string, ok bool) {
	if len(text) < 20 || text[3] != ' ' || text[9] != ':' || text[12] != ':' {
		return "", "", false
	}
	c, ok := match(text[15:], " %w %w[%d]:%s")
	return c[1], strings.TrimPrefix(c[3], " "), ok
}

// cutRedirected reads the header that a logger gives each line of a standard stream: WildFly's
// "10:00:00,123 ERROR [stderr] (task-1) ", WebSphere's, and logcat's "W/System.err( 812): ". The source is the stream and the thread.
func cutRedirected(text string) (source, rest string, ok bool) {
	if !isLogLine(text) && !startsWithAny(text, "W/", "E/", "I/") && (len(text) < 2 || text[0] != '[' || !isDigit(text[1])) {
		return "", "", false
	}
	for at := range min(len(text), 80) {
		if !streamStarts[text[at]] {
			continue
		}
		if rest, ok = cutAny(text[at:], "[stderr] ", "[stdout] ", "[STDERR] ", "[STDOUT] ", "SystemErr     R ", "SystemOut     O "); ok {
			if thread, after, closed := strings.Cut(rest, ") "); closed && strings.HasPrefix(thread, "(") {
				rest = after
			}
		} else if rest, ok = cutAny(text[at:], "System.err", "System.out", "AndroidRuntime"); ok {
			rest, ok = strings.CutPrefix(strings.TrimLeft(rest, "( )"+digits), ": ")
		}
		if ok {
			return text[at : len(text)-len(rest)], rest, true
		}
	}
	return "", "", false
}

var streamStarts = setOf("[SA")

// cutGoTestJSON unwraps the output in the events of "go test -json".
func cutGoTestJSON(text string) (source, rest string, ok bool) {
	if !strings.HasPrefix(text, `{"Time":`) && !strings.HasPrefix(text, `{"Action":`) && !strings.HasPrefix(text, `{"ImportPath":`) {
		return "", "", false
	}
	var e struct{ Action, Package, ImportPath, Output string }
	if json.Unmarshal([]byte(text), &e) != nil || e.Action == "" {
		return "", "", false
	}
	if e.Output == "" {
		return e.Action, "", true // nobody's line
	}
	rest, _, _ = strings.Cut(e.Output, "\n")
	return e.Package + e.ImportPath, strings.ReplaceAll(rest, end, ""), true
}
