package parse

import (
	"cmp"
	"slices"
	"strings"
)

var (
	npm  = node.with("npm", BuildFailure)
	yarn = node.with("yarn", BuildFailure)
	pnpm = node.with("pnpm", BuildFailure)
)

// npmError reads the lines that start with "npm error". Those of a failed script only wrap its output.
func npmError(b *Block) int {
	var lines []string
	for {
		text, ok := cutAny(b.At(len(lines)), "npm error", "npm ERR!")
		if !ok {
			break
		}
		lines = append(lines, strings.TrimPrefix(text, " "))
	}
	f := Fault{Kind: Crash, Tool: npm, To: len(lines)}
	for i, text := range lines {
		key, value, _ := strings.Cut(text, " ")
		switch {
		case key == "code" && !isNumber(value):
			f.Code = value
		case text == "command failed", strings.HasPrefix(text, "Lifecycle script"), strings.HasPrefix(text, "Test failed."), f.Code == "ELIFECYCLE":
			f.Kind = Wrapper
		case f.Message != "" || blank(text) || strings.HasPrefix(text, "A complete log"):
		case !slices.Contains([]string{"code", "syscall", "path", "errno", "workspace", "location", "signal", "command", "dest", "file"}, key):
			f.Message, f.Root = text, i
			if key == strings.ToLower(key) && strings.Contains(f.Code, strings.ToUpper(key)) || key == "notarget" || key == "JSON.parse" || key == "network" {
				f.Message = value // npm repeats the code on each line
			}
		}
	}
	if len(lines) == 0 || strings.HasPrefix(lines[0], "A complete log") {
		return len(lines)
	}
	if missing, ok := b.seek(0, len(lines), containing("Missing script: ")); ok {
		_, name, _ := strings.Cut(lines[missing], "Missing script: ")
		f.Kind, f.Root, f.Message = Crash, missing, "Missing script: "+name
	}
	if f.Kind == Wrapper || f.Message == "" {
		if f.Kind = Wrapper; !b.rescan(strings.Join(lines, "\n")) {
			wrappedOutput(lines, &f)
		}
	}
	f.Type = cmp.Or(f.Code, "NpmError")
	return b.emit(f)
}

// wrappedOutput takes the last thing that an install script printed as the message.
func wrappedOutput(lines []string, f *Fault) {
	printing := false
	for i, text := range lines {
		if printing && filled(text) && !strings.HasPrefix(text, "A complete log") {
			f.Kind, f.Root, f.Message = Summary, i, trim(text)
		}
		printing = printing || strings.HasPrefix(text, "command ") && text != "command failed"
	}
}

// pnpmError reads " ERR_PNPM_NO_SCRIPT  Missing script: x". pnpm pads the code with thin spaces, or brackets it.
func pnpmError(b *Block) int {
	if c, ok := match(b.At(0), "Error: %w"); ok && strings.HasPrefix(unindent(b.At(2)), "× ") { // the message stands apart
		return b.emit(Fault{Kind: Crash, Tool: pnpm, Cause: Cause{c[0], c[0], trim(b.At(2))[len("× "):]}, Root: 2, To: b.indented(2, 0)})
	}
	text := strings.TrimPrefix(trim(b.At(0)), "[")
	n := identifier.length(text)
	code, message := text[:n], trim(strings.TrimLeft(text[n:], "]:"))
	switch {
	case code == "ELIFECYCLE", strings.Contains(code, "_FIRST_FAIL") && !strings.Contains(message, "not found"), code == "ERR_PNPM_RECURSIVE_FAIL":
		return b.signal(Wrapper, pnpm)
	case strings.HasPrefix(code, "ERR_PNPM_"):
		return b.emit(Fault{Kind: Crash, Tool: pnpm, Cause: Cause{code, code, message}})
	}
	return 0
}

// yarnFailure reads back from the last line of Yarn 2 and later, whose numbered messages do not say which are errors.
func yarnFailure(b *Block) int {
	notices := []string{"YN0000", "YN0002", "YN0004", "YN0007", "YN0008", "YN0013", "YN0032", "YN0060", "YN0061", "YN0085", "YN0086", "YN0088"}
	f := Fault{Kind: Wrapper, Tool: yarn, To: 1}
	if !strings.HasPrefix(b.At(0), "➤ YN0000") {
		return 0
	}
	b.seekBack(0, 40, func(text string) bool {
		f.From--
		c, ok := match(text, "➤ %w: %s")
		if ok = ok && !slices.Contains(notices, c[0]); ok {
			f.Kind, f.Root, f.Cause = Summary, f.From, Cause{c[0], c[0], strings.TrimLeft(c[1], "│· ")}
		}
		return ok
	})
	return b.emit(f)
}
