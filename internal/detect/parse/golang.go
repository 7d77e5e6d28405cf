package parse

import (
	"cmp"
	"slices"
	"strings"
)

var (
	goBuild = golang.with("go", BuildFailure)
	goLint  = golang.with("golangci-lint", Lint)
	goTest  = &Tool{Parser: "go-test", Language: "go", Runtime: "go", Toolchain: "go", Family: "go", Category: TestFailed}
)

// goDiagnostic reads "cart/cart.go:7:9: undefined: sum" from the compiler, vet and linters.
func goDiagnostic(b *Block) int {
	text := strings.TrimPrefix(b.At(0), "vet: ")
	if strings.HasPrefix(b.At(-1), "package ") || strings.HasPrefix(b.At(-1), "go: errors parsing") {
		text = unindent(text)
	}
	where, message, _ := strings.Cut(text, ": ")
	place, ok := placeOf(where)
	// Without a column it is a log line, unless it is about go.mod.
	if !ok || message == "" || strings.Contains(where, " ") && !strings.HasPrefix(where, "/") || place.Column == 0 && !strings.HasSuffix(place.File, "go.mod") {
		return 0
	}
	if message == "too many errors" || startsWithAny(message, "can inline", "cannot inline", "inlining call", "leaking param", "moved to heap", "note: ", "warning: ") ||
		strings.Contains(message, " ignoring self-assignment") ||
		endsWithAny(message, "escapes to heap", "does not escape") {
		return 1
	}
	f := Fault{Kind: Diagnostic, Tool: goBuild, Place: place, Type: compileError, Message: strings.TrimPrefix(message, "error: ")} // cgo's C compiler says so
	if message, linter := cutTrailer(message, " (", ")"); linter != "" && alphanumeric.spells(linter) && (isErrorCode(linter) || isCaret(b.At(2)) || isCaret(b.At(1))) {
		f.Tool, f.Cause, f.To = goLint, Cause{linter, linter, message}, b.skip(1, func(text string) bool { return isCaret(text) || indent(text) > 0 })
		return b.emit(f)
	}
	f.More = b.skip(1, func(text string) bool { return strings.HasPrefix(text, "\t") }) - 1
	return b.emit(f)
}

// goStack finds the user's innermost frame in the goroutines from line at on, and where they end.
func goStack(b *Block, at int) (own Place, stop int) {
	first := true // in the goroutine that failed
	for stop = at; ; {
		text := b.At(at)
		where, _, _ := strings.Cut(unindent(b.At(at+1)), " +0x")
		where, _, _ = strings.Cut(where, " fp=")
		if place, ok := placeOf(where); ok && indent(b.At(at+1)) > indent(text) {
			function := unindent(text)
			if open := strings.LastIndexByte(function, '('); open > 0 && strings.HasSuffix(function, ")") {
				function = function[:open]
			}
			if function == "panic" && first {
				own = Place{} // what came before only passed the panic on
			} else if own.File == "" && b.own(place.File) && !isStandardGo(function, place.File, b.reader.Project) {
				own, own.Symbol = place, function[strings.LastIndexByte(function, '/')+1:]
			}
			at += 2
			stop = at
		} else if at++; at-stop > 4 || !blank(text) && !startsWithAny(text, "goroutine ", "runtime stack:", "...") {
			return own, stop
		} else if blank(text) && own.File != "" {
			first = false
		}
	}
}

// isStandardGo recognises the standard library wherever Go is installed, and under -trimpath.
func isStandardGo(function, file, project string) bool {
	if _, local := Inside(file, project); local {
		return false
	}
	function = strings.TrimPrefix(function, "created by ")
	slash := strings.LastIndexByte(function, '/') + 1
	pkg := function[:slash+max(0, strings.IndexByte(function[slash:], '.'))]
	root, _, _ := strings.Cut(pkg, "/")
	return pkg != "main" && !strings.Contains(root, ".") && (containsAny(file, "/src/"+pkg+"/", "/src/runtime/", "/src/internal/") || slices.Contains(standardRoots, root) && startsWithAny(file, root+"/", "runtime/"))
}

// standardRoots are the parts of the standard library that stacks pass through. Under -trimpath only their names tell them from a module without a dot.
var standardRoots = strings.Fields(`bufio bytes container context crypto database encoding flag fmt html internal io iter log maps math net os reflect regexp
	runtime slices sort strconv strings sync syscall testing text time`)

// goPanic reads a panic or a fatal error with the goroutines under it.
func goPanic(b *Block) int {
	text := b.At(0)
	f := Fault{Kind: Crash, Tool: golang, Type: "panic"}
	var ok bool
	if f.Message, ok = strings.CutPrefix(text, "fatal error: "); ok {
		f.Type = "fatal error"
	} else if c, served := match(text, "%*http: panic serving %w %s"); served {
		f.Kind, f.Message = Logged, c[1]
	} else if f.Message, ok = strings.CutPrefix(text, "panic: "); !ok {
		return 0
	}
	f.Message, _ = cutTrailer(f.Message, " [recovered", "]")
	f.Message = strings.TrimSuffix(f.Message, " [recovered]")
	stack, ok := b.seek(1, 40, starting("goroutine ", "runtime stack:"))
	if ok {
		f.Place, f.To = goStack(b, stack)
	} else if f.Type != "panic" {
		return 0
	}
	if c, ok := match(b.At(-1), "%_--- FAIL: %w (%*"); ok {
		f.Kind, f.Tool, f.Test, f.From = TestFailure, goTest, c[0], -1
	} else if trim(b.At(1)) == "running tests:" {
		f.Kind, f.Tool = TestFailure, goTest
		f.Test, _, _ = strings.Cut(trim(b.At(2)), " ")
	} else if last, _ := b.seek(1, stack, func(text string) bool { return blank(text) || startsWithAny(text, "[signal", "\tpanic: ") }); last > 1 {
		f.More = last - 1
	}
	return b.emit(f)
}

// goRace reads the race detector's report, which is placed at the first of the two accesses.
func goRace(b *Block) int {
	if b.At(0) != "WARNING: DATA RACE" {
		return 0
	}
	f := Fault{Kind: Crash, Tool: golang, Type: "DataRace", Message: "DATA RACE"}
	f.Place, f.To = goStack(b, 2)
	if last, ok := b.seek(f.To, f.To+400, starting("==========")); ok {
		f.To = last + 1
	}
	return b.emit(f)
}

// goTestFailure reads "--- FAIL: TestRound/half (0.00s)" and what the test logged: under it, or with -v above it.
func goTestFailure(b *Block) int {
	c, ok := match(b.At(0), "%_--- FAIL: %w%*")
	if !ok {
		return 0
	}
	f := Fault{Kind: TestFailure, Tool: goTest, Test: c[0], Type: "TestFailure"}
	depth := indent(b.At(0))
	isResult := starting("--- FAIL: ", "--- PASS: ", "--- SKIP: ")
	stop := b.skip(1, func(text string) bool { return indent(text) > depth && !isResult(text) })
	if b.At(1) == "got:" { // an example
		f.To, _ = b.seek(1, 200, starting("--- ", "=== ", "FAIL"))
		f.Message, f.Root, f.More = "got:", 1, f.To-2
		return b.emit(f)
	}
	if f.To = stop; !readGoLogs(b, &f, 1, stop) && b.wasPrinted("=== ") {
		from, to := verboseLogs(b, f.Test)
		f.From, f.To = from, to
		readGoLogs(b, &f, from, to)
	}
	if f.Message == "" {
		_, parent := b.seek(stop, b.indented(stop, depth), starting("--- FAIL: "))
		_, above := b.seekBack(0, 50, starting("--- FAIL: "+f.Test+"/")) // -json reports children first
		next, _ := b.seek(stop, stop+50, func(text string) bool { return !isResult(text) })
		if parent || above || strings.HasPrefix(b.At(next), "panic: ") {
			return stop
		}
		f.Message, f.From, f.To = f.Test+" failed", 0, 1
	} else if strings.HasPrefix(f.Message, "race detected during") {
		f.Kind = Summary
	}
	b.emit(f)
	return stop
}

// verboseLogs finds the latest lines that "go test -v" printed for a test.
func verboseLogs(b *Block, test string) (from, to int) {
	for i := -1; b.At(i) != end; i-- {
		text := b.At(i)
		if startsWithAny(text, "=== ATTR", "=== ARTIFACTS") || !startsWithAny(text, "=== ", "--- ") && !startsWithAny(unindent(text), "--- ") {
			if startsWithAny(text, "ok  \t", "FAIL\t") {
				break
			}
			continue
		}
		if strings.HasPrefix(text, "=== ") && len(text) > 10 && text[10:] == test {
			if i+1 < to {
				return i + 1, to
			}
			if strings.HasPrefix(text, "=== RUN") {
				break
			}
		}
		to = i
	}
	return 0, 0
}

// readGoLogs takes the first entry that reads like a failure, or else the last: t.Log and t.Error print alike.
func readGoLogs(b *Block, f *Fault, from, to int) bool {
	for i := from; i < to; i++ {
		where, message, _ := strings.Cut(unindent(b.At(i))+" ", ": ")
		place, ok := placeOf(where)
		if !ok || indent(b.At(i)) == 0 || !strings.HasSuffix(place.File, ".go") {
			continue
		}
		stop := min(b.indented(i+1, indent(b.At(i))), max(to, i+1))
		f.Place, f.Message, f.Root = place, trim(message), i
		if testify, ok := b.seek(i+1, stop, starting("Error:")); ok && f.Message == "" {
			f.Root, f.Message = testify, trim(trim(b.At(testify))[len("Error:"):])
			stop, _ = b.seek(testify, stop, starting("Test:", "Diff:"))
			f.More = max(0, stop-testify-1)
			return true
		}
		if strings.HasPrefix(f.Message, "panic: ") && strings.HasPrefix(trim(b.At(i+1)), "goroutine ") { // under the fuzzer
			f.Type, f.Message = "panic", f.Message[len("panic: "):]
			f.Place, _ = goStack(b, i+2)
			return true
		}
		if f.Message == "" && stop > i+1 {
			f.Root, f.Message = i+1, trim(b.At(i+1))
		}
		f.Message, f.More = cmp.Or(f.Message, f.Test+" failed"), stop-f.Root-1
		if containsAny(strings.ToLower(f.Message), "want", "expected", "got ", "mismatch", "!=", "should ") {
			return true
		}
		i = stop - 1
	}
	return f.Message != ""
}
