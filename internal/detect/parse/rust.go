package parse

import "strings"

var cargoTest = &Tool{Parser: "cargo-test", Language: "rust", Toolchain: "cargo", Family: "rust", Category: TestFailed}

// rustPanic reads "thread 'main' panicked at src/main.rs:2:17:" and the message under it.
func rustPanic(b *Block) int {
	f := Fault{Kind: Crash, Tool: rust}
	thread, ok := readPanic(b, &f, 0)
	if !ok {
		return 0
	}
	// With --nocapture a test's panic looks like any other; a recap will say whether the test failed.
	if thread != "main" && thread != "<unnamed>" && !strings.ContainsAny(thread, "- ") {
		f.Kind, f.Test = Logged, thread
	}
	// Unwrapping a thread's result only passes its panic on.
	if strings.HasSuffix(f.Message, "`Err` value: Any { .. }") {
		f.Kind = Summary
	}
	return b.emit(f)
}

func readPanic(b *Block, f *Fault, at int) (thread string, ok bool) {
	text := b.At(at)
	f.Type, f.Root, f.To = "panic", at, at+1
	if c, ok := match(text, "%_thread '%s'%*has overflowed its stack"); ok {
		f.Message, f.More = "thread '"+c[0]+"' has overflowed its stack", 1
		return c[0], true
	}
	c, ok := match(text, "%*thread '%s'%* panicked at %s")
	where := strings.TrimSuffix(c[1], ":")
	if message, after, old := strings.CutLast(c[1], "', "); old {
		f.Message, where = strings.TrimPrefix(message, "'"), after
	} else {
		f.Root, f.Message = at+1, trim(b.At(at+1))
		stop := b.upTo(at+2, 40, func(text string) bool {
			return blank(text) || startsWithAny(unindent(text), "note: ", "stack backtrace:") || startsWithAny(text, "test ", "thread '", "FAILED", "ok")
		})
		f.More, f.To = stop-at-2, stop
	}
	place, placed := placeOf(where)
	if !ok || !placed {
		return "", false
	}
	if b.own(place.File) && !strings.HasPrefix(place.File, "library/") {
		f.Place = place
	}
	if trim(b.At(f.To)) == "stack backtrace:" {
		for f.To++; indent(b.At(f.To)) > 0; f.To++ {
			if place, ok := placeOf(strings.TrimPrefix(unindent(b.At(f.To)), "at ")); ok && f.File == "" && b.own(place.File) {
				f.Place = place
			}
		}
	}
	return c[0], true
}

// cargoTestSection reads "---- tests::even stdout ----" and what the test printed.
func cargoTestSection(b *Block) int {
	c, ok := match(b.At(0), "---- %s stdout ----")
	if !ok {
		return 0
	}
	stop := b.until(1, func(text string) bool {
		return strings.HasSuffix(text, " stdout ----") || text == "failures:" || strings.HasPrefix(text, "test result:")
	})
	f := Fault{Kind: TestFailure, Tool: cargoTest, Test: c[0], TestKey: c[0], Type: "TestFailure"}
	doc, isDoc := match(c[0], "%s - %s(line %d)")
	if isDoc {
		f.Test = doc[0] + " - " + trim(doc[1])
	}
	if i, ok := b.seek(1, stop, starting("error")); ok && isDoc {
		b.emit(Fault{Kind: Wrapper, Tool: cargoTest, TestKey: c[0]})
		return i // it did not compile
	}
	if i, ok := b.seek(1, stop, containing(" panicked at ")); ok {
		readPanic(b, &f, i)
	} else if i, ok := b.seek(1, stop, starting("Error: ", "note: test did not panic")); ok {
		f.Message, _ = cutAny(b.At(i), "Error: ", "note: ")
		if message, where, ok := strings.Cut(f.Message, " as expected at "); ok {
			f.Place, _ = placeOf(where)
			f.Message = message + " as expected"
		}
		f.Root, f.More = i, b.until(i, blank)-i-1
	} else {
		return 1
	}
	if isDoc && (f.File == "" || strings.Contains(f.File, "rustdoctest")) {
		f.Place = Place{File: doc[0], Line: number(doc[2])}
	}
	f.To = stop
	return b.emit(f)
}

// cargoTestRecap reads "test tests::even ... FAILED", and the list of names at the end.
func cargoTestRecap(b *Block) int {
	recap := func(test string, line int) int {
		return b.emit(Fault{Kind: Recap, Tool: cargoTest, Test: test, From: line, Root: line, Echo: line > 0, Type: "TestFailure", Message: "test " + test + " failed"})
	}
	if c, ok := match(b.At(0), "test %s ... FAILED"); ok {
		return recap(strings.TrimSuffix(c[0], " - should panic"), 0)
	}
	if b.At(0) != "failures:" {
		return 0
	}
	stop := b.skip(1, func(text string) bool { return indent(text) == 4 })
	for i := 1; i < stop && strings.HasPrefix(b.At(stop+1), "test result:"); i++ {
		recap(trim(b.At(i)), i)
	}
	return stop
}
