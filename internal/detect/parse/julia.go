package parse

import "strings"

var (
	julia     = &Tool{Parser: "julia", Language: "julia", Runtime: "julia", Family: "julia", Category: "JULIA_RUNTIME"}
	juliaTest = julia.with("julia-test", TestFailed)
)

// juliaStack returns the user's innermost frame under the "Stacktrace:" at line at, and where the stack ends.
func juliaStack(b *Block, at int) (own Place, stop int) {
	stop = b.skip(at+1, func(text string) bool {
		where := strings.TrimSuffix(text, " [inlined]")
		where = where[strings.LastIndexByte(where, ' ')+1:]
		place, ok := placeOf(where)
		if ok && own.File == "" && !strings.HasPrefix(where, "./") && !containsAny(where, "/.julia/", "/stdlib/") { // Base's files start with a dot
			own = place
		}
		return startsWithAny(unindent(text), "[", "@ ")
	})
	return own, stop
}

// juliaError reads "ERROR: LoadError: KeyError: key :price not found" from the stack under it.
func juliaError(b *Block) int {
	if b.At(0) != "Stacktrace:" {
		return 0
	}
	head, ok := b.seekBack(0, 30, starting("ERROR: "))
	if !ok || !b.fresh(head) {
		return 0
	}
	message := strings.ReplaceAll(strings.TrimPrefix(b.At(head), "ERROR: "), "LoadError: ", "")
	f := Fault{Kind: Crash, Tool: julia, Cause: errorOf(message, "Error"), From: head, Root: head, More: -head - 1}
	if strings.HasPrefix(message, "Some tests did not pass") || strings.HasSuffix(message, "errored during testing") {
		f.Kind = Wrapper
	}
	f.Place, f.To = juliaStack(b, 0)
	return b.emit(f)
}

// juliaTestFailure reads "cart: Test Failed at /app/runtests.jl:3" and what is indented under it.
func juliaTestFailure(b *Block) int {
	c, ok := matchAny(b.At(0), "%s: Test Failed at %s", "%s: Error During Test at %s")
	place, placed := placeOf(c[1])
	if !ok || !placed {
		return 0
	}
	f := Fault{Kind: TestFailure, Tool: juliaTest, Test: c[0], Place: place, Type: "TestFailure"}
	f.Root = b.skip(1, starting("Test threw exception", "Got exception outside"))
	if f.Root > 1 {
		f.Root = b.skip(f.Root, starting("Expression: "))
	}
	stack, _ := b.seek(f.Root, f.Root+40, starting("Stacktrace:"))
	f.Cause, f.More = errorOf(trim(b.At(f.Root)), f.Type), max(0, stack-f.Root-1)
	inner, stop := juliaStack(b, stack)
	if f.To = stop; f.Root > 1 && inner.File != "" && !strings.HasSuffix(place.File, strings.TrimPrefix(inner.File, "~")) {
		f.Place = inner // in the test's own file, the title is more exact
	}
	return b.emit(f)
}
