package parse

import (
	"math"
	"net/url"
	"slices"
	"strings"
)

// Listed finds the diagnostics of a tool that has no parser, by the place that starts each of its last lines.
// Programs log that way too, so a line needs a column or the word "error". With certain it needs
// that word, as it does in a list that other output has long since followed.
func Listed(text, project string, certain bool, emit func(*Fault)) {
	if certain && !containsAny(text, "rror", "RROR") { // as for most commands that pass behind a pipe
		return
	}
	b, count := tail(text, math.MaxInt)
	b.reader.Project = project
	_, strict := b.seekBack(count, tailLines, containing("-Werror specified", "warnings-as-errors", "treated as errors"))
	_, last := b.seekBack(count, 12, func(text string) bool {
		_, _, ok := cutPlace(text)
		return ok
	})
	for i := range count {
		place, message, ok := cutPlace(b.At(i))
		if !ok {
			place, message, ok = cutAnnotation(b.At(i))
		}
		if !ok || !b.own(place.File) {
			continue
		}
		cause, level := leveledProblem(message)
		if level == "error" || level == "warning" && strict || level == "" && !certain && last && place.Column > 0 && isProblem(message) {
			to := b.upTo(i+1, 8, func(text string) bool { return blank(text) || indent(text) == 0 && !isCodeFrame(text) })
			emit(&Fault{Kind: Diagnostic, Tool: otherCompiler, Block: b, Cause: cause, Place: place, From: i, Root: i, To: to})
		}
	}
}

// isProblem leaves out what compilers say about a warning, and warnings that say so in some other way.
func isProblem(message string) bool {
	return strings.ContainsFunc(message, isWordRune) && !startsWithAny(message, "required ", "recursively ", "in ", "In ", "警告", "附注") && !strings.Contains(message, "[Warning")
}

// positionBytes also spell a range, such as "2.14-17".
var positionBytes = new(setOf(digits + ":-."))

// cutPlace splits a line after the file, line and any column with which it starts.
func cutPlace(text string) (place Place, rest string, ok bool) {
	colon := strings.IndexByte(text[min(2, len(text)):], ':') + 2 // not a drive's
	if colon < 2 || strings.ContainsAny(text[:colon], " \t") {
		return place, "", false
	}
	position := text[colon:]
	place, ok = placeOf(strings.TrimRight(text[:len(text)-len(strings.TrimLeft(position, digits+":"))], ":"))
	rest, spaced := cutAny(position[positionBytes.length(position):], " - ", " ")
	// What grep finds follows the line number at once, with its own indent.
	return place, rest, ok && isSource(place) && indent(rest) == 0 && (spaced || place.Column > 0)
}

// cutAnnotation reads GitHub's "::error file=cart.js,line=4::message".
func cutAnnotation(text string) (place Place, rest string, ok bool) {
	c, ok := match(text, "::error %s::%s")
	if !ok {
		return place, "", false
	}
	for property := range strings.SplitSeq(c[0], ",") {
		switch name, value, _ := strings.Cut(property, "="); name {
		case "file":
			place.File, _ = url.PathUnescape(value)
		case "line":
			place.Line = number(value)
		case "col", "column":
			place.Column = number(value)
		}
	}
	message, _, _ := strings.Cut(c[1], "%0A")
	return place, "error: " + strings.ReplaceAll(message, "%25", "%"), true
}

// lesserLevels are what tools call the problems that are no errors.
var lesserLevels = []string{"warning", "warn", "note", "info", "information", "hint", "help", "style", "notice", "remark"}

// leveledProblem reads "error[rule] message", "[error] message" or "parser error : message". The level is empty if there is none.
func leveledProblem(text string) (cause Cause, level string) {
	if c, ok := matchAny(text, "%w error: %s", "%w error : %s"); ok && alphanumeric.spells(c[0]) {
		return Cause{Type: "Error", Message: c[1]}, "error"
	}
	first, message, _ := strings.Cut(text, " ")
	word, rule := cutTrailer(strings.TrimSuffix(first, ":"), "[", "]")
	if word == "" {
		word, rule = rule, ""
	}
	// "error opening the file" is a sentence, but "error MD022 …" is not.
	isSentence := word == first && (message == "" || !isUpper(message[0]))
	if level = strings.ToLower(word); (level != "error" || isSentence) && !slices.Contains(lesserLevels, level) {
		return errorOf(text, "Error"), ""
	}
	if rule != "" {
		return Cause{rule, rule, trim(message)}, level
	}
	return errorOf(trim(message), "Error"), level
}
