package parse

import (
	"path"
	"strings"
)

var dart = &Tool{Parser: "dart", Language: "dart", Runtime: "dart", Family: "dart", Category: "DART_RUNTIME"}

// dartException reads "Unhandled exception:" from the first frame under it, "#0      total (file:///app/cart.dart:1:39)".
func dartException(b *Block) int {
	if !strings.HasPrefix(b.At(0), "#0      ") {
		return 0
	}
	title, ok := b.seekBack(0, 20, func(text string) bool { return text == "Unhandled exception:" })
	if !ok || title == -1 || !b.fresh(title) {
		return 0
	}
	f := Fault{Kind: Crash, Tool: dart, Cause: errorOf(b.At(title+1), "Error"), From: title, Root: title + 1, More: -title - 2}
	f.To = b.skip(0, func(text string) bool {
		c, ok := match(text, "#%d %_%s (%s)")
		// A package is mostly named after its folder.
		where := strings.Replace(c[2], "package:"+path.Base(b.reader.Project)+"/", "lib/", 1)
		if place, placed := placeOf(where); placed && f.File == "" && !startsWithAny(where, "dart:", "package:") && b.own(place.File) {
			f.Place, f.Symbol = place, c[1]
		}
		return ok || text == "<asynchronous suspension>"
	})
	return b.emit(f)
}
