package parse

import (
	"slices"
	"strings"
)

// genericError reads a line that says it is an error, in no format that is known:
//
//	fatal: not a git repository
//	2026/01/04 10:00:00 ERROR cannot open the database
func genericError(b *Block) int {
	if taken := structuredError(b); taken > 0 {
		return taken
	}
	cause, ok := announcedError(b.At(0))
	if !ok || isScriptFrame(b.At(1)) {
		return 0
	}
	t := trace{Kind: Hint, Tool: Generic}
	t.link(cause, 0)
	// Neighbouring errors mostly tell one story, unless they are entries in a log.
	t.To = b.upTo(1, 11, func(text string) bool {
		return blank(text) || isLogLine(text) && !strings.HasPrefix(text, "ERROR") || indent(text) == 0 && !announcesError(text) ||
			startsWithAny(unindent(text), "--> ", "┌─ ", "——▶ ") || isScriptFrame(text)
	})
	if t.More = t.To - 1; t.Message == "" {
		next := b.skip(1, blank)
		if b.At(next) == end {
			return 0
		}
		t.Root, t.More, t.Message = next, 0, trim(b.At(next))
	}
	// cargo and anyhow list causes, the deepest last.
	for i := b.skip(t.To, blank); trim(b.At(i)) == "Caused by:"; i = b.skip(t.To, blank) {
		for t.To = i + 1; indent(b.At(t.To)) > 0 && filled(b.At(t.To)); t.To++ {
			if c, numbered := match(b.At(t.To), "%_%d: %s"); numbered {
				t.link(Cause{Type: cause.Type, Message: c[1]}, t.To)
			} else if t.To == i+1 {
				t.link(Cause{Type: cause.Type, Message: trim(b.At(t.To))}, t.To)
			} else {
				t.More++
			}
		}
	}
	placeGuess(b, &t.Fault)
	b.emit(t.Fault)
	return 1
}

// placeGuess finds a place in or under a message, in the ways that many small tools give one.
func placeGuess(b *Block, f *Fault) {
	where, rest, _ := strings.Cut(f.Message, ": ")
	if place, ok := placeOf(where); ok && isSource(place) {
		f.Place, f.Message = place, rest
	} else if c, ok := match(rest, "%s (%d:%d)"); ok && languageOrStyle(where) {
		f.Place, f.Cause = Place{File: where, Line: number(c[1]), Column: number(c[2])}, errorOf(c[0], f.Type)
	} else if place, at, ok := sassFrame(b, f.Root); ok {
		f.Place, f.More, f.To = place, 0, at+1
	} else if strings.HasPrefix(f.Message, "Cannot find ") {
		f.Place = mentionedPlace(b, f)
	} else {
		f.Place = placeAround(b, f.Root, b.upTo(f.Root+1, 2, announcesError))
	}
}

// sassFrame finds the "  styles/_card.scss 2:12  card()" under the source that follows a message.
func sassFrame(b *Block, message int) (place Place, line int, ok bool) {
	if !startsWithAny(unindent(b.At(message+1)), "╷", ",") {
		return place, 0, false
	}
	line, ok = b.seek(message+2, message+20, func(text string) bool {
		c, ok := match(text, "%_%w %d:%d %*")
		place = Place{File: c[0], Line: number(c[1]), Column: number(c[2])}
		return ok
	})
	return place, line, ok
}

// nothings are what a program prints as its error when it has had none.
var nothings = []string{"null", "undefined", "nil", "<nil>", "None", "false"}

func announcesError(text string) bool {
	_, ok := announcedError(text)
	return ok
}

// announcedError finds a level such as "error:" or "[FATAL]" among the first words of a line.
func announcedError(text string) (Cause, bool) {
	if strings.HasPrefix(text, "Segmentation fault") {
		return Cause{Type: "SIGSEGV", Message: text}, true
	}
	if strings.HasPrefix(text, "CONFLICT (") {
		_, message, _ := strings.Cut(text, "): ")
		return Cause{Type: "Conflict", Message: message}, true
	}
	if indent(text) > 2 {
		return Cause{}, false
	}
	if cause, ok := scriptError(strings.TrimPrefix(trim(text), "⨯ ")); ok && namesError(cause.Type) && (cause.Message != "" || strings.HasSuffix(text, ":")) {
		return cause, true
	}
	rest := trim(text)
	for position := range 7 {
		word, after, _ := strings.Cut(rest, " ")
		level := strings.Trim(word, "[]:|")
		marked := len(level) < len(word)
		switch {
		case level == "ERROR", level == "FATAL", level == "CRITICAL", level == "SEVERE",
			(strings.EqualFold(level, "error") || strings.EqualFold(level, "fatal") || level == "错误") && (marked || position == 0 && level == "error"):
			value, _, _ := strings.Cut(strings.TrimSuffix(after, " }"), ",")
			return loggedCause(after, position > 0), !slices.Contains(nothings, value)
		case startsWithAny(word, "ERROR:", "CRITICAL:", "错误："): // Python's ERROR:root:message
			_, message, _ := strings.CutLast(word, ":")
			return Cause{Type: "Error", Message: strings.TrimPrefix(message+" "+after, "错误：")}, true
		case startsWithAny(level, "INFO", "=>", ">", "WARN", "DEBUG", "warning", "note", "hint"):
			return Cause{}, false
		case !marked && len(word) > 1 && isLetter(word[0]) && !strings.ContainsAny(word, digits) && (position > 0 || !strings.EqualFold(word, "fatal")):
			return Cause{}, false // a sentence has begun
		}
		rest = unindent(after)
	}
	return Cause{}, false
}

// loggedCause reads what follows a level. In a log entry, a thread and a logger's name may come before the message.
func loggedCause(text string, inEntry bool) Cause {
	if _, root, nested := strings.CutLast(text, "nested exception is "); nested {
		return errorOf(root, "Error")
	}
	for _, separator := range []string{" : ", " - "} {
		if source, message, ok := strings.Cut(text, separator); ok && inEntry && strings.Contains(source, "]") {
			text = message
			break
		}
	}
	return errorOf(strings.TrimLeft(text, " -:|"), "Error")
}

// failureNotices say that a build or a test run has failed, after whatever says why.
var failureNotices = []string{
	"BUILD FAILURE", "BUILD FAILED", "error: could not compile", "error: aborting due to", "error: test failed", "error: doctest failed", "test result: FAILED",
	"error Command failed with", "collect2: error", "error: linker command failed", "ninja: build stopped", "FAILED (failures", "FAILED (errors", "FAILURES!",
	"error: Type checking failed.", "error: Test failed", "FAIL\t", "Failed to compile", "Build failed", "error: script \"", "ERROR  run failed",
	"failed to solve: process", "ERROR: failed to solve: process", "ERROR: failed to build: failed to solve: process",
}

func isFailureNotice(text string) bool {
	text, _ = cutAny(unindent(text), "[INFO] ", "clang: ")
	if startsWithAny(text, failureNotices...) {
		return true
	}
	_, counted := matchAny(text, "error: %d target%* failed:", "Test Suites: %d failed%*", "Test Files  %d failed%*")
	return counted
}

func failureNotice(b *Block) int {
	if !isFailureNotice(b.At(0)) {
		return 0
	}
	return b.signal(Wrapper, Generic)
}

// repeatedSection reads the title of a part that repeats earlier errors, or lists ones that were expected.
func repeatedSection(b *Block) int {
	switch text := trim(b.At(0)); {
	case text == "Summary of all failing tests":
		b.echoes(b.until(1, starting("Test Suites:")))
		return 1
	case text == "Build FAILED." || text == "生成失败。":
		b.echoes(b.skip(1, func(text string) bool {
			return blank(text) || indent(text) > 0 || containsAny(text, "error ", "warning ", `" (`, ") ->")
		}))
		return b.signal(Wrapper, msbuild)
	case text == "successes:":
		return b.until(1, starting("failures:", "test result:"))
	case strings.HasPrefix(text, "Pending: (Failures listed"):
		return b.indented(1, 0)
	}
	return 0
}
