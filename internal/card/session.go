package card

import (
	"cmp"
	"errors"
	"slices"

	"lookout/internal/config"
)

// Errors of a person's actions.
var (
	ErrNotFound = errors.New("no such card")
	ErrStale    = errors.New("the card has changed since")
)

// Info identifies a session.
type Info struct {
	ID      string `json:"id"`
	Host    string `json:"host,omitzero"`
	Project string `json:"project,omitzero"`
	Title   string `json:"title,omitzero"`
	Parent  string `json:"parent,omitzero"`
}

// A Session is the cards of one conversation, and what the rules need to judge the next command.
type Session struct {
	Info
	CreatedAt, UpdatedAt int64
	Ended                bool
	Revision             int64
	Observed             bool // a command has run
	Dropped              int
	Trail                Trail
	Cards                map[string]*Card // by fingerprint

	// Unsaved collects what has changed, for the store.
	Unsaved Unsaved

	active []*Card // nil until activeCards is asked, and after any change of a card
}

// Unsaved is what happened to a session since it was loaded.
type Unsaved struct {
	Cards   map[string]bool // by fingerprint; true if the card's evidence is new too
	Changes []Change
	Passes  []Pass
	// Retracted names, by call and fingerprint, changes that turned out to be wrong.
	Retracted []Change
}

// A Change is one entry in the history of a card.
type Change struct {
	ID          int64  `json:"id"` // given by the store; rises with each change
	At          int64  `json:"at"`
	Kind        Kind   `json:"kind"`
	SessionID   string `json:"sessionId"`
	CallID      string `json:"callId,omitzero"`
	Fingerprint string `json:"fingerprint"`
	Type        string `json:"exceptionType"`
	Summary     string `json:"summary"`
	File        string `json:"file,omitzero"`
	Line        int    `json:"line,omitzero"`
	DurationMS  int64  `json:"durationMs,omitzero"`
}

// A Kind is what a Change did.
type Kind string

// Each command that shows a fault makes one change of the first three kinds.
const (
	KindSeen      Kind = "seen"
	KindRegressed Kind = "regressed"
	KindStuck     Kind = "stuck"
	KindFixed     Kind = "fixed"    // by a passing check
	KindResolved  Kind = "resolved" // by a person
	KindIgnored   Kind = "ignored"
	KindUnignored Kind = "unignored"
)

// NewSession returns an empty session.
func NewSession(id string) *Session {
	return &Session{ID: id, Cards: map[string]*Card{}, Unsaved: Unsaved{Cards: map[string]bool{}}}
}

// Resolve closes a card on a person's word.
func (s *Session) Resolve(fingerprint string, at int64) error {
	return s.act(fingerprint, KindResolved, at, func(c *Card) bool {
		if c.Status == Resolved {
			return false
		}
		c.MarkResolved(at)
		return true
	})
}

// Ignore keeps a card out of the session's health, however often its fault comes back.
func (s *Session) Ignore(fingerprint string, at int64) error {
	return s.act(fingerprint, KindIgnored, at, func(c *Card) bool {
		if c.Status == Ignored {
			return false
		}
		c.Status, c.IgnoredAt, c.ResolvedAt, c.Verified, c.Memory.Due = Ignored, at, 0, false, nil
		return true
	})
}

// Unignore makes an ignored card active again.
func (s *Session) Unignore(fingerprint string, at int64) error {
	return s.act(fingerprint, KindUnignored, at, func(c *Card) bool {
		if c.Status != Ignored {
			return false
		}
		c.Status, c.IgnoredAt = Active, 0
		return true
	})
}

func (s *Session) act(fingerprint string, kind Kind, at int64, change func(*Card) bool) error {
	c := s.Cards[fingerprint]
	if c == nil {
		return ErrNotFound
	}
	if change(c) {
		s.bump(c)
		s.log(c, kind, at, &Run{})
	}
	return nil
}

// ClearResolved removes the resolved cards.
func (s *Session) ClearResolved() { s.keep(Resolved, 0) }

// Clear removes every card, and makes the session's health unknown.
func (s *Session) Clear() {
	for fingerprint := range s.Cards {
		s.remove(fingerprint)
	}
	s.Observed, s.Dropped, s.Trail.Steps = false, 0, nil
	s.Revision++
}

// Diagnosed stores a model's answer, or why there is none. The card keeps its version.
func (s *Session) Diagnosed(fingerprint string, version int, diagnosis *Diagnosis, problem string) error {
	c := s.Cards[fingerprint]
	switch {
	case c == nil:
		return ErrNotFound
	case c.Version != version:
		return ErrStale
	}
	if c.DiagnosisError = problem; diagnosis != nil {
		c.Memory.Diagnoses = slices.DeleteFunc(c.Memory.Diagnoses, func(d Diagnosis) bool { return d.Locale == diagnosis.Locale })
		c.Diagnosis, c.Memory.Diagnoses = diagnosis, append(c.Memory.Diagnoses, *diagnosis)
	}
	s.touch(fingerprint)
	return nil
}

// Edit changes a card outside the rules of its life, if the session has it.
func (s *Session) Edit(fingerprint string, change func(*Card)) {
	if c := s.Cards[fingerprint]; c != nil {
		change(c)
		s.bump(c)
	}
}

// Adopt adds a card that was made elsewhere, unless its fault already has one.
func (s *Session) Adopt(c *Card) {
	if s.Cards[c.Fingerprint] == nil {
		s.Cards[c.Fingerprint], s.Unsaved.Cards[c.Fingerprint] = c, true
		s.touch(c.Fingerprint)
	}
}

// Prune removes the oldest cards of each list that is over its bound.
func (s *Session) Prune(limits config.Cards) {
	s.Dropped += s.keep(Active, limits.MaxActiveErrors)
	s.keep(Resolved, limits.MaxResolvedHistory)
	s.keep(Ignored, limits.MaxIgnoredHistory)
}

func (s *Session) keep(status Status, limit int) (removed int) {
	if len(s.Cards) <= limit {
		return 0
	}
	cards := s.with(status)
	if removed = len(cards) - limit; removed <= 0 {
		return 0
	}
	if removed == 1 { // as after each new fault of a flood, which must not sort every time
		s.remove(slices.MaxFunc(cards, newestFirst).Fingerprint)
		return 1
	}
	slices.SortFunc(cards, newestFirst)
	for _, c := range cards[limit:] {
		s.remove(c.Fingerprint)
	}
	return removed
}

// Count returns the length of one list.
func (s *Session) Count(status Status) (n int) {
	for _, c := range s.Cards {
		if c.Status == status {
			n++
		}
	}
	return n
}

// list returns the cards with a status, newest first.
func (s *Session) list(status Status) []*Card {
	cards := s.with(status)
	slices.SortFunc(cards, newestFirst)
	return cards
}

func (s *Session) with(status Status) []*Card {
	cards := make([]*Card, 0, len(s.Cards))
	for _, c := range s.Cards {
		if c.Status == status {
			cards = append(cards, c)
		}
	}
	return cards
}

// activeCards spares each passing command a walk over all cards.
func (s *Session) activeCards() []*Card {
	if s.active == nil {
		s.active = s.with(Active)
	}
	return s.active
}

// newestFirst keeps the faults of one command in the order they were printed, as the first often causes the rest.
func newestFirst(a, b *Card) int {
	if order := cmp.Compare(b.ChangedAt(), a.ChangedAt()); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(b.Memory.LastStep, a.Memory.LastStep), cmp.Compare(a.Memory.Rank, b.Memory.Rank), cmp.Compare(a.Fingerprint, b.Fingerprint))
}

func (s *Session) remove(fingerprint string) {
	delete(s.Cards, fingerprint)
	s.touch(fingerprint)
}

func (s *Session) bump(c *Card) {
	c.Version++
	s.touch(c.Fingerprint)
}

func (s *Session) touch(fingerprint string) {
	if _, known := s.Unsaved.Cards[fingerprint]; !known {
		s.Unsaved.Cards[fingerprint] = false
	}
	s.active = nil
	s.Revision++
}

func (s *Session) log(c *Card, kind Kind, at int64, run *Run) {
	s.Unsaved.Changes = append(s.Unsaved.Changes, Change{
		At: at, Kind: kind, SessionID: s.ID, CallID: run.CallID, DurationMS: run.DurationMS,
		Fingerprint: c.Fingerprint, Type: c.ExceptionType, Summary: c.Summary, File: c.File, Line: c.Line,
	})
}
