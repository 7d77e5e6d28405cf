package parse

import (
	"cmp"
	"encoding/json/v2"
	"strings"
)

var (
	eslint  = node.with("eslint", Lint)
	rustfmt = rust.with("rustfmt", Lint)
	// otherLinter has borrowed ESLint's format, as Stylelint and yamllint have.
	otherLinter = &Tool{Parser: "lint", Language: Generic.Language, Category: Lint}
)

func lintFault(file string, line, column int, message, rule string) Fault {
	return Fault{Kind: Diagnostic, Tool: eslint, Cause: Cause{cmp.Or(rule, "LintError"), rule, message}, File: file, Line: line, Column: column}
}

// eslintProblems reads a file's list in the default format, and in that of "next lint":
//
//	/app/src/form.js
//	  2:29  error  'toast' is not defined  no-undef
func eslintProblems(b *Block) int {
	isProblem := matching("%_%d:%d  %*")
	if !isProblem(b.At(0)) {
		return 0
	}
	header, _ := b.seekBack(0, 5000, func(text string) bool { return !isProblem(text) })
	file := trim(b.At(header))
	if !isPath(file) || !strings.Contains(file, ".") {
		file = ""
	}
	stop := b.skip(0, isProblem)
	for i := range stop {
		c, ok := matchAny(b.At(i), "%_%d:%d%_error %_%s", "%_%d:%d%_Error: %s", "%_%d:%d%_✖ %_%s")
		if !ok {
			continue
		}
		message, rule, ruled := strings.CutLast(trim(c[2]), "  ")
		if !ruled || strings.Contains(rule, " ") {
			message, rule = trim(c[2]), ""
		}
		f := lintFault(file, number(c[0]), number(c[1]), trim(message), strings.Trim(rule, "()"))
		if endsWithAny(file, ".css", ".scss", ".less", ".yml", ".yaml") {
			f.Tool = otherLinter
		}
		f.From, f.Root = i, i
		if i-header < 8 {
			f.From = header
		}
		b.emit(f)
	}
	return stop
}

// eslintCrash reads why ESLint could not start, which follows its version.
func eslintCrash(b *Block) int {
	if !strings.HasPrefix(b.At(0), "Oops! ") || !strings.HasPrefix(b.At(2), "ESLint: ") || b.At(4) == end {
		return 0
	}
	b.emit(Fault{Kind: Summary, Tool: eslint, Cause: errorOf(b.At(4), "ESLintError"), Root: 4})
	return 4 // a stack may follow
}

// eslintLine reads the unix, compact and JSON formats.
func eslintLine(b *Block) int {
	text := b.At(0)
	if c, ok := matchAny(text, "%s:%d:%d: %s [Error/%s]", "%s:%d:%d: %s [Error]"); ok && isPath(c[0]) {
		return b.emit(lintFault(c[0], number(c[1]), number(c[2]), c[3], c[4]))
	}
	if c, ok := match(text, "%s: line %d, col %d, Error - %s"); ok && isPath(c[0]) {
		message, rule := cutTrailer(c[3], " (", ")")
		return b.emit(lintFault(c[0], number(c[1]), number(c[2]), message, rule))
	}
	var files []struct {
		Path     string `json:"filePath"`
		Messages []struct {
			Rule     string `json:"ruleId"`
			Severity int    `json:"severity"`
			Message  string `json:"message"`
			Line     int    `json:"line"`
			Column   int    `json:"column"`
		} `json:"messages"`
	}
	if !strings.HasPrefix(text, `[{"filePath":`) || json.Unmarshal([]byte(text), &files) != nil {
		return 0
	}
	for _, file := range files {
		for _, m := range file.Messages {
			if m.Severity == 2 {
				b.inner([]string{m.Message}).emit(lintFault(file.Path, m.Line, m.Column, m.Message, m.Rule))
			}
		}
	}
	return 1
}

var biome = node.with("biome", Lint)

// biomeProblem reads "cart.js:2:3 lint/suspicious/noDebugger ━━━" and the "× message" under it.
func biomeProblem(b *Block) int {
	c, ok := match(b.At(0), "%w %w %*━━%*")
	place, placed := placeOrFile(c[0])
	message, isError := cutAny(trim(b.At(2)), "× ", "✖ ")
	if !ok || !placed || !isError {
		return 0
	}
	return b.emit(Fault{Kind: Diagnostic, Tool: biome, Cause: Cause{c[1], c[1], message}, Place: place, Root: 2, To: b.indented(1, 0)})
}

// ruffGroup reads "app/views.py:" and the "  1:8  F401 message" under it.
func ruffGroup(b *Block) int {
	file := strings.TrimSuffix(b.At(0), ":")
	for i := 1; ; i++ {
		c, listed := match(b.At(i), " %_%d:%d %_%s")
		cause, ok := ruffProblem(c[2])
		if !listed || !ok {
			return len(b.reader.found)
		}
		b.emit(Fault{Kind: Diagnostic, Tool: ruff, Cause: cause, File: file, Line: number(c[0]), Column: number(c[1]), From: i, Root: i})
	}
}

// mypyJSON reads a line of "mypy --output json".
func mypyJSON(b *Block) int {
	var e struct {
		File    string `json:"file"`
		Line    int    `json:"line"`
		Message string `json:"message"`
		Code    string `json:"code"`
	}
	if !strings.HasPrefix(b.At(0), `{"file":`) || json.Unmarshal([]byte(b.At(0)), &e) != nil {
		return 0
	}
	return b.emit(Fault{Kind: Diagnostic, Tool: mypy, Cause: Cause{cmp.Or(e.Code, compileError), e.Code, e.Message}, File: e.File, Line: e.Line})
}

// rustfmtDiff reads "Diff in /app/src/lib.rs:8:" and passes over the source under it.
func rustfmtDiff(b *Block) int {
	c, ok := matchAny(b.At(0), "Diff in %s:%d:", "Diff in %s at line %d:")
	if !ok {
		return 0
	}
	return b.emit(Fault{
		Kind: Summary, Tool: rustfmt, Type: "Unformatted", Message: "Diff in " + c[0], File: c[0], Line: number(c[1]),
		To: b.skip(1, func(text string) bool { return text == "" || startsWithAny(text, " ", "+", "-") }),
	})
}

var shellCheck = shell.with("shellcheck", Lint)

// shellCheckProblem reads "^-- SC1049 (error): message" under "In run.sh line 5:" and its source.
// Lesser problems fail the command too, and then the last stands for them.
func shellCheckProblem(b *Block) int {
	c, ok := match(b.At(0), "%_^%* SC%d (%w): %s")
	if !ok {
		return 0
	}
	var where captures
	title, titled := b.seekBack(0, 20, func(text string) (ok bool) {
		where, ok = match(text, "In %s line %d:")
		return ok
	})
	if !titled {
		return 0
	}
	f := Fault{Kind: Diagnostic, Tool: shellCheck, From: title, Cause: Cause{"SC" + c[0], "SC" + c[0], c[2]}}
	if f.Place = (Place{File: where[0], Line: number(where[1]), Column: indent(b.At(0)) + 1}); c[1] != "error" {
		f.Kind = Hint
	}
	return b.emit(f)
}
