package parse

import (
	"slices"
	"strings"
)

// isSource tells a place in a source file from a host and its port, or a time of day.
func isSource(place Place) bool {
	extension := place.File[strings.LastIndexByte(place.File, '.')+1:]
	return languageOrStyle(place.File) || strings.HasSuffix(place.File, "file") ||
		place.Column > 0 && extension != place.File && extension != "" && isLetter(extension[0]) && alphanumeric.spells(extension)
}

func languageOrStyle(file string) bool {
	return languageOf(file) != nil || endsWithAny(file, ".css", ".scss", ".less", ".json", ".yaml", ".yml", ".toml", ".html", ".sql", ".md",
		".lua", ".pl", ".pm", ".t", ".tf", ".ex", ".exs", ".jl", ".R", ".swift", ".dart", ".scala", ".zig", ".bats", ".bash", ".ml", ".hs", ".tcl", ".awk", ".mk")
}

// namedPlace finds the first place in the user's code that a line names, as a word or in a phrase such as "at cart.pl line 3".
func namedPlace(b *Block, text string) (Place, bool) {
	if !strings.ContainsAny(text, digits) {
		return Place{}, false
	}
	words := strings.Fields(text)
	for i, word := range words {
		word = strings.TrimRight(strings.TrimLeft(word, `('"[`), `:,.'"`)
		place, ok := placeOf(word)
		if !ok {
			place, ok = placeOf(strings.TrimRight(word, `)]'"`))
		}
		if !ok {
			place.File, place.Line = word, lineInWords(words[i+1:])
		}
		if place.Line > 0 && isSource(place) && isPath(place.File) && b.own(place.File) {
			return place, true
		}
	}
	return Place{}, false
}

// lineInWords reads "line 3" or "on line 3" at the start of words.
func lineInWords(words []string) int {
	if len(words) > 0 && (words[0] == "on" || words[0] == "at") {
		words = words[1:]
	}
	if len(words) < 2 || words[0] != "line" {
		return 0
	}
	return number(words[1][:digitsLength(words[1])])
}

// placeAmong returns the first namedPlace in some lines.
func placeAmong(b *Block, from, to int) (place Place) {
	b.seek(from, to, func(text string) (ok bool) {
		place, ok = namedPlace(b, text)
		return ok
	})
	return place
}

// Listed finds the diagnostics of a tool that has no parser, by the place that starts each line.
// Programs log that way too, so a line needs a column or the word "error". With certain, it needs that word.
func Listed(text, project string, certain bool, emit func(*Fault)) {
	b, count := tail(text, MaxBehind)
	b.reader.Project = project
	for i := range count {
		place, message, ok := cutPlace(b.At(i))
		if !ok || !b.own(place.File) {
			continue
		}
		cause, level := leveledProblem(message)
		if level == "error" || level == "" && !certain && place.Column > 0 && strings.ContainsFunc(message, isWordRune) {
			to := b.upTo(i+1, 8, func(text string) bool { return blank(text) || indent(text) == 0 && !isCodeFrame(text) })
			emit(&Fault{Kind: Diagnostic, Tool: otherCompiler, Block: b, Cause: cause, Place: place, From: i, Root: i, To: to})
		}
	}
}

// cutPlace splits a line after the file, line and any column with which it starts.
func cutPlace(text string) (place Place, rest string, ok bool) {
	file, after, _ := strings.Cut(unindent(text), ":")
	if len(file) == 1 { // a drive
		folder, tail, _ := strings.Cut(after, ":")
		file, after = file+":"+folder, tail
	}
	position := after[:positionBytes.length(after)]
	place, ok = placeOf(file + ":" + strings.TrimRight(position[:len(position)-len(strings.TrimLeft(position, digits+":"))], ":"))
	return place, strings.TrimLeft(after[len(position):], " -"), ok && !strings.Contains(file, " ") && isSource(place) && place.Line > 0
}

var positionBytes = new(setOf(digits + ":-."))

// lesserLevels are what linters call the problems that are no errors.
var lesserLevels = []string{"warning", "warn", "note", "info", "information", "hint", "help", "style", "notice", "remark"}

// leveledProblem reads "error[rule] message", "[error] message" or "Error: message". The level is empty if there is none.
func leveledProblem(text string) (cause Cause, level string) {
	cause = Cause{Type: "Error", Message: text}
	first, message, _ := strings.Cut(text, " ")
	word, rule := cutTrailer(strings.TrimSuffix(first, ":"), "[", "]")
	if word == "" {
		word, rule = rule, ""
	}
	// "error opening the file" is a sentence, but "error MD022 …" is not.
	isSentence := word == first && (message == "" || !isUpper(message[0]))
	if level = strings.ToLower(word); (level != "error" || isSentence) && !slices.Contains(lesserLevels, level) {
		return cause, ""
	}
	if cause.Message = trim(message); rule != "" {
		cause.Type, cause.Code = rule, rule
	}
	return cause, level
}
