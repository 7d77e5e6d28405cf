package parse

import (
	"slices"
	"strings"
)

// tailLines is how many of the last lines are looked at when no parser has recognised anything.
const tailLines = 30

// commandFailed is the type of a fault that is known only by its words.
const commandFailed = "CommandFailed"

// tail returns up to count last lines of text as a block, as far as a parser could look back.
func tail(text string, count int) (*Block, int) {
	var lines []string
	for floor := max(0, len(text)-MaxBehind); len(lines) < count && len(text) > floor; {
		start := strings.LastIndexByte(text[:len(text)-1], '\n') + 1
		_, rest := prefixOf(text[start : len(text)-1])
		lines, text = append(lines, unpadded(rest)), text[:start]
	}
	slices.Reverse(lines)
	return (&Block{reader: new(Reader)}).inner(lines), len(lines)
}

// LastWords makes a fault of the end of a failed command's output. It returns nil if nothing was printed.
func LastWords(text string) *Fault {
	b, count := tail(text, tailLines)
	telling := func(text string) bool { return strings.ContainsFunc(text, isWordRune) && !isClosingNoise(text) }
	root, ok := b.seekBack(count, count, func(text string) bool { return telling(text) && Alarms(text) && !isPassing(text) })
	if !ok {
		root, ok = b.seekBack(count, count, telling)
		// A runner's notice says more than a detail of something that was cut off.
		if notice, noticed := b.seekBack(count, count, isFailureNotice); noticed && (!ok || indent(b.At(root)) > 0) {
			root = notice
		} else if !ok {
			return nil
		}
	}
	// Programs that complain one after the other tell one story, from its cause on.
	for isComplaint := matching("%w: %*"); isComplaint(b.At(root)) && root > 0 && isComplaint(b.At(root-1)) && !startsWithAny(b.At(root-1), "warning", "note", "hint", "usage"); {
		root--
	}
	for root > 0 && indent(b.At(root)) > indent(b.At(root-1)) && telling(b.At(root-1)) {
		root-- // the line that these details belong to
	}
	if title, ok := b.seekBack(root+1, root, func(text string) bool { return indent(text) == 0 }); ok && endsWithAny(b.At(title), "traceback:", "Stacktrace:") {
		root = title - 1 // a frame tells less than the message above its stack
	}
	f := &Fault{Kind: Summary, Tool: Generic, Block: b, Root: root, To: count, Type: commandFailed, Message: trim(b.At(root))}
	f.More = b.skip(root+1, func(text string) bool { return blank(text) || telling(text) }) - root - 1
	if matches(f.Message, "%d/%d/%d %d:%d:%*") { // Go's log package
		_, f.Message, _ = strings.Cut(f.Message[strings.IndexByte(f.Message, ':'):], " ")
	}
	placeLastWords(b, f)
	return f
}

// placeLastWords looks before the message, also behind a program's name, then in it, then in the stack under it.
func placeLastWords(b *Block, f *Fault) {
	parts := strings.SplitN(f.Message, ": ", 3)
	for i, where := range parts[:len(parts)-1] {
		if place, ok := placeOf(where); ok && isSource(place) {
			f.Place, f.Message = place, strings.Join(parts[i+1:], ": ")
			return
		}
	}
	f.Place = placeAround(b, f.Root, b.skip(f.Root+1, func(text string) bool { return indent(text) > 0 || blank(text) || text[0] == '"' }))
}

// Alarms reports whether a line has a word that people use for failure.
func Alarms(text string) bool {
	return containsAny(strings.ToLower(text), "error", "fail", "fatal", "cannot", "can't", "could not", "couldn't", "unable", "invalid", "conflict", "rejected",
		"not found", "no such", "denied", "refused", "missing", "unknown", "abort", "timed out", "not permitted", "exists", "not empty", "is a directory", "失败", "错误",
		"no test", "no module", "does not", "doesn't", "not allowed", "not supported", "too many", "unexpected", "unsettled", "would reformat", "must be", "is required",
		"✖", "✘", "✗", "❌")
}

// isPassing knows a step or a test that went well, whatever its name says.
func isPassing(text string) bool {
	return startsWithAny(unindent(text), "✓", "✔", "√", "○", "PASS", "--- PASS", "=== RUN", "ok ") || endsWithAny(text, " ok", " OK") || containsAny(text, " PASSED", " 0 errors", " 0 failed")
}

// Remark makes a fault of something that is known about a command but not printed by it.
func Remark(text, message string) *Fault {
	b, count := tail(text, tailLines)
	return &Fault{Kind: Summary, Tool: Generic, Block: b, Root: max(0, count-1), To: count, Type: commandFailed, Message: message}
}

func isWordRune(r rune) bool {
	return r > 0x2fff || r < 0x80 && isLetter(byte(r)) || r >= 0xc0 && r < 0x2000
}

// isClosingNoise knows what runners add after a failure.
func isClosingNoise(text string) bool {
	text = trim(text)
	_, closing := matchAny(text, "%*make%*: *** [%*", "%*make%*: Leaving directory%*", "%d actionable task%*", "Ran %d test%*", "%*found %d problem%*",
		"Execution of %* aborted due to compilation errors.", "BEGIN failed--compilation aborted %*", "Compilation failed in require %*")
	return text == "FAIL" || text == "[ERROR]" || isCodeFrame(text) || isFailureNotice(text) || startsWithAny(withoutLevel(text), mavenAdvice...) || startsWithAny(text, "exit status ", "Exit status ", "npm error", "npm ERR!", "npm notice", "ELIFECYCLE",
		"ERR_PNPM_", "info Visit ", "* Try:", "at ", "ok  \t", "warning: ", "Some errors have detailed", "> ", "=> ", "Dockerfile:", "$ ", "[notice]", "hint: ", "Node.js v",
		"Test Suites: ", "Snapshots: ", "Time: ", "Ran all test suites", "Start at ", "Duration ") || closing
}

// ReportsTests reports whether text ends with a test runner's totals.
func ReportsTests(text string) bool {
	b, count := tail(text, tailLines)
	_, found := b.seek(0, count, func(text string) bool {
		text = strings.TrimLeft(text, " =ℹ#")
		_, counted := matchAny(text, "%d passed%*", "%d failed%*", "%d passing%*", "pass %d", "%d flaky", "%d spec%*, %d failure%*", "%d test%* passed", "ok | %d passed%*", "Ran %d test%*", "%d example%*, %d failure%*", "%d runs, %*", "%*Tests run: %d%*", "[%* tests successful%*")
		return counted || startsWithAny(text, "Tests: ", "Tests  ", "test result: ", "ok  \t", "FAIL\t", "OK (", "Passed!", "Failed!", "BUILD SUCCESS", "BUILD FAILED")
	})
	return found
}

// OwnComplaint returns the last line as a fault if it is a program's complaint about its arguments,
// as in "cat: notes.txt: No such file or directory", and not part of what it was asked to show.
func OwnComplaint(text string, programs []string) *Fault {
	b, count := tail(text, tailLines)
	root, ok := b.seekBack(count, 4, func(text string) bool {
		name, _, found := strings.Cut(text, ": ")
		return found && (slices.Contains(programs, name[strings.LastIndexByte(name, '/')+1:]) || isShell(name) || slices.Contains(programs, "git") && (name == "fatal" || name == "error"))
	})
	if !ok {
		return nil
	}
	cause, announced := announcedError(b.At(root))
	if !announced {
		cause = Cause{Type: commandFailed, Message: b.At(root)}
	}
	return &Fault{Kind: Summary, Tool: Generic, Block: b, Cause: cause, From: root, Root: root, To: count}
}
