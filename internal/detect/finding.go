package detect

import (
	"slices"
	"strconv"
	"strings"

	"lookout/internal/project"
)

// Facts describe one fault. All text in them is redacted, bounded and valid UTF-8.
type Facts struct {
	Fingerprint string `json:"fingerprint"`

	ExceptionType string `json:"exceptionType"`
	ErrorCode     string `json:"errorCode,omitzero"`
	RootMessage   string `json:"rootMessage"`
	Summary       string `json:"summary"`

	File   string `json:"file,omitzero"` // relative to the project, if it lies inside
	Line   int    `json:"line,omitzero"`
	Column int    `json:"column,omitzero"`
	Symbol string `json:"symbol,omitzero"`
	Target string `json:"target,omitzero"` // the missing module, bean, test or address
	Port   int    `json:"port,omitzero"`

	Language  string `json:"language"`
	Runtime   string `json:"runtime,omitzero"`
	Toolchain string `json:"toolchain,omitzero"`
	Framework string `json:"framework,omitzero"`
	ParserID  string `json:"parserId"`
	Category  string `json:"category"`

	Evidence
}

// Evidence is the bulky part of Facts, which only a reader of one card needs.
type Evidence struct {
	ExceptionChain []string `json:"exceptionChain"` // outermost first
	RawContext     []string `json:"rawContext"`
	// OwnFrames are the indexes of the lines in RawContext that point into the user's code.
	OwnFrames []int `json:"ownFrames,omitempty"`
}

// Place returns file:line:column, as far as they are known.
func (f *Facts) Place() string {
	place := f.File
	if place != "" && f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
		if f.Column > 0 {
			place += ":" + strconv.Itoa(f.Column)
		}
	}
	return place
}

// A Finding is a fault as one command's output showed it.
type Finding struct {
	Facts
	Count int `json:"count"`
	// Test is set for a failing test, which only a test run can show to be fixed.
	Test bool `json:"test,omitzero"`
	// Startup is set if it came before the program said that it was ready.
	Startup bool `json:"startup,omitzero"`
	// Healed is set if a watcher started over afterwards and came up clean.
	Healed bool `json:"healed,omitzero"`
}

// A Result is all that one command's output showed.
type Result struct {
	Findings []Finding // in the order of first appearance
	Dropped  int       // distinct faults beyond MaxFindings
	Ready    bool      // the latest start-up succeeded
	Failed   bool      // a tool reported failure, even if no fault was recognised
	Mistake  error     // a bug in a parser, which may have hidden a fault
}

// Located completes bare file names from the project's folder. Fingerprints do not depend on it.
func (r Result) Located(finder *project.Finder, root string) Result {
	for i := range r.Findings {
		f := &r.Findings[i]
		f.File = finder.Find(root, f.File, f.Symbol)
	}
	return r
}

// Shorten keeps at most limit lines of the context, around the root cause's message.
func (f *Facts) Shorten(limit int) {
	message, _, _ := strings.Cut(f.RootMessage, "\n")
	root := slices.IndexFunc(f.RawContext, func(line string) bool { return strings.Contains(line, message) })
	from, to := window(0, root, len(f.RawContext), limit)
	f.RawContext = f.RawContext[from:to]
	f.OwnFrames = slices.DeleteFunc(slices.Clone(f.OwnFrames), func(i int) bool { return i < from || i >= to })
	for i := range f.OwnFrames {
		f.OwnFrames[i] -= from
	}
}

// window narrows the lines from one index up to another to those around root.
func window(from, root, to, limit int) (int, int) {
	from = max(from, min(root-limit/2, to-limit))
	return from, min(to, from+limit)
}
