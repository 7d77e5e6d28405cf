package parse

import (
	"strconv"
	"strings"
)

var (
	svelteCheck = typescript.with("svelte-check", typescript.Category)
	pyrefly     = python.with("pyrefly", mypy.Category)
)

// svelteProblem reads "Error: message (ts)" under its place, or the single line that an agent gets.
func svelteProblem(b *Block) int {
	f := Fault{Kind: Diagnostic, Tool: svelteCheck, Type: compileError}
	if c, ok := match(b.At(0), `%d ERROR "%s" %d:%d %s`); ok {
		message, err := strconv.Unquote(c[4])
		if err != nil {
			return 0
		}
		f.Message, _, _ = strings.Cut(message, "\n")
		f.Place = Place{File: c[1], Line: number(c[2]), Column: number(c[3])}
		return b.emit(f)
	}
	message, isError := strings.CutPrefix(b.At(0), "Error: ")
	if !isError {
		return 0
	}
	place, placed := placeOf(b.At(-1))
	if !placed || place.Column == 0 {
		return 0
	}
	last, ended := b.seek(0, 20, func(text string) bool { return endsWithAny(text, " (ts)", " (js)", " (svelte)", " (css)", " (scss)") })
	if !ended && !strings.HasSuffix(place.File, ".svelte") {
		return 0
	} else if ended && last == 0 {
		message, _ = cutTrailer(message, " (", ")")
	}
	f.Place, f.Message, f.From, f.More = place, message, -1, last
	return b.emit(f)
}

// pyreflyProblem reads "ERROR message [bad-return]", with its place under it or before the message.
func pyreflyProblem(b *Block) int {
	text, ok := strings.CutPrefix(b.At(0), "ERROR ")
	message, rule := cutTrailer(text, " [", "]")
	if !ok || rule == "" || !dashed.spells(rule) {
		return 0
	}
	f := Fault{Kind: Diagnostic, Tool: pyrefly, Cause: Cause{rule, rule, message}}
	if c, brief := match(message, "%w:%d:%d-%*: %s"); brief {
		f.Place, f.Message = Place{File: c[0], Line: number(c[1]), Column: number(c[2])}, c[3]
	} else if where, pointed := strings.CutPrefix(unindent(b.At(1)), "--> "); pointed {
		f.Place, _ = placeOf(where)
		f.To = b.skip(2, isCodeFrame)
	}
	if languageOf(f.File) != languages["py"] {
		return 0
	}
	return b.emit(f)
}
