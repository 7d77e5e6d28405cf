package prefilter

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func naiveFind(groups [][]string, text string, from int) (int, uint64) {
	for at := from; at < len(text); at++ {
		var found uint64
		for group, literals := range groups {
			for _, literal := range literals {
				if strings.HasPrefix(text[at:], literal) {
					found |= 1 << group
				}
			}
		}
		if found != 0 {
			return at, found
		}
	}
	return -1, 0
}

// age makes the table come at once, in the middle of a search, or not at all.
func (s *index) age(t *rapid.T) {
	s.seen.Store(littleText - stride*rapid.SampledFrom([]int64{1, 2, 5, littleText / stride}).Draw(t, "strides without the table"))
}

func TestFindAgreesWithNaiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[ab]{5,7}`), 1, 3), 1, 5).Draw(t, "groups")
		text := rapid.StringMatching(`[aAb]{0,80}`).Draw(t, "text")
		folded := NewFolded(groups)
		folded.age(t)
		for from := range len(text) + 1 {
			at, found := folded.Find(text, from)
			if wantAt, want := naiveFind(groups, strings.ToLower(text), from); at != wantAt || found != want {
				t.Fatalf("folded from %d: got %d/%b, want %d/%b", from, at, found, wantAt, want)
			}
		}
	})
}

func TestShortestLiteralAtEndOfText(t *testing.T) {
	set := NewFolded([][]string{Before("key", "=:")})
	for range 2 {
		for padding := range 20 {
			if at, _ := set.Find(strings.Repeat(".", padding)+"KEY:", 0); at != padding {
				t.Errorf("got offset %d, want %d", at, padding)
			}
		}
		set.fillTable()
	}
}

func TestLinesAgreeWithNaiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`\n?[aB]{5,7}\n?`), 1, 3), 1, 5).Draw(t, "groups")
		text := "\n" + rapid.StringMatching(`([aB]{0,40}\n){0,6}`).Draw(t, "text")
		lines, from, start := NewLines(groups), 1, 1
		lines.age(t)
		for line := range strings.Lines(text[1:]) {
			var want uint64
			for at := range len(line) {
				_, found := naiveFind(groups, "\n"+line, at)
				want |= found
			}
			if want != 0 {
				gotStart, end, got := lines.Find(text, from)
				if gotStart != start || end != start+len(line) || got != want {
					t.Fatalf("from %d: got %d-%d/%b, want the line at %d with %b", from, gotStart, end, got, start, want)
				}
				from = end
			}
			start += len(line)
		}
		if _, _, got := lines.Find(text, from); got != 0 {
			t.Fatalf("found %b after the last line with a literal", got)
		}
	})
}
