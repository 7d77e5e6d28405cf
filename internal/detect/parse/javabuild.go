package parse

import "strings"

var (
	kotlinc = &Tool{Parser: "kotlinc", Language: "kotlin", Runtime: "jvm", Toolchain: "kotlin", Family: "jvm", Category: BuildFailure}
	maven   = java.with("maven", BuildFailure)
	gradle  = java.with("gradle", BuildFailure)
	spring  = &Tool{Parser: "spring", Language: "java", Runtime: "jvm", Framework: "spring-boot", Family: "jvm", Category: Startup}
)

func withoutLevel(text string) string {
	text, _ = cutAny(text, "[ERROR]", "[FATAL]")
	return trim(text)
}

// javaSymbol returns the "variable repository" that javac says it cannot find.
func javaSymbol(b *Block, stop int) string {
	for i := 1; i < stop; i++ {
		if symbol, ok := cutAny(withoutLevel(b.At(i)), "symbol:", "符号:", "symbol  :"); ok {
			return trim(symbol)
		}
	}
	return ""
}

// mavenAdvice ends every failed build.
var mavenAdvice = []string{"To see the full stack trace", "Re-run Maven using", "For more information about", "[Help ", "After correcting the problems", "mvn <"}

// mavenError reads Maven's "[ERROR]" lines: compilers' errors, faults in a POM, and the goal that failed.
func mavenError(b *Block) int {
	if !startsWithAny(b.At(0), "[ERROR]", "[FATAL] ") {
		return 0
	}
	text := withoutLevel(withoutLevel(b.At(0)))
	if c, ok := matchAny(text, "%s:[%d,%d] %s", "%s:[%d]%s %s"); ok && isPath(c[0]) {
		message, _ := cutAny(c[3], "error: ", "错误: ")
		f := Fault{Kind: Diagnostic, Tool: javac, Type: compileError, Message: message, File: c[0], Line: number(c[1]), Column: number(c[2])}
		f.To = b.skip(1, func(text string) bool { return startsWithAny(text, "  ", "[ERROR]  ") && filled(withoutLevel(text)) })
		f.Subject = javaSymbol(b, f.To)
		return b.emit(f)
	}
	if startsWithAny(text, mavenAdvice...) || text == "" && startsWithAny(withoutLevel(b.At(1)), mavenAdvice...) {
		return b.signal(Wrapper, maven)
	}
	f := Fault{Kind: Summary, Tool: maven, Type: "MavenError"}
	if c, ok := match(text, "%s @ %*line %d, column %d%*"); ok {
		f.Kind, f.Message, f.Place = Crash, c[0], Place{File: "pom.xml", Line: number(c[1]), Column: number(c[2])}
		f.Echo = strings.HasPrefix(b.At(0), "[ERROR]  ")
		return b.emit(f)
	}
	if !strings.HasPrefix(text, "Failed to execute goal") && !strings.Contains(text, "-> [Help 1]") || strings.HasPrefix(text, "-> ") {
		return 0
	}
	b.echoes(b.skip(1, func(text string) bool { return startsWithAny(text, "[ERROR]", "  ") }))
	if _, reason, ok := strings.Cut(text, " on project "); ok {
		_, text, _ = strings.Cut(reason, ": ")
	}
	f.Message, _, _ = strings.Cut(text, " -> [Help")
	b.emit(f)
	return 1
}

// surefireRecap reads the list of failed tests at the end of Maven's test run.
func surefireRecap(b *Block) int {
	if title := b.At(0); title != "[ERROR] Failures:" && title != "[ERROR] Errors:" && title != "Failed tests:" && title != "Tests in error:" {
		return 0
	}
	stop := b.upTo(1, 2000, func(text string) bool {
		return startsWithAny(text, "[INFO]", "[WARN") || startsWithAny(withoutLevel(text), "Tests run:", "Errors:", "Failures:", "Failed tests:", "Tests in error:")
	})
	for i := 1; i < stop; i++ {
		entry, ok := cutAny(b.At(i), "[ERROR]   ", "  ")
		path, message, _ := strings.Cut(entry, " ")
		test, _, _ := strings.Cut(path, ":")
		class, _, named := strings.Cut(test, ".")
		if !ok || !named || !recappedClass.spells(class) {
			continue
		}
		f := Fault{Kind: Recap, Tool: junit, Test: test, TestKey: javaMethod(test), From: i, Root: i, Type: "AssertionError", Message: message}
		if c, ok := matchAny(message, "» %w %s", "? %w %s", "» %w"); ok {
			f.Type, f.Message = c[0], c[1]
		}
		_, line, _ := strings.CutLast(path, ":")
		f.Place = Place{File: class + ".java", Line: number(line)}
		b.emit(f)
	}
	if len(b.reader.found) == 0 {
		return 0 // other runners have such a title too
	}
	return stop
}

// kotlinError reads "e: file:///app/Main.kt:3:5 Unresolved reference", and the older "e: Main.kt: (3, 5): …".
func kotlinError(b *Block) int {
	text, ok := cutAny(b.At(0), "e: ", "[ERROR] ")
	c, placed := matchAny(text, "%s: (%d, %d): %s", "%s: (%d, %d) %s", "%s:%d:%d: %s", "%s:%d:%d %s")
	if !ok || !placed {
		return 0
	}
	return b.emit(Fault{Kind: Diagnostic, Tool: kotlinc, Type: compileError, Message: c[3], File: fileOf(c[0]), Line: number(c[1]), Column: number(c[2])})
}

// gradleFailure reads "* What went wrong:", whose most indented ">" line is the root cause.
func gradleFailure(b *Block) int {
	if b.At(0) != "* What went wrong:" {
		return 0
	}
	stop := b.upTo(1, 200, starting("* Try:", "BUILD FAILED", "* What went wrong:"))
	t := trace{Kind: Crash, Tool: gradle, To: stop}
	for i := 1; i < max(stop, 2); i++ {
		message, nested := strings.CutPrefix(unindent(b.At(i)), "> ")
		if i > 1 && !nested {
			continue
		}
		if t.Chain != nil && indent(b.At(i)) <= indent(b.At(t.Root)) {
			break // a sibling of the first cause
		}
		t.link(errorOf(message, "GradleError"), i)
	}
	if strings.HasSuffix(t.Message, ":") {
		t.More = 1
	}
	if c, ok := match(b.At(-2), "%* '%s' line: %d"); ok {
		t.From, t.Place = -3, Place{File: c[0], Line: number(c[1])}
	}
	if containsAny(t.Message, "Compilation failed", "Compilation error", "failing tests", "finished with non-zero exit value", "A failure occurred while", "(no error message)", "ee the report", "for details") ||
		strings.HasPrefix(t.Message, "Execution failed for task") {
		t.Kind = Summary
		b.echoes(stop)
		b.emit(t.Fault)
		return t.Root + 1
	}
	return b.emit(t.Fault)
}

// gradleTestFailure reads "CartTest > adds() FAILED" and the short or full trace under it.
func gradleTestFailure(b *Block) int {
	test, ok := strings.CutSuffix(b.At(0), " FAILED")
	if !ok || !strings.Contains(test, " > ") || strings.HasPrefix(test, "> ") || indent(b.At(1)) == 0 {
		return 0
	}
	f := Fault{Kind: TestFailure, Tool: junit, Test: test}
	if !matches(b.At(1), "%_%w at %w:%d") {
		cause, ok := javaCause(trim(b.At(1)))
		if !ok {
			cause = Cause{Type: "AssertionError", Message: trim(b.At(1))}
		}
		return readJavaTrace(b, f, cause, 1)
	}
	t := trace{Fault: f}
	for t.To = 1; indent(b.At(t.To)) > 0; t.To++ {
		if c, ok := match(strings.TrimPrefix(trim(b.At(t.To)), "Caused by: "), "%w at %w:%d"); ok {
			t.link(Cause{Type: c[0], Message: test + " FAILED"}, t.To)
			if t.File == "" || strings.HasPrefix(test, strings.TrimSuffix(c[1], ".java")) {
				t.frame(Place{File: c[1], Line: number(c[2])})
			}
		}
	}
	return b.emit(t.Fault)
}

// springReport reads Spring Boot's analysis of a failed start, and the exceptions that Spring MVC turns into responses.
func springReport(b *Block) int {
	if c, ok := match(b.At(0), "%*Resolved [%s]"); ok && strings.HasPrefix(c[0], "org.springframework.") {
		cause, ok := javaCause(c[0])
		if !ok {
			return 0
		}
		return b.emit(Fault{Kind: Logged, Tool: java, Cause: cause})
	}
	description, ok := b.seek(1, 6, starting("Description:"))
	if !ok || trim(b.At(0)) != "APPLICATION FAILED TO START" {
		return 0
	}
	f := Fault{Kind: Crash, Tool: spring, From: -1, Root: b.skip(description+1, blank)}
	f.Cause = Cause{Type: "ApplicationStartupFailure", Message: trim(b.At(f.Root))}
	action, advised := b.seek(f.Root, f.Root+80, starting("Action:"))
	if advised {
		f.To = min(b.until(b.skip(action+1, blank), blank), action+12)
	} else {
		action = b.upTo(f.Root+1, 12, isLogLine)
	}
	f.More = action - f.Root - 1
	if i, ok := b.seek(f.Root, action, starting("Reason: ")); ok {
		f.Type = errorOf(strings.TrimPrefix(trim(b.At(i)), "Reason: "), f.Type).Type
	}
	// A message that ends with a colon is the same for every property or cycle that it introduces.
	if strings.HasSuffix(f.Message, ":") {
		if i, ok := b.seek(f.Root+1, action, func(text string) bool { return strings.ContainsAny(text, letters) }); ok {
			f.Subject, _, _ = strings.Cut(strings.TrimLeft(b.At(i), "| "), " defined in")
		}
		if caller, ok := javaFrame("at " + f.Subject); ok && isOwnClass(caller) {
			f.Place = caller
		}
	}
	return b.emit(f)
}

var recappedClass = nameOf("_$>")
