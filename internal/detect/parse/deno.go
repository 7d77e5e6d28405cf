package parse

import "strings"

var (
	deno     = &Tool{Parser: "deno", Language: "javascript", Runtime: "deno", Family: "node", Category: node.Category}
	denoTest = deno.with("deno", TestFailed)
	denoLint = deno.with("deno", Lint)
)

// denoError reads an error with its source between message and stack, and the test's title above it, if any:
//
//	sums => ./cart_test.ts:3:6
//	error: Uncaught (in promise) RangeError: too many items
//	  throw new RangeError("too many items")
//	        ^
//	    at total (file:///app/cart.ts:1:22)
func denoError(b *Block) int {
	f := Fault{Kind: Crash, Tool: deno}
	message, isError := strings.CutPrefix(b.At(0), "error: ")
	if c, ok := match(b.At(0), "TS%d [ERROR]: %s"); ok {
		code := b.At(0)[:len("TS")+len(c[0])]
		f = Fault{Kind: Diagnostic, Tool: typescript, Cause: Cause{code, code, c[1]}}
	} else if !isError {
		return 0
	}
	title, titled := match(b.At(-1), "%s => %s:%d:%d")
	reach := 12
	if titled { // an assertion may have a long diff
		reach = 2000
	}
	frames, _ := b.seek(1, reach, func(text string) bool {
		return isScriptFrame(text) || startsWithAny(text, "error", "warning", " FAILURES")
	})
	stop := b.skip(frames, isScriptFrame)
	_, quoted := b.seekBack(frames, 1, func(text string) bool { return strings.Trim(text, " |^~") == "" && filled(text) })
	// Node's errors may start alike, but never with a lone frame.
	if stop == frames || !quoted && !titled && !strings.HasPrefix(message, "Uncaught ") && (stop > frames+1 || !strings.HasPrefix(b.At(frames), "    at file:")) {
		return 0
	}
	if titled {
		f = Fault{Kind: TestFailure, Tool: denoTest, Test: title[0], From: -1}
	}
	t := trace{Fault: f}
	if f.Kind != Diagnostic {
		t.link(denoCause(message), 0)
	}
	if t.More = frames - 1; quoted {
		t.More = b.upTo(1, max(0, frames-3), isCodeFrame) - 1
	}
	for t.To = frames; ; t.To++ {
		if place, ok := scriptFrame(b.At(t.To)); ok && b.own(place.File) && !strings.Contains(place.File, "://") {
			t.frame(place)
		} else if cause, caused := strings.CutPrefix(b.At(t.To), "Caused by: "); caused {
			t.link(denoCause(cause), t.To)
		} else if !ok {
			return b.emit(t.Fault)
		}
	}
}

func denoCause(text string) Cause {
	text, thrown := cutAny(text, "Uncaught (in promise) ", "Uncaught ")
	if cause, ok := scriptError(text); ok && (namesError(cause.Type) || thrown && cause.Message != "") {
		return cause
	}
	return Cause{Type: "Error", Message: text}
}
