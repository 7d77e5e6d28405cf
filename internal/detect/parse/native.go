package parse

import "strings"

var (
	linker     = native.with("ld", BuildFailure)
	cmake      = native.with("cmake", BuildFailure)
	makeTool   = Generic.with("make", BuildFailure)
	ctest      = native.with("ctest", TestFailed)
	googleTest = native.with("googletest", TestFailed)
	catch2     = native.with("catch2", TestFailed)
)

// linkerError reads GNU ld, lld and Apple's linker. A symbol is one fault, however often it is used.
func linkerError(b *Block) int {
	text := b.At(0)
	f := Fault{Kind: Crash, Tool: linker, Type: "LinkError"}
	if strings.HasPrefix(text, "Undefined symbols for") {
		stop := b.indented(1, 0)
		for i := 1; i < stop; i++ {
			if c, ok := match(b.At(i), `%_"%s", referenced from:`); ok {
				f.Message, f.Root, f.To = "undefined symbol: "+c[0], i, stop
				b.emit(f)
			}
		}
		return stop
	}
	c, ok := matchAny(text, "%s: undefined reference to %*", "%s: multiple definition of %*", "%s: cannot find -l%*", "%s: error: undefined symbol: %*", "%s: 对%*未定义的引用")
	if !ok || strings.Contains(text, "more undefined references") {
		return 0
	}
	f.Message = strings.TrimPrefix(text[len(c[0])+2:], "error: ")
	f.Message, _, _ = strings.Cut(f.Message, "; ") // the rest says where else it is defined
	where := c[0]
	if _, after, ok := strings.CutLast(where, ": "); ok {
		where = after
	}
	if c, ok := match(b.At(1), "%_>>> referenced by %w%*"); ok {
		where, f.To = c[0], b.skip(1, starting(">>>"))
	}
	where, _, _ = strings.Cut(where, ":(")
	if place, ok := placeOrFile(where); ok && languageOf(place.File) != nil {
		f.Place = place
	}
	if strings.HasSuffix(b.At(-1), "':") {
		f.From = -1
	}
	return b.emit(f)
}

// cmakeError reads "CMake Error at CMakeLists.txt:5 (add_executable):" and the indented message under it.
func cmakeError(b *Block) int {
	f := Fault{Kind: Crash, Tool: cmake, Type: "CMakeError", To: b.indented(1, 0)}
	c, ok := matchAny(b.At(0), "CMake Error at %s (%*):", "CMake Error at %s:", "CMake Error in %s:")
	if !ok {
		message, ok := strings.CutPrefix(b.At(0), "CMake Error: ")
		if f.Kind, f.Message = Summary, message; !ok {
			return 0
		}
		return b.emit(f)
	}
	f.Place, _ = placeOrFile(c[0])
	paragraph := min(b.until(1, blank), f.To)
	f.Message = strings.Join(strings.Fields(strings.Join(b.Lines(1, paragraph), " ")), " ")
	f.Root = paragraph - 1
	f.More = f.To - paragraph
	if strings.HasPrefix(f.Message, "No SOURCES given") {
		f.Kind = Summary // follows from a missing file
	}
	if stack := b.skip(f.To, blank); strings.HasPrefix(b.At(stack), "Call Stack") {
		for f.To = stack + 1; indent(b.At(f.To)) > 0; f.To++ {
			where, _, _ := strings.Cut(trim(b.At(f.To)), " (")
			if place, ok := placeOf(where); ok && (!b.own(f.File) || strings.Contains(f.File, "/Modules/")) {
				f.Place = place
			}
		}
	}
	return b.emit(f)
}

// ctestSummary reads CTest's list of failed tests, which is all it prints by default.
func ctestSummary(b *Block) int {
	if b.At(0) != "The following tests FAILED:" {
		return 0
	}
	stop := b.indented(1, 0)
	for i := 1; i < stop; i++ {
		if c, ok := match(b.At(i), "%_%d - %s (%s)%*"); ok {
			b.emit(Fault{Kind: Summary, Tool: ctest, Test: c[1], Root: i, To: stop, Type: "TestFailure", Message: c[1] + " (" + c[2] + ")"})
		}
	}
	return stop
}

// makeError reads "Makefile:3: *** missing separator.  Stop." and "make: *** [all] Error 1".
func makeError(b *Block) int {
	c, ok := match(b.At(0), "%w: *** %s")
	where, message, _ := strings.Cut(b.At(0), ": *** ")
	place, placed := placeOf(where)
	if placed = placed && !strings.HasSuffix(where, "]"); !placed && (!ok || !strings.Contains(c[0], "make")) {
		return 0
	}
	f := Fault{Kind: Crash, Tool: makeTool, Type: "MakeError", Message: strings.TrimSuffix(message, "  Stop.")}
	switch {
	case placed:
		f.Place = place
	case strings.HasPrefix(message, "Waiting for") || strings.HasPrefix(message, "Deleting") || endsWithAny(message, "Interrupt", "Terminated"):
		return 1
	case strings.HasPrefix(message, "[") && matches(message, "%*] %w %d"):
		f.Kind = Wrapper
	case strings.HasPrefix(message, "["):
		f.Kind = Summary // the recipe died of a signal
	}
	return b.emit(f)
}

// sanitizerReport reads the reports of ASan, LSan, TSan and UBSan.
func sanitizerReport(b *Block) int {
	f := Fault{Kind: Crash, Tool: native}
	if where, message, ok := strings.Cut(b.At(0), ": runtime error: "); ok {
		if f.Place, ok = placeOf(where); !ok {
			return 0
		}
		f.Cause = Cause{Type: "UndefinedBehaviorSanitizer", Message: message}
		return b.emit(f)
	}
	if strings.HasPrefix(b.At(0), "SUMMARY: ") {
		return 1
	}
	c, ok := matchAny(b.At(0), "==%*==%_ERROR: %w: %s", "==%*==%_WARNING: %w: %s", "WARNING: %w: %s")
	if !ok || !strings.HasSuffix(c[0], "Sanitizer") {
		return 0
	}
	f.Type, f.Message = c[0], c[1]
	f.Message, _, _ = strings.Cut(f.Message, " at pc ")
	f.Message, _, _ = strings.Cut(f.Message, " (p")
	if last, ok := b.seek(1, 400, starting("SUMMARY: ")); ok {
		f.To = last + 1
	} else {
		f.To = b.indented(2, 0)
	}
	f.More = min(1, f.To-1)
	for i := 1; i < f.To && f.File == ""; i++ {
		c, ok := matchAny(b.At(i), "%_#%d 0x%* in %s", "%_#%d %s")
		frame, _ := cutTrailer(c[1], " (", ")")
		symbol, where, _ := strings.CutLast(frame, " ")
		if place, placed := placeOf(where); ok && placed && b.own(place.File) && !startsWithAny(symbol, "__", "std::") {
			f.Place, f.Symbol = place, symbol
		}
	}
	return b.emit(f)
}

// valgrindError reads "==41== Invalid write of size 4" from the first of the frames under it.
func valgrindError(b *Block) int {
	isFrame := matching("==%d==    %w 0x%*")
	c, ok := match(b.At(-1), "==%d== %s")
	if !ok || !isFrame(b.At(0)) {
		return 0
	}
	f := Fault{Kind: Crash, Tool: native, From: -1, Root: -1, Type: "Memcheck", Message: c[1]}
	f.Message, _, _ = strings.Cut(f.Message, " in loss record ")
	f.To = b.skip(0, starting("=="+c[0]+"==  "))
	if containsAny(f.Message, "still reachable", "possibly lost", "indirectly lost") {
		return f.To
	} else if indent(f.Message) > 0 {
		f.Kind = Summary // the signal that follows a bad access
	}
	for i := 0; isFrame(b.At(i)) && f.File == ""; i++ {
		_, where := cutTrailer(b.At(i), " (", ")")
		if place, ok := placeOf(where); ok && !strings.HasPrefix(where, "vg_") {
			f.Place = place
		}
	}
	return b.emit(f)
}

// nativeAbort reads a failed assert, and an exception that ended a C++ program.
func nativeAbort(b *Block) int {
	text := b.At(0)
	f := Fault{Kind: Crash, Tool: native}
	if c, ok := match(text, "%s:%d: %s: Assertion %s failed."); ok {
		_, file, named := strings.Cut(c[0], ": ")
		if !named {
			file = c[0]
		}
		f.Cause = Cause{Type: "AssertionFailure", Message: "Assertion " + c[3] + " failed."}
		if b.own(file) {
			f.Place = Place{File: file, Line: number(c[1]), Symbol: c[2]}
		}
	} else if c, ok := match(text, "Assertion failed: %s, function %s, file %s, line %d."); ok {
		f.Cause, f.Place = Cause{Type: "AssertionFailure", Message: "Assertion failed: " + c[0]}, Place{File: c[2], Line: number(c[3]), Symbol: c[1]}
	} else if c, ok := match(text, "terminate called after throwing an instance of '%s'"); ok {
		f.Cause = Cause{Type: c[0], Message: text}
		if what, ok := match(b.At(1), "%_what():%_%s"); ok {
			f.Message, f.Root = what[0], 1
		}
	} else if c, ok := match(text, "libc++abi: terminating %*uncaught exception of type %s"); ok {
		f.Cause, _ = causeOf(c[0])
	} else if strings.HasPrefix(text, "terminate called ") {
		f.Cause = Cause{Type: "Abort", Message: text}
	}
	if f.Type == "" {
		return 0
	}
	return b.emit(f)
}

// googleTestFailure reads "cart_test.cc:5: Failure" and the explanation under it.
func googleTestFailure(b *Block) int {
	place, ok := placeOf(strings.TrimSuffix(b.At(0), ": Failure"))
	if !ok && b.At(0) != "unknown file: Failure" { // an exception has no place
		return 0
	}
	f := Fault{Kind: TestFailure, Tool: googleTest, Place: place, Root: 1, Type: "AssertionFailure", Message: trim(b.At(1))}
	stop, _ := b.seek(2, 40, func(text string) bool {
		return blank(text) || strings.HasPrefix(text, "[ ") || strings.HasSuffix(text, ": Failure")
	})
	f.More = stop - 2
	if i, ok := b.seekBack(0, 200, starting("[ RUN ")); ok {
		_, f.Test, _ = strings.Cut(b.At(i), "] ")
	}
	return b.emit(f)
}

// catch2Failure reads "till.cpp:3: FAILED:" and the assertion under it. The test's name is between the two rules above.
func catch2Failure(b *Block) int {
	where, failed := strings.CutSuffix(b.At(0), ": FAILED:")
	place, ok := placeOf(where)
	if !failed || !ok || blank(b.At(1)) || b.At(1) == end {
		return 0
	}
	f := Fault{Kind: TestFailure, Tool: catch2, Place: place, Root: 1, Type: "AssertionFailure"}
	stop := b.upTo(2, 40, blank)
	if indent(b.At(1)) == 0 && stop > 2 { // "due to unexpected exception with message:"
		f.Root = 2
	}
	f.Message, f.More = trim(b.At(f.Root)), stop-f.Root-1
	isRule := starting("--------")
	if lower, ok := b.seekBack(0, 200, isRule); ok {
		if upper, ok := b.seekBack(lower, 10, isRule); ok {
			f.Test = trim(b.At(upper + 1))
		}
	}
	return b.emit(f)
}
