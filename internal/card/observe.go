package card

import (
	"cmp"
	"iter"
	"slices"

	"lookout/internal/command"
	"lookout/internal/detect"
)

// stuckAfter is the number of commands that must show a fault before its card is stuck.
const stuckAfter = 3

// An Activity is one thing that happened in a session, as far as cards care. It is already redacted.
type Activity struct {
	Session Info     `json:"session"` // empty fields keep their value
	At      int64    `json:"at"`
	Ended   bool     `json:"ended,omitzero"`
	Edited  []string `json:"edited,omitempty"`
	Run     *Run     `json:"run,omitzero"`
}

// A Run is a report on one command. One that streams is reported several times.
type Run struct {
	Key     string          `json:"key,omitzero"` // a finished run counts once per key
	CallID  string          `json:"callId,omitzero"`
	Command string          `json:"command"`
	Family  string          `json:"family,omitzero"`
	Checks  []command.Check `json:"checks,omitempty"`
	Mode    string          `json:"mode"`
	// ReadOnly is set for a command that only looks, and so is no part of a fix.
	ReadOnly bool `json:"readOnly,omitzero"`
	// History is set for an imported run, whose agent is no longer there to be told.
	History bool `json:"history,omitzero"`

	Sightings []Sighting `json:"sightings,omitempty"`
	// Retracted counts what an earlier report held but the rest of the output explained otherwise.
	Retracted map[string]int `json:"retracted,omitempty"`
	Dropped   int            `json:"dropped,omitzero"`
	Ready     bool           `json:"ready,omitzero"`
	Failed    bool           `json:"failed,omitzero"`

	Done       bool  `json:"done,omitzero"`
	ExitCode   *int  `json:"exitCode,omitzero"`
	DurationMS int64 `json:"durationMs,omitzero"`
}

// A Sighting is a finding in a Run.
type Sighting struct {
	detect.Finding
	// Reported is the part of Count that earlier reports on this run held.
	Reported int `json:"reported,omitzero"`
	// Hidden is set if the host cut the fault out of what the agent saw.
	Hidden bool `json:"hidden,omitzero"`
}

// Show puts a scan's result into the report.
func (r *Run) Show(result detect.Result) {
	r.Dropped, r.Ready, r.Failed = result.Dropped, result.Ready, result.Failed || result.Mistake != nil
	r.Sightings = make([]Sighting, len(result.Findings))
	for i, f := range result.Findings {
		r.Sightings[i].Finding = f
	}
}

func (r *Run) exitedZero() bool { return r.Done && r.ExitCode != nil && *r.ExitCode == 0 }

func (r *Run) shows(c *Card) bool {
	return slices.ContainsFunc(r.Sightings, func(s Sighting) bool { return s.Fingerprint == c.Fingerprint })
}

// passes yields what the run proves.
func (r *Run) passes(at int64) iter.Seq[Pass] {
	return func(yield func(Pass) bool) {
		clean := r.exitedZero() && !r.Failed && !slices.ContainsFunc(r.Sightings, func(s Sighting) bool { return !s.Healed })
		for _, check := range r.Checks {
			if whole := clean && check.Decides; (whole || r.Ready) && !yield(Pass{check, at, !whole}) {
				return
			}
		}
	}
}

// Apply updates the session. pastFix finds the project's latest fix of a fault, or nil.
func (s *Session) Apply(a Activity, pastFix func(fingerprint string) *Fix) {
	before := s.Info
	s.Info = Info{
		ID: s.ID, Host: cmp.Or(s.Host, a.Session.Host), Project: cmp.Or(s.Project, a.Session.Project),
		Title: cmp.Or(a.Session.Title, s.Title), Parent: cmp.Or(a.Session.Parent, s.Parent),
	}
	ended := a.Ended || s.Ended && (a.Run == nil && a.Edited == nil || a.At < s.UpdatedAt)
	if s.Info != before || s.Ended != ended || a.Run != nil && !s.Observed {
		s.Revision++
	}
	s.Ended, s.CreatedAt, s.UpdatedAt = ended, min(cmp.Or(s.CreatedAt, a.At), a.At), max(s.UpdatedAt, a.At)

	for _, file := range a.Edited {
		s.step(Step{File: file})
	}
	if a.Run != nil {
		s.observe(a.Run, a.At, pastFix)
	}
}

func (s *Session) observe(run *Run, at int64, pastFix func(string) *Fix) {
	s.Observed = true
	for fingerprint, count := range run.Retracted {
		s.retract(fingerprint, count, run)
	}
	for pass := range run.passes(at) {
		if !run.ReadOnly {
			s.Unsaved.Passes = append(s.Unsaved.Passes, pass)
		}
		for _, c := range s.activeCards() {
			if len(run.Sightings) > 0 && run.shows(c) || !c.Credit(pass) {
				continue
			}
			if s.touch(c.Fingerprint); c.Proven() {
				s.verify(c, at, run)
			}
		}
	}
	if run.Done {
		if !run.ReadOnly {
			s.step(Step{Command: run.Command})
		}
		s.Dropped += run.Dropped
	}
	for rank := range run.Sightings {
		s.see(run, rank, at, pastFix)
	}
}

func (s *Session) see(run *Run, rank int, at int64, pastFix func(string) *Fix) {
	seen := &run.Sightings[rank]
	c, fresh := s.Cards[seen.Fingerprint], seen.Count > seen.Reported
	switch {
	case c == nil && !fresh:
		return // cleared or dropped while the command ran
	case c == nil:
		c = &Card{ID: seen.Fingerprint, Status: Active, Severity: "error", FirstSeenAt: at, Fix: pastFix(seen.Fingerprint)}
		c.Regressed = c.Fix != nil && c.Fix.At <= at
		c.Memory.FirstStep = s.Trail.Count
		s.Cards[c.ID] = c
	case run.History && at < max(c.LastSeenAt, c.ResolvedAt):
		// History that arrives late adds to the count, and changes nothing else.
		c.Occurrences, c.FirstSeenAt = c.Occurrences+seen.Count, min(c.FirstSeenAt, at)
		s.bump(c)
		return
	}
	c.Occurrences += seen.Count - seen.Reported
	if fresh {
		s.refresh(c, run, seen, at)
	}
	if fresh || run.Done || seen.Count < seen.Reported {
		c.Memory.LastStep, c.Memory.Rank = s.Trail.Count, rank
		s.bump(c)
	}
	switch {
	case seen.Healed && c.Status == Active:
		s.verify(c, at, run)
	case run.Done:
		c.SpentMS += run.DurationMS
		c.Masked = run.exitedZero() && !seen.Healed
		if !run.History && c.Status == Active {
			c.queueNotes(seen)
		}
	}
}

// refresh records that the fault has just been printed.
func (s *Session) refresh(c *Card, run *Run, seen *Sighting, at int64) {
	reopened := c.Status == Resolved
	if reopened {
		c.Status, c.Regressed, c.ResolvedAt, c.Verified, c.Attempts = Active, true, 0, false, 0
		c.Memory.FirstStep, c.Memory.Origins = s.Trail.Count, nil
	}
	c.Facts, c.LastSeenAt = seen.Facts, max(at, c.LastSeenAt)
	c.Command, c.CommandFamily, c.CaptureMode = run.Command, run.Family, run.Mode
	c.Diagnosis, c.DiagnosisError, c.Memory.Diagnoses = nil, "", nil
	c.Memory.Startup = seen.Startup
	c.addOrigin(run.Checks, seen.Test)
	s.Unsaved.Cards[c.Fingerprint] = true
	if seen.Reported > 0 && c.Attempts > 0 {
		return
	}
	c.Attempts++
	kind := KindSeen
	if c.Attempts >= stuckAfter && c.Status == Active && !c.Stuck {
		c.Stuck, kind = true, KindStuck
	} else if c.Regressed && c.Attempts == 1 {
		kind = KindRegressed
	}
	s.log(c, kind, at, run)
}

func (s *Session) verify(c *Card, at int64, run *Run) {
	c.MarkResolved(at)
	files, commands := s.Trail.since(c.Memory.LastStep)
	c.Verified, c.Fix = true, &Fix{SessionID: s.ID, At: at, Check: run.Command, Files: files, Commands: commands}
	s.bump(c)
	s.log(c, KindFixed, at, &Run{CallID: run.CallID})
}

func (s *Session) retract(fingerprint string, count int, run *Run) {
	c := s.Cards[fingerprint]
	if c == nil {
		return
	}
	c.Occurrences -= count
	c.Attempts = max(0, c.Attempts-1)
	c.Stuck = c.Stuck && c.Attempts >= stuckAfter
	if s.bump(c); c.Occurrences <= 0 {
		s.remove(fingerprint)
	}
	s.Unsaved.Retracted = append(s.Unsaved.Retracted, Change{CallID: run.CallID, Fingerprint: fingerprint})
}
