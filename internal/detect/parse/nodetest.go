package parse

import (
	"strings"
)

var (
	jest     = node.with("jest", TestFailed)
	vitest   = node.with("vitest", TestFailed)
	mocha    = node.with("mocha", TestFailed)
	nodeTest = &Tool{Parser: "node-test", Language: "javascript", Runtime: "node", Toolchain: "node", Family: "node", Category: TestFailed}
)

// emitTest emits the error in lines head to stop. file is the test's own, for an error whose stack names none.
func emitTest(b *Block, f Fault, head, stop int, file Place) int {
	first := len(b.reader.found)
	f.To = stop
	readScriptError(b, f, head, stop)
	b.placeOthers(first, file)
	return stop
}

// hasDiagnostics reports whether a suite failed to compile, which the compiler's own parser tells better.
func hasDiagnostics(b *Block, from, to int) bool {
	_, found := b.seek(from, to, containing("error TS", ": ERROR: ", "╭─[", " ,-["))
	return found
}

// jestFailure reads "  ● suite › test" and the error indented under it.
func jestFailure(b *Block) int {
	name, ok := strings.CutPrefix(b.At(0), "  ● ")
	if !ok {
		return 0
	}
	stop := b.indented(1, 3)
	head := b.skip(1, blank)
	if name == "Console" || head >= stop || strings.HasSuffix(name, "Warning:") {
		return stop
	}
	f := Fault{Kind: TestFailure, Tool: jest, Test: name}
	if name == "Test suite failed to run" {
		if f.Test = ""; hasDiagnostics(b, head, stop) {
			return 1
		}
		if strings.HasPrefix(trim(b.At(head)), "Jest encountered") {
			head, _ = b.seek(head, stop, starting("SyntaxError"))
		}
	}
	var file Place
	if i, ok := b.seekBack(0, 4, starting("FAIL ")); ok && f.Test == "" {
		name, _ := cutTrailer(trim(trim(b.At(i))[len("FAIL"):]), " (", "s)")
		file.File = name[strings.LastIndexByte(name, ' ')+1:]
	}
	return emitTest(b, f, head, stop, file)
}

// vitestFailure reads " FAIL  file > suite > test", several of which may share one error.
func vitestFailure(b *Block) int {
	isHeader := starting("FAIL  ")
	head := b.skip(0, isHeader)
	if head == 0 {
		if !strings.HasPrefix(b.At(0), "⎯") || strings.Contains(b.At(0), "Unhandled Errors") {
			return 0
		}
		head = 1
	}
	head = b.skip(head, blank)
	stop := b.until(head, func(text string) bool { return startsWithAny(unindent(text), "⎯", "FAIL  ", "Test Files ") })
	if _, isError := scriptError(b.At(head)); !isError || stop == head {
		return b.skip(0, isHeader)
	}
	if hasDiagnostics(b, head, stop) {
		return head + 1
	}
	if !isHeader(b.At(0)) {
		return emitTest(b, Fault{Kind: TestFailure, Tool: vitest}, head, stop, Place{})
	}
	for i := 0; isHeader(b.At(i)); i++ {
		file, name, _ := strings.Cut(trim(unindent(b.At(i))[len("FAIL"):]), " > ")
		file, _ = cutTrailer(file, " [ ", " ]")
		place, _ := placeOrFile(file[strings.LastIndexByte(file, ' ')+1:])
		emitTest(b, Fault{Kind: TestFailure, Tool: vitest, Test: name, From: i}, head, stop, place)
	}
	return stop
}

// mochaFailures reads "  2 failing" and the numbered entries under it.
func mochaFailures(b *Block) int {
	if !matches(b.At(0), "%_%d failing") {
		return 0
	}
	isEntry := func(text string) bool { return indent(text) == 2 && matches(text, "  %d) %*") }
	at := b.skip(1, blank)
	for isEntry(b.At(at)) {
		last, titled := b.seek(at, at+12, func(text string) bool { return strings.HasSuffix(text, ":") })
		if !titled {
			break
		}
		_, title, _ := strings.Cut(strings.Join(strings.Fields(strings.Join(b.Lines(at, last+1), " ")), " "), ") ")
		head := b.skip(last+1, blank)
		// A message may have lines at the margin, but a stack is followed by none of its own.
		stop, _ := b.seek(head, head+2000, func(text string) bool { return isEntry(text) || isScriptFrame(text) })
		stop = max(head+1, stop)
		for !isEntry(b.At(stop)) && indent(b.At(stop)) >= 2 {
			stop++
		}
		emitTest(b, Fault{Kind: TestFailure, Tool: mocha, Test: strings.TrimSuffix(title, ":"), From: at}, head, stop, Place{})
		at = b.skip(stop, blank)
	}
	b.signal(Wrapper, mocha)
	return at
}

// relaysFailure knows what node:test says of a parent, or of a file whose own error was printed elsewhere.
func relaysFailure(message string) bool {
	return message == "test failed" || endsWithAny(message, " subtest failed", " subtests failed") || strings.HasPrefix(message, "test did not finish before its parent")
}

// nodeTestFailure reads "✖ name (5ms)" of the spec reporter, and the error under it.
func nodeTestFailure(b *Block) int {
	if strings.Contains(b.At(0), "ms) # ") && startsWithAny(unindent(b.At(0)), "⚠ ", "✖ ") { // a test that is still to do may fail
		return b.indented(1, indent(b.At(0)))
	}
	title, ok := strings.CutPrefix(unindent(b.At(0)), "✖ ")
	name, duration := cutTrailer(title, " (", "ms)")
	if !ok || duration == "" && !strings.HasPrefix(b.At(-1), "test at ") {
		return 0
	}
	stop := b.indented(1, indent(b.At(0)))
	if stop == 1 || startsWithAny(unindent(b.At(1)), "✖", "✔", "▶") {
		return 1
	}
	f := Fault{Kind: TestFailure, Tool: nodeTest, Test: name}
	file, listed := placeOf(strings.TrimPrefix(b.At(-1), "test at "))
	if message := trim(b.At(1)); strings.HasPrefix(message, "'") {
		if f.Cause = (Cause{Type: "Error", Message: strings.Trim(message, "'")}); relaysFailure(f.Message) {
			b.signal(Wrapper, nodeTest)
			return stop
		}
		f.Place, f.Root, f.To = file, 1, stop
		b.emit(f)
	} else {
		emitTest(b, f, 1, stop, file)
	}
	for i := range b.reader.found {
		if !listed { // Node 20 prints each failure as it happens, and again in a list
			b.reader.found[i].Kind = Recap
		}
	}
	return stop
}
