package parse

import "strings"

var (
	playwright = node.with("playwright", TestFailed)
	jasmine    = node.with("jasmine", TestFailed)
	ava        = node.with("ava", TestFailed)
)

// endMessages ends the messages of the faults just emitted before a line that starts with one of prefixes.
func endMessages(b *Block, prefixes ...string) {
	for i := range b.reader.found {
		f := &b.reader.found[i]
		f.More = b.upTo(f.Root+1, f.More, starting(prefixes...)) - f.Root - 1
	}
}

// playwrightTitle reads "[chromium] › shop.spec.ts:4:3 › cart › sums ───". A test is the same in each browser.
func playwrightTitle(text string) (test string, place Place, ok bool) {
	if strings.HasPrefix(text, "[") {
		_, text, _ = strings.Cut(text, "] › ")
	}
	where, test, _ := strings.Cut(strings.TrimRight(text, " ─"), " › ")
	place, ok = placeOf(where)
	return test, place, ok && test != ""
}

// playwrightFailure reads a numbered failure, or the closing list. A flaky test is reported
// alike but is not in that list, so a failure is no more than a trace until it is.
func playwrightFailure(b *Block) int {
	if matches(b.At(-1), "  %d failed") {
		return b.skip(0, func(text string) bool {
			test, place, ok := playwrightTitle(unindent(text))
			if ok {
				b.emit(Fault{Kind: Recap, Tool: playwright, Test: test, Place: place, Type: "Error", Message: test})
			}
			return ok
		})
	}
	c, _ := match(b.At(0), "  %d) %s")
	test, place, ok := playwrightTitle(c[1])
	if !ok {
		return 0
	}
	stop := b.indented(1, 3)
	retry, retried := b.seek(1, stop, starting("Retry #"))
	if !retried {
		retry = stop
	}
	head, _ := b.seek(b.skip(1, blank), retry, startsError)
	emitTest(b, Fault{Kind: TestFailure, Tool: playwright, Test: test}, head, retry, place)
	endMessages(b, "at ", "Error Context: ", "attachment #")
	for i := range b.reader.found {
		b.reader.found[i].Kind = Logged
	}
	return stop
}

// jasmineFailure reads "1) cart sums" from the "  Message:" under it.
func jasmineFailure(b *Block) int {
	c, ok := match(b.At(-1), "%d) %s")
	if !ok || b.At(0) != "  Message:" {
		return 0
	}
	stop := b.indented(1, 1)
	emitTest(b, Fault{Kind: TestFailure, Tool: jasmine, Test: c[1], From: -1}, 1, max(stop, 2), Place{})
	endMessages(b, "Stack:")
	return stop
}

// avaFailures reads the failures between two rules, which three blank lines keep apart.
func avaFailures(b *Block) int {
	const rule = "  ─"
	if b.At(0) != rule {
		return 0
	} else if _, results := b.seekBack(0, 20, starting("✘ ", "✔ ")); !results {
		return 0
	}
	isTitle := func(text string) bool {
		_, total := matchAny(text, "  %d test%*", "  %d hook%*", "  %d known%*", "  %d uncaught%*", "  %d unhandled%*")
		return indent(text) == 2 && text != rule && !total
	}
	title := b.skip(1, blank)
	for isTitle(b.At(title)) && blank(b.At(title+1)) {
		stop := title + 1
		for b.At(stop) != rule && b.At(stop) != end && (filled(b.At(stop)) || filled(b.At(stop+1)) || filled(b.At(stop+2))) {
			stop++
		}
		head := b.skip(title+1, blank)
		place, placed := placeOf(trim(b.At(head)))
		if placed { // its source follows
			head = b.skip(b.until(head+2, blank), blank)
		}
		head, _ = b.seek(head, stop, func(text string) bool { return startsError(text) && strings.Contains(text, ": ") })
		names := strings.Split(trim(b.At(title)), " › ") // the file's come first, if several were run
		emitTest(b, Fault{Kind: TestFailure, Tool: ava, Test: names[len(names)-1], From: title}, head, max(stop, head+1), place)
		title = b.skip(max(stop, head+1), blank)
	}
	endMessages(b, "› ")
	return title - 1
}
