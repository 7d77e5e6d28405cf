package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lookout/internal/command"
	"lookout/internal/detect/parse"
)

const (
	// The first faults of an output often cause the rest, and the latest are what a running server shows now.
	keptFirst, keptLatest = 500, 100
	// MaxFindings is how many distinct faults of one output are kept.
	MaxFindings = keptFirst + keptLatest
	// maxWeak bounds the recaps and guesses, which must not push out real faults.
	maxWeak = 200
	// maxRemembered bounds the tables that speed up and number repeated faults.
	maxRemembered = 4096
)

// An entry is a finding, with what is needed to weigh it against the others.
type entry struct {
	Finding
	kind    parse.Kind
	tool    *parse.Tool
	testKey string
	dropped bool
	start   int // the collector's count of restarts when it was last seen
	seen    int // the collector's count of faults when it was last seen
}

// A spelling is one exact way in which a fault was printed.
type spelling struct {
	hash  uint64
	entry *entry
	// base is the fingerprint that equal diagnostics share before they are numbered, which is done anew in each build.
	base           string
	ordinal, build int
}

type tally struct{ build, count int }

// A collector merges the faults of one output by fingerprint.
type collector struct {
	options *Options
	memory  *memory
	setting uint64 // the hash of the options

	strong, weak  []*entry
	byFingerprint map[string]*entry
	// bySpelling finds a fault that is printed again just as before, without normalising it.
	bySpelling map[uint64]*spelling
	// places counts, by fingerprint, the places at which a diagnostic has been seen in its latest build.
	places   map[string]tally
	builds   map[*parse.Tool]int // how often each watcher has started over; Generic stands for the whole program
	detailed map[string]bool     // the tests whose failure was told in full

	faults, dropped, restarts int
	failed, ready             bool
	up                        bool // the program has said that it is ready, since it last started
	broken                    bool // it has not started cleanly
}

func (c *collector) clone() *collector {
	clone := *c
	clone.strong, clone.weak = slices.Clone(c.strong), slices.Clone(c.weak)
	clone.byFingerprint, clone.bySpelling = maps.Clone(c.byFingerprint), maps.Clone(c.bySpelling)
	clone.places, clone.builds, clone.detailed = maps.Clone(c.places), maps.Clone(c.builds), maps.Clone(c.detailed)
	for _, list := range [][]*entry{clone.strong, clone.weak} {
		for i, e := range list {
			list[i] = new(*e)
			clone.byFingerprint[e.key()] = list[i]
		}
	}
	for hash, s := range clone.bySpelling {
		s = new(*s)
		if clone.bySpelling[hash] = s; !s.entry.dropped {
			s.entry = clone.byFingerprint[s.entry.key()]
		}
	}
	return &clone
}

// key keeps a recap or a guess apart from a real fault that reads the same.
func (e *entry) key() string { return keyOf(e.kind, e.Fingerprint) }

func keyOf(kind parse.Kind, fingerprint string) string {
	if kind >= parse.Recap {
		return "weak " + fingerprint
	}
	return fingerprint
}

func (c *collector) add(f *parse.Fault) {
	if c.byFingerprint == nil {
		c.setting = c.memory.setting(c.options)
		c.byFingerprint, c.bySpelling = map[string]*entry{}, map[uint64]*spelling{}
		c.places, c.builds, c.detailed = map[string]tally{}, map[*parse.Tool]int{}, map[string]bool{}
	}
	if test := cmp.Or(f.TestKey, f.Test); test != "" && f.Kind != parse.Recap && !c.detailed[test] && len(c.detailed) < maxRemembered {
		c.detailed[strings.Clone(test)] = true
	}
	if f.Kind >= parse.Wrapper {
		c.signal(f)
		return
	}
	e := c.entryFor(f)
	if !f.Echo || e.Count == 0 {
		e.Count++
	}
	c.faults++
	e.kind, e.start, e.seen, e.Healed, e.Startup = min(e.kind, f.Kind), c.restarts, c.faults, false, !c.up
	c.broken = c.broken || f.Kind <= parse.Crash
}

func (c *collector) entryFor(f *parse.Fault) *entry {
	d, hash := &draft{Fault: f, options: c.options}, c.memory.spelling(f, c.setting)
	s := c.bySpelling[hash]
	if s == nil {
		if len(c.bySpelling) >= maxRemembered {
			clear(c.bySpelling)
			clear(c.places)
		}
		s = &spelling{hash: hash, base: c.memory.fingerprintOf(d, hash, 0), build: -1}
		c.bySpelling[hash] = s
	}
	if f.Kind == parse.Diagnostic {
		c.number(s, f)
	}
	if s.entry == nil || s.entry.dropped {
		s.entry = c.entryOf(d, s)
	}
	return s.entry
}

// number gives a diagnostic its ordinal, the first time that a build prints it.
func (c *collector) number(s *spelling, f *parse.Fault) {
	build := c.builds[f.Tool] + c.builds[parse.Generic]
	if s.build == build {
		return
	}
	ordinal := 0
	if seen := c.places[s.base]; seen.build == build {
		ordinal = seen.count
	}
	if f.Echo && ordinal > 0 {
		ordinal-- // spelt a little differently, but still a repeat
	}
	c.places[s.base], s.build = tally{build, ordinal + 1}, build
	if ordinal != s.ordinal || s.entry != nil && s.entry.Line != f.Line {
		s.ordinal, s.entry = ordinal, nil
	}
}

func (c *collector) entryOf(d *draft, s *spelling) *entry {
	f, fingerprint := d.Fault, s.base
	if s.ordinal > 0 {
		fingerprint = c.memory.fingerprintOf(d, s.hash, s.ordinal)
	}
	e := c.byFingerprint[keyOf(f.Kind, fingerprint)]
	if e == nil {
		e = &entry{kind: f.Kind, tool: f.Tool, testKey: strings.Clone(cmp.Or(f.TestKey, f.Test))}
		e.Facts = c.memory.factsOf(d, s.hash, fingerprint)
		c.byFingerprint[e.key()] = e
		c.keep(e)
	} else if e.Line != f.Line && e.start != c.restarts {
		e.Facts = c.memory.factsOf(d, s.hash, fingerprint) // the file was edited in between
	}
	return e
}

func (c *collector) keep(e *entry) {
	list, first, limit := &c.strong, keptFirst, MaxFindings
	if e.kind >= parse.Recap {
		list, first, limit = &c.weak, maxWeak/2, maxWeak
	}
	if len(*list) == limit {
		oldest := (*list)[first]
		delete(c.byFingerprint, oldest.key())
		oldest.dropped, oldest.Facts = true, Facts{} // a spelling may still point at it
		if *list = slices.Delete(*list, first, first+1); oldest.kind < parse.Recap {
			c.dropped++
		}
	}
	*list = append(*list, e)
}

func (c *collector) signal(f *parse.Fault) {
	role := c.options.Command.Role
	switch {
	case f.Kind == parse.Wrapper:
		c.failed = true
	case role == command.Build || role == command.Test: // only their exit status says that they passed
	case f.Kind == parse.Restart:
		c.restarts++
		c.up, c.broken, c.ready = c.up && f.Tool != parse.Generic, c.broken && f.Tool != parse.Generic, false
		c.builds[f.Tool]++
	case f.Tool != parse.Generic:
		// A compiler says that all is well, which is true of whatever it reported before.
		c.heal(func(e *entry) bool {
			return e.kind == parse.Diagnostic && (e.tool == f.Tool || e.tool.Family == f.Tool.Family && f.Tool.Parser == "webpack")
		})
		c.ready = !slices.ContainsFunc(c.strong, func(e *entry) bool { return !e.Healed && e.kind <= parse.Crash })
		c.builds[f.Tool]++
	case !c.up:
		c.up, c.ready = true, !c.broken
		c.heal(func(e *entry) bool {
			return c.ready && e.Startup && e.start < c.restarts && c.builds[parse.Generic] > 0
		})
	}
}

func (c *collector) heal(fixed func(*entry) bool) {
	for _, e := range c.byFingerprint {
		e.Healed = e.Healed || fixed(e)
	}
}
