package parse

import "strings"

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
	if _, ok := zigFrame(b.At(0)); !ok || !b.fresh(-1) {
		return 0
	}
	f := Fault{Kind: Crash, Tool: zig, From: -1, Root: -1, Type: "Error"}
	c, ok := matchAny(b.At(-1), "%*thread %* panic: %s", "%*FAIL (%s)", "error: '%*' failed: %s", "error: %s")
	if f.Message = c[0]; !ok {
		return 0
	} else if strings.Contains(b.At(-1), " panic: ") {
		f.Type = "panic"
	}
	b.seekBack(0, 20, func(text string) bool {
		if c, ok := matchAny(text, "%d/%* %s...%*", "error: %w%s' failed: %*"); ok {
			f.Kind, f.Tool, f.Test = TestFailure, zigTest, c[1]
		}
		return f.Test != ""
	})
	// Each frame is followed by its source and a caret.
	for place, ok := zigFrame(b.At(0)); ok; place, ok = zigFrame(b.At(f.To)) {
		if f.File == "" && b.own(place.File) && !containsAny(place.File, "/lib/zig/", "/lib/std/") {
			f.Place = place
		}
		if f.To++; isCaret(b.At(f.To + 1)) {
			f.To += 2
		}
	}
	return b.emit(f)
}
