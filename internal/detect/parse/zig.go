package parse

import (
	"cmp"
	"strings"
)

var (
	zig     = &Tool{Parser: "zig", Language: "zig", Family: "zig", Category: native.Category}
	zigTest = zig.with("zig-test", TestFailed)
)

// zigFrame reads "/app/ring.zig:4:17: 0x113faff in at (ring.zig)".
func zigFrame(text string) (Place, bool) {
	c, ok := match(text, "%s: 0x%w in %s (%*")
	place, placed := placeOf(c[0])
	place.Symbol = c[2]
	return place, ok && placed
}

// zigTrace reads a panic, an error from main or a failing test, from the first frame under it.
func zigTrace(b *Block) int {
	f := Fault{Kind: Crash, Tool: zig, Type: "Error"}
	// With nothing to say of a test, "zig build" puts that frame in the place of the message.
	if c, ok := match(b.At(0), "error: '%s' failed: %*"); ok {
		f.Kind, f.Tool, f.Test, f.Message, f.To = TestFailure, zigTest, c[0], c[0]+" failed", 3
	} else if _, ok := zigFrame(b.At(0)); !ok || !b.fresh(-1) || !readZigTitle(b, &f) {
		return 0
	}
	// Each frame is followed by its source and a caret.
	for place, ok := zigFrame(b.At(f.To)); ok; place, ok = zigFrame(b.At(f.To)) {
		if f.File == "" && b.own(place.File) && !containsAny(place.File, "/lib/zig/", "/lib/std/") {
			f.Place = place
		}
		if f.To++; isCaret(b.At(f.To + 1)) {
			f.To += 2
		}
	}
	return b.emit(f)
}

// readZigTitle reads the line above a stack, and the name of any test that was running.
func readZigTitle(b *Block, f *Fault) bool {
	c, ok := matchAny(b.At(-1), "%*thread %* panic: %s", "%*FAIL (%s)", "error: '%*' failed: %s", "error: %s")
	if f.From, f.Root, f.Message = -1, -1, c[0]; strings.Contains(b.At(-1), " panic: ") {
		f.Type = "panic"
	}
	b.seekBack(0, 20, func(text string) bool {
		test, running := match(text, "%d/%d %s...%*")
		if c, ok := match(text, "error: '%s' failed: %*"); ok || running {
			f.Kind, f.Tool, f.Test = TestFailure, zigTest, cmp.Or(c[0], test[2])
		}
		return f.Test != ""
	})
	return ok
}
