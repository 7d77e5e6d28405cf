package parse

import (
	"slices"
	"strings"
)

// domains end the names of hosts, which a port follows as a line follows a file.
var domains = strings.Fields("com org net io dev app ai co cn de uk us edu gov svc lan test prod")

// isSource tells a place in a source file from a host and its port, or a time of day.
func isSource(place Place) bool {
	_, extension, _ := strings.CutLast(place.File, ".")
	if languageOrStyle(place.File) || endsWithAny(place.File, "Makefile", "makefile", "ustfile", "Dockerfile", "Containerfile") {
		return true
	}
	return extension != "" && isLetter(extension[0]) && alphanumeric.spells(extension) &&
		(place.Column > 0 || place.Line < 1000 && len(extension) <= 4 && !slices.Contains(domains, extension))
}

func languageOrStyle(file string) bool {
	return languageOf(file) != nil || endsWithAny(file, ".css", ".scss", ".less", ".json", ".yaml", ".yml", ".toml", ".html", ".sql", ".md",
		".lua", ".pl", ".pm", ".t", ".tf", ".ex", ".exs", ".jl", ".R", ".swift", ".dart", ".scala", ".zig")
}

// namedPlace finds the first place in the user's code that a line names, as a word or in a phrase such as "at cart.pl line 3".
func namedPlace(b *Block, text string) (Place, bool) {
	if !strings.ContainsAny(text, digits) {
		return Place{}, false
	}
	words := strings.Fields(text[:min(len(text), maxWord)])
	for i, word := range words {
		if strings.HasSuffix(word, ",") && i+1 < len(words) && matches(words[i+1], "%d)") { // cart.nim(1, 30)
			word += words[i+1]
		}
		word = strings.TrimRight(strings.TrimLeft(word, `('"[`), `:,.'"`)
		place, ok := placeOf(word)
		if !ok {
			place, ok = placeOf(strings.TrimRight(word, `)]'"`))
		}
		if !ok {
			place = Place{File: word, Line: lineInWords(words[:i], words[i+1:])}
		}
		if place.Line > 0 && isSource(place) && isPath(place.File) && b.own(place.File) {
			return place, true
		}
	}
	return Place{}, false
}

// lineInWords reads "line 3 of file" before a file's name, or "line 3" or "on line 3" after it.
func lineInWords(before, after []string) int {
	if c, ok := matchAny(strings.Join(before[max(0, len(before)-4):], " "), "%*line %d of file", "%*line %d of"); ok {
		return number(c[0])
	}
	c, _ := matchAny(strings.Join(after[:min(3, len(after))], " "), "line %d%*", "on line %d%*", "at line %d%*")
	return number(c[0])
}

// placeAmong returns the first namedPlace in some lines.
func placeAmong(b *Block, from, to int) (place Place) {
	b.seek(from, to, func(text string) (ok bool) {
		place, ok = namedPlace(b, text)
		return ok
	})
	return place
}

// placeAround looks in the lines from a message on, and then for a heading above the source that was quoted before it.
func placeAround(b *Block, message, to int) Place {
	if place := placeAmong(b, message, to); place.File != "" {
		return place
	}
	heading, ok := b.seekBack(message, 8, func(text string) bool { return indent(text) == 0 && filled(text) && !isCodeFrame(text) })
	if text := b.At(heading); ok && (!strings.Contains(text, " ") || startsWithAny(text, "At line ", `File "`)) {
		return placeAmong(b, heading, heading+1)
	}
	return Place{}
}
