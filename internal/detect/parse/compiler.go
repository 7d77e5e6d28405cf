package parse

import "strings"

var (
	typescript = &Tool{Parser: "typescript", Language: "typescript", Runtime: "node", Toolchain: "typescript", Family: "node", Category: "TYPESCRIPT_COMPILE"}
	mypy       = python.with("mypy", "PYTHON_TYPE_CHECK")
	pyright    = python.with("pyright", "PYTHON_TYPE_CHECK")
	javac      = &Tool{Parser: "javac", Language: "java", Runtime: "jvm", Toolchain: "java", Family: "jvm", Category: BuildFailure}
	cc         = native.with("cc", BuildFailure)
	msbuild    = dotnet.with("msbuild", BuildFailure)

	otherCompiler = Generic.with("compiler", BuildFailure)
)

// compileError is the type of a diagnostic that has no code.
const compileError = "CompileError"

// severities are the ways in which compilers join a place to an error.
var severities = []string{": error", " - error", ": fatal error", ": ERROR", ": 错误", "：错误", ": 致命错误", "：致命错误"}

// cutSeverity splits a line around the first of the severities.
func cutSeverity(text string) (where, rest string, ok bool) {
	for i := range len(text) {
		if severityStarts[text[i]] && i+2 < len(text) && (text[i] != ' ' || text[i+1] == '-') {
			if rest, ok := cutAny(text[i:], severities...); ok {
				return text[:i], rest, true
			}
		}
	}
	return "", "", false
}

var severityStarts = setOf(": \xef")

func hasSeverity(text string) bool {
	_, _, ok := cutSeverity(text)
	return ok
}

// compilerError reads the line that most compilers share:
//
//	src/cart.ts(4,9): error TS2322: Type 'number' is not assignable to type 'string'.
//	src/ring.c:5:6: error: 'struct ring' has no member named 'tail'
func compilerError(b *Block) int {
	text := unindent(b.At(0))
	where, rest := "", strings.TrimPrefix(text, "error")
	if !strings.HasPrefix(rest, " TS") {
		where, rest, _ = cutSeverity(text)
	}
	c, coded := matchAny(rest, " %w: %s", "[%w]: %s")
	if message, ok := cutAny(rest, ": ", " : ", "："); ok {
		c[1] = message
	} else if !coded || !isErrorCode(c[0]) {
		return 0
	}
	f := Fault{Kind: Diagnostic, Cause: Cause{compileError, c[0], trim(c[1])}}
	if _, after, ok := strings.Cut(where, ">"); ok && isDigit(where[0]) {
		where = after // MSBuild's node number
	}
	var placed bool
	if f.Place, placed = placeOf(where); strings.HasSuffix(f.File, ".go") {
		return 0 // a test or a program logged it, as Go's compiler never says "error"
	} else if !placed {
		// Only a code, MSBuild's spacing or mypy's next line makes "tool: error: message" more than a guess.
		spaced := strings.HasPrefix(rest, " : ") && strings.HasSuffix(where, " ")
		if f.Code == "" && !spaced && (languageOf(where) != languages["py"] || !startsWithAny(b.At(1), where+": note: ", "Found ")) || strings.Contains(trim(where), ": ") {
			return 0
		}
		if where = trim(where); languageOf(where) != nil {
			f.File = where
		}
	}
	if f.Code == "LNK1120" || f.Code != "" && startsWithAny(c[1], "  ", "- ") { // a count, or more of the line above
		return b.signal(Wrapper, msbuild)
	}
	f.To = b.skip(1, continuesDiagnostic)
	refineDiagnostic(b, &f)
	if f.Code != "" {
		f.Type = f.Code
	}
	return b.emit(f)
}

// isErrorCode knows TS2322, CS0246, C2065, LNK2019 and E0308.
func isErrorCode(code string) bool {
	name := strings.TrimRight(code, digits)
	return name != "" && len(name) < len(code) && name == strings.ToUpper(name) && alphanumeric.spells(name)
}

// continuesDiagnostic knows quoted source, elaborations and notes.
func continuesDiagnostic(text string) bool {
	if indent(text) == 0 {
		return containsAny(text, ": note:", ": 附注：")
	}
	return filled(text) && (isCodeFrame(text) || !hasSeverity(text) && !strings.Contains(text, "warning"))
}

// refineDiagnostic adds what is particular to each compiler.
func refineDiagnostic(b *Block, f *Fault) {
	switch l := languageOf(f.File); {
	case strings.HasPrefix(f.Code, "TS"):
		f.Tool = typescript
	case strings.Contains(b.At(0), ": ERROR: ") && l != nil && l.compiler == typescript:
		f.Tool = esbuild
	case f.Code != "" && (l == nil || l.compiler != cc && l.compiler != rustc):
		f.Tool = msbuild
	case l != nil:
		f.Tool = l.compiler
	case !b.own(f.File):
		f.Tool = cc // C++ headers have no extension
	default:
		f.Tool = otherCompiler
	}
	if _, project := cutTrailer(f.Message, " [", "]"); strings.Contains(project, "proj") && (f.Code != "" || f.Line == 0) {
		f.Message = f.Message[:len(f.Message)-len(project)-len(" []")]
	}
	switch f.Tool {
	case typescript:
		if f.More = f.To - 1; f.More == 0 && blank(b.At(1)) && digitsLength(b.At(2)) > 0 {
			f.To = b.until(2, blank) // --pretty quotes the source
		}
	case mypy:
		refinePythonCheck(b, f)
	case javac, kotlinc:
		if isCaret(b.At(2)) {
			f.To = b.skip(3, continuesDiagnostic)
		}
		f.Subject = javaSymbol(b, f.To)
	case cc:
		refineC(b, f)
	case esbuild:
		if strings.Contains(b.At(0), ": ERROR: ") && b.wasPrinted("[ERROR] "+f.Message) {
			f.Kind = Summary // its exception repeats what it has logged
		}
	}
}

func refinePythonCheck(b *Block, f *Fault) {
	if strings.Contains(b.At(0), " - error") {
		f.Tool, f.More = pyright, b.skip(1, func(text string) bool {
			return indent(text) > indent(b.At(0)) || strings.HasPrefix(unindent(text), "\u00a0")
		})-1
		f.Message, _ = cutTrailer(f.Message, " (report", ")")
		if _, rule := cutTrailer(b.At(f.More), " (report", ")"); rule != "" {
			f.Code = "report" + rule
		}
		return
	}
	// --pretty wraps the message, and then quotes the source.
	if last, wrapped := b.seek(0, 5, func(text string) bool {
		return strings.HasSuffix(text, "]") && containsAny(text, "  [") || strings.HasPrefix(text, "[")
	}); wrapped && last > 0 {
		if _, other := b.seek(1, last+1, containing(": error", ": note", "    ")); !other {
			f.Message = strings.Join(append([]string{f.Message}, b.Lines(1, last+1)...), " ")
			f.To = b.skip(last+1, continuesDiagnostic)
		}
	}
	if message, code := cutTrailer(f.Message, " [", "]"); code != "" && dashed.spells(code) {
		f.Message, f.Code = message, code
	}
}

func refineC(b *Block, f *Fault) {
	if message, flag := cutTrailer(f.Message, " [-", "]"); flag != "" {
		f.Message = message
		f.Code = "-W" + strings.TrimPrefix(flag[strings.LastIndexAny(flag, "=,")+1:], "-W")
		if !strings.HasPrefix(flag, "W") {
			f.Code = "-" + flag
		}
	}
	if isCaret(b.At(2)) { // older clang quotes source without a margin
		f.To = max(f.To, 3)
	}
	if c, ok := matchAny(b.At(-1), "%*: In function %s:", "%*: In member function %s:"); ok && b.fresh(-1) {
		f.From, f.Symbol = -1, strings.Trim(c[0], "‘’'")
	}
	if b.own(f.File) {
		return
	}
	// The error is in a library's template: gcc names the user's line before it, and clang after.
	ownLine := func(text string) bool {
		where, _, _ := strings.Cut(text, ": ")
		place, ok := placeOf(where)
		if ok = ok && b.own(place.File) && containsAny(text, "required from", "requested here", "required here"); ok {
			f.Place = place
		}
		return ok
	}
	if i, ok := b.seekBack(0, 40, func(text string) bool { return hasSeverity(text) || ownLine(text) }); ok && b.own(f.File) {
		f.From = i
	} else if i, ok := b.seek(1, 80, func(text string) bool { return hasSeverity(text) || ownLine(text) }); ok && b.own(f.File) {
		f.To = max(f.To, i+1)
	} else {
		f.Kind = Summary // one more consequence of an error that has been placed
	}
}

var (
	rustc = rust.with("rustc", BuildFailure)
	ruff  = python.with("ruff", Lint)
)

// arrowDiagnostic reads rustc's layout, which cargo, Ruff and ty share:
//
//	error[E0308]: mismatched types
//	 --> src/main.rs:4:22
func arrowDiagnostic(b *Block) int {
	f := Fault{Kind: Diagnostic, Tool: rustc}
	where, pointed := strings.CutPrefix(unindent(b.At(0)), "--> ")
	if pointed {
		f.Root, _ = b.seekBack(0, 4, func(text string) bool { return indent(text) == 0 })
		if f.Place, pointed = placeOrFile(where); !pointed || f.Root == 0 || !b.fresh(f.Root) {
			return 0
		}
	} else if _, soon := b.seek(1, 4, starting("--> ")); soon {
		return 0
	}
	head := b.At(f.Root)
	if c, ok := match(head, "error[%w]: %s"); ok {
		f.Cause = Cause{c[0], c[0], strings.TrimPrefix(c[1], "[*] ")}
	} else if message, ok := strings.CutPrefix(head, "error: "); ok {
		f.Cause = Cause{Type: compileError, Message: message}
	} else if f.Cause, ok = ruffProblem(head); !ok || languageOf(f.File) != languages["py"] {
		return 0
	}
	if languageOf(f.File) == languages["py"] {
		f.Tool = ruff
	} else if l := languageOf(f.File); l != nil && l.compiler.Family == denoLint.Family {
		f.Tool = denoLint
	}
	f.From, f.To = f.Root, b.until(1, func(text string) bool { return text == "" || startsWithAny(text, "error", "warning") })
	if f.Tool == rustc {
		explainRustError(b, &f)
	}
	return b.emit(f)
}

func explainRustError(b *Block, f *Fault) {
	for i := 1; i < f.To; i++ {
		text := unindent(b.At(i))
		if where, ok := cutAny(text, "::: ", "--> "); ok && !b.own(f.File) {
			f.Place, _ = placeOf(where)
		}
		if c, ok := matchAny(text, "= %*`#[deny(%w)]`%*", "= %*to override `-D warnings` add `#[allow(%w)]`%*"); ok && f.Code == "" && c[0] != "warnings" {
			f.Type, f.Code = c[0], c[0]
		}
	}
}

// ruffProblem reads "F401 [*] `os` imported but unused", as Ruff, flake8 and pylint print it.
func ruffProblem(text string) (Cause, bool) {
	code, message, _ := strings.Cut(text, " ")
	bare := strings.TrimSuffix(code, ":")
	if !isErrorCode(bare) && bare != "SyntaxError" && code != "unformatted:" && (bare == code || !strings.Contains(bare, "-")) {
		return Cause{}, false
	}
	return Cause{bare, bare, strings.TrimPrefix(message, "[*] ")}, true
}

// pythonLint reads "app/views.py:1:8: F401 [*] `os` imported but unused".
func pythonLint(b *Block) int {
	text := b.At(0)
	if c, ok := match(text, "::error %*::%s"); ok { // for GitHub Actions
		text, _, _ = strings.Cut(c[0], "%0A")
	}
	where, problem, _ := strings.Cut(text, ": ")
	place, placed := placeOf(where)
	if !placed || strings.Count(where, ":") < 2 {
		return 0
	}
	cause, ok := ruffProblem(problem)
	if pylint := ok && isErrorCode(cause.Code) && strings.HasPrefix(problem, cause.Code+":"); !ok || pylint && !startsWithAny(cause.Code, "E", "F") {
		return 0
	}
	return b.emit(Fault{Kind: Diagnostic, Tool: ruff, Cause: cause, Place: place})
}
