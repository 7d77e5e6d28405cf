package parse

import (
	"slices"
	"strings"
)

var (
	bun      = &Tool{Parser: "bun", Language: "javascript", Runtime: "bun", Family: "node", Category: node.Category}
	bunBuild = bun.with("bun", BuildFailure)
	bunTest  = bun.with("bun", TestFailed)
)

// A bunReport is the lines of one error, which Bun prints under its source:
//
//	6 |   return order.address.city
//	                   ^
//	TypeError: undefined is not an object (evaluating 'order.address.city')
//	      at city (/app/cart.ts:6:16)
type bunReport struct{ head, frames, stop int }

func isBunSource(text string) bool {
	_, ok := matchAny(text, "%_%d | %*", "%_%d |")
	return ok
}

func bunReportAt(b *Block, caret int) (r bunReport, ok bool) {
	r.head = caret + 1
	if trim(b.At(caret)) != "^" || !isBunSource(b.At(caret-1)) || indent(b.At(r.head)) > 1 || blank(b.At(r.head)) || isBunSource(b.At(r.head)) {
		return r, false
	}
	r.frames, _ = b.seek(r.head+1, r.head+2000, func(text string) bool { return isScriptFrame(text) || isCaret(text) || bunVerdict(text) != "" })
	r.stop = b.skip(r.frames, func(text string) bool { return indent(text) > 0 && strings.HasPrefix(unindent(text), "at ") })
	return r, r.stop > r.frames
}

// bunError reads an error and its causes, and the failing test that they may belong to.
func bunError(b *Block) int {
	r, ok := bunReportAt(b, 0)
	if !ok {
		return 0
	}
	t := trace{Kind: Logged, Tool: bun}
	for b.fresh(t.From-1) && isBunSource(b.At(t.From-1)) && t.From > -6 {
		t.From--
	}
	if readBunReport(b, &t, r); indent(b.At(r.frames)) == 4 { // a stack is deeper than a place
		t.Kind, t.Tool, t.Type = Diagnostic, bunBuild, buildError
		return b.emit(t.Fault)
	}
	for blank(b.At(r.stop)) {
		cause, ok := bunReportAt(b, b.skip(r.stop+1, isBunSource))
		if !ok || !sharesFrame(b, r, cause) {
			break
		}
		r = cause
		readBunReport(b, &t, r)
	}
	after := b.skip(r.stop, func(text string) bool { return blank(text) || strings.HasPrefix(text, "::error ") })
	if t.Test = bunVerdict(b.At(after)); t.Test != "" {
		t.Kind, t.Tool, t.To = TestFailure, bunTest, after+1
	} else if startsWithAny(b.At(after), "Bun v", "-----") { // the latter ends an error between tests
		t.Kind = Crash
	}
	return b.emit(t.Fault)
}

func readBunReport(b *Block, t *trace, r bunReport) {
	head := trim(b.At(r.head))
	cause, ok := scriptError(head)
	if !ok || cause.Type == "error" {
		cause = Cause{Type: "Error", Message: strings.TrimPrefix(head, "error: ")}
	} else if cause.Type == strings.ToUpper(cause.Type) {
		cause = Cause{Type: "Error", Message: head} // "ENOENT: …", as Node has it
	}
	if at, coded := b.seek(r.head+1, r.frames, starting(`code: "`)); coded {
		c, _ := match(b.At(at), `%_code: "%w"%*`)
		cause.Code = c[0]
	}
	t.link(cause, r.head)
	isProperty := matching("%_%w: %*,")
	t.More, t.To = b.upTo(r.head+1, r.frames-r.head-1, isProperty)-r.head-1, r.stop
	for i := r.frames; i < r.stop; i++ {
		if place, ok := scriptFrame(b.At(i)); ok && b.own(place.File) {
			t.frame(place)
		}
	}
}

// sharesFrame tells a cause from another error, as Bun prints both alike.
func sharesFrame(b *Block, first, second bunReport) bool {
	frames := b.Lines(first.frames, min(first.stop, first.frames+50))
	_, shared := b.seek(second.frames, second.stop, func(text string) bool {
		place, _ := scriptFrame(text)
		return place.File != "" && slices.Contains(frames, text)
	})
	return shared && b.At(first.frames) != b.At(second.frames)
}

// bunVerdict returns the test in "(fail) cart > sums [1.16ms]".
func bunVerdict(text string) (test string) {
	if title, ok := cutAny(text, "(fail) ", "✗ "); ok {
		test, _ = cutTrailer(title, " [", "ms]")
	}
	return test
}

// bunTestFailure reads a verdict that follows no error: a time-out, or a line of the closing list.
func bunTestFailure(b *Block) int {
	f := Fault{Kind: Recap, Tool: bunTest, Test: bunVerdict(b.At(0)), Type: "Error"}
	reason, explained := strings.CutPrefix(b.At(1), "  ^ ")
	if f.Message = f.Test; f.Test == "" || !explained && !strings.HasPrefix(b.At(0), "(fail) ") { // many tools print a cross
		return 0
	} else if explained {
		f.Kind, f.Root, f.Message = TestFailure, 1, reason
	}
	return b.emit(f)
}
