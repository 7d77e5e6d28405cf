package detect

import (
	"fmt"
	"slices"
	"strings"

	"lookout/internal/command"
	"lookout/internal/detect/parse"
)

// An outcome is how a command ended.
type outcome struct {
	running   bool
	exitCode  *int
	text      string // the end of its output
	shows     bool   // it only displays text
	finite    bool   // it is a build or a test run, which should have ended by itself
	explained bool   // a utility has complained, which may be all that went wrong
}

// Shells report death by a signal as 128 plus its number.
var (
	interruptions = []int{128 + 1, 128 + 2, 128 + 13, 128 + 15}
	timeOuts      = []int{124, 128 + 9}
	deaths        = map[int]string{128 + 4: "Illegal instruction", 128 + 6: "Aborted", 128 + 7: "Bus error", 128 + 8: "Floating point exception", 128 + 11: "Segmentation fault"}
)

// silentFailure is the message for a failure of which neither the output nor the exit status tells more.
const silentFailure = "The command failed"

// stopped reports whether something ended the command from outside.
func (o outcome) stopped() bool {
	return o.exitCode != nil && (slices.Contains(interruptions, *o.exitCode) || !o.finite && slices.Contains(timeOuts, *o.exitCode))
}

func (o outcome) failed() bool { return o.exitCode != nil && *o.exitCode != 0 && !o.stopped() }

// after leaves out the text up to the last aside, which says nothing of how the other programs ended.
func (o outcome) after(asides []*entry) outcome {
	for _, e := range asides {
		if at := strings.LastIndex(o.text, e.RootMessage); at >= 0 {
			o.text, o.explained = o.text[at+len(e.RootMessage):], true
		}
	}
	return o
}

// result weighs the entries against each other and against how the command ended.
func (c *collector) result(o outcome) Result {
	r := Result{Ready: c.ready, Failed: c.failed}
	entries := c.faultsFound(o)
	asides := c.ofKind(parse.Aside)
	if len(entries) == 0 && !o.running {
		entries = c.bestGuess(o.after(asides))
	}
	if len(entries) > 0 || o.failed() {
		entries = append(asides, entries...)
	}
	r.Dropped = c.dropped
	for _, e := range entries {
		finding := e.Finding
		finding.Test = e.kind == parse.TestFailure || e.kind == parse.Recap
		r.Findings = append(r.Findings, finding)
	}
	return r
}

func (c *collector) faultsFound(o outcome) []*entry {
	if c.faults == 0 {
		return nil
	}
	entries := withoutRetellings(c.strong)
	recapped := map[string]bool{}
	for _, e := range c.weak {
		if e.kind != parse.Recap {
			continue
		}
		recapped[e.testKey] = true
		if !c.detailed[e.testKey] && !o.running && c.dropped == 0 && !slices.ContainsFunc(c.strong, e.isToldBy) {
			entries = append(entries, e)
		}
	}
	// A trace in a test run is the tests' own business, unless nothing else explains why the run failed.
	isNoise := func(e *entry) bool { return e.kind == parse.Logged && !recapped[e.testKey] }
	line := c.options.Command
	if !slices.ContainsFunc(entries, isNoise) || line.Role == command.Unknown || !line.OnlyTests && len(line.Checks) > 1 {
		return entries
	}
	explained := slices.ContainsFunc(entries, func(e *entry) bool {
		return e.kind == parse.TestFailure || e.kind == parse.Recap || !isNoise(e) && e.kind == parse.Logged
	})
	if explained || o.running && line.OnlyTests || !o.failed() && !c.failed && parse.ReportsTests(o.text) {
		return slices.DeleteFunc(entries, isNoise)
	}
	return entries
}

// withoutRetellings leaves out a trace that has no frame in the user's code, if another with the same root cause has one.
// So goes the exception with which a build tool ends, after its diagnostics.
func withoutRetellings(entries []*entry) []*entry {
	placed := map[string]bool{}
	for _, e := range entries {
		placed[e.Summary] = placed[e.Summary] || e.File != ""
	}
	compiled := slices.ContainsFunc(entries, func(e *entry) bool { return e.kind == parse.Diagnostic })
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
		return e.File == "" && ((e.kind == parse.Crash || e.kind == parse.Logged) && placed[e.Summary] || e.kind == parse.Logged && compiled && (strings.Contains(e.Summary, "ompil") || strings.Contains(e.Summary, "uild")))
	})
}

// isToldBy reports whether other is the failure that e recaps, told without the test's name.
func (e *entry) isToldBy(other *entry) bool {
	if other.tool != e.tool || other.testKey != "" {
		return false
	}
	message := strings.TrimSuffix(e.RootMessage, "...")
	return strings.HasPrefix(other.RootMessage, message) || strings.HasPrefix(other.Summary, message) || e.RootMessage == e.ExceptionType
}

func (c *collector) ofKind(kind parse.Kind) []*entry {
	return slices.DeleteFunc(slices.Clone(c.weak), func(e *entry) bool { return e.kind != kind || e.Healed })
}

// bestGuess finds something to show for a command in whose output no fault was recognised.
func (c *collector) bestGuess(o outcome) []*entry {
	line := c.options.Command
	if o.shows {
		if !o.failed() {
			return nil
		}
		return c.only(parse.OwnComplaint(o.text, line.Programs()))
	}

	failed := o.failed() || c.failed
	// Behind a pipe the exit status says nothing of the command.
	unknown := o.exitCode == nil || o.stopped() || *o.exitCode == 0 && len(line.Checks) > 0 && !slices.ContainsFunc(line.Checks, func(check command.Check) bool { return check.Decides })
	hints := c.ofKind(parse.Hint)
	if failed || unknown && line.Role != command.Test {
		listed := collector{options: c.options, memory: c.memory}
		certain := !failed || len(hints) > 0 || o.exitCode != nil && *o.exitCode > 128 // or something else may be why
		if parse.Listed(o.text, c.options.Project, certain, listed.add); len(listed.strong) > 0 {
			c.dropped += listed.dropped
			return listed.strong
		}
	}
	if summaries := c.ofKind(parse.Summary); len(summaries) > 0 {
		first := summaries[0]
		// The first is the cause of the others, unless each is a test.
		return slices.DeleteFunc(summaries, func(e *entry) bool { return e != first && e.testKey == "" })
	}
	switch {
	case failed && len(hints) > 0:
		return lastStory(hints)
	case failed:
		return c.lastWords(o)
	case unknown && line.Role != command.Test && len(hints) > 0:
		return hints
	case unknown:
		if f := parse.OwnComplaint(o.text, line.Programs()); f != nil && parse.Alarms(f.Message) {
			return c.only(f)
		}
	}
	return nil
}

// lastStory picks the guess that a failure most likely came from: the last, or the one whose lines include it.
// Guesses that each have a place are a tool's list of problems.
func lastStory(hints []*entry) []*entry {
	if !slices.ContainsFunc(hints, func(e *entry) bool { return e.Line == 0 }) {
		return hints
	}
	last := slices.MaxFunc(hints, func(a, b *entry) int { return a.seen - b.seen })
	for _, e := range hints {
		if message, _, _ := strings.Cut(last.RootMessage, "\n"); strings.Contains(e.RootMessage, message) {
			return []*entry{e}
		}
	}
	return []*entry{last}
}

func (c *collector) lastWords(o outcome) []*entry {
	f := parse.LastWords(o.text)
	code := 0
	if o.exitCode != nil {
		code = *o.exitCode
	}
	death, died := deaths[code]
	switch role := c.options.Command.Role; {
	case died && (f == nil || code != 128+6): // an abort mostly says why
		f = parse.Remark(o.text, death)
	case f == nil && code == 0: // something else said that it failed
		f = parse.Remark(o.text, silentFailure)
	case f == nil && role >= command.Program && !o.explained:
		f = parse.Remark(o.text, fmt.Sprintf("exit status %d", code))
	case role != command.Unknown && role < command.Program && code == 1 && f != nil && !c.failed && f.File == "" && !slices.ContainsFunc(f.Block.Lines(f.Root, f.Root+f.More+1), parse.Alarms):
		return nil // many tools answer "no" with 1
	}
	return c.only(f)
}

// only makes the one entry of an output from a fault that was not collected.
func (c *collector) only(f *parse.Fault) []*entry {
	if f == nil {
		return nil
	}
	d := draft{Fault: f, options: c.options}
	return []*entry{{kind: f.Kind, Facts: d.facts(d.fingerprint(0)), Count: 1, Startup: !c.up}}
}
