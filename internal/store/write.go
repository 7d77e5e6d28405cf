package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"time"

	"lookout/internal/card"
	"lookout/internal/config"
	"lookout/internal/redact"
)

// A writer changes sessions in memory, and saves each once when its transaction ends.
type writer struct {
	*queries
	masker
	sessions map[string]*openSession
	order    []*openSession
	fixes    map[[2]string]*card.Fix // by project and fingerprint

	sequence  int64 // the latest
	day, dawn int64 // the store's day, and when it began
}

type openSession struct {
	*card.Session
	number   int64
	revision int64 // as loaded
}

func newWriter(ctx context.Context, tx *sql.Tx) *writer {
	w := &writer{queries: newQueries(ctx, tx), sessions: map[string]*openSession{}, fixes: map[[2]string]*card.Fix{}}
	w.one(`SELECT (SELECT value FROM marks WHERE name = 'sequence'), (SELECT value FROM marks WHERE name = 'day'), (SELECT value FROM marks WHERE name = 'dawn')`,
		nil, &w.sequence, &w.day, &w.dawn)
	return w
}

// Apply records activities in one transaction, after any that are waiting in the spool.
// It returns the notes that are due in the sessions named by tell.
func (s *Store) Apply(ctx context.Context, activities []card.Activity, settings *config.Settings, tell ...string) (notes []card.Note, err error) {
	var taken []string
	err = s.write(ctx, func(w *writer) error {
		if !settings.Journal.HoldRetention {
			w.expire(time.Now(), settings.RetentionDays)
		}
		taken = w.takeSpool(s.home, settings.Cards)
		for _, a := range activities {
			w.apply(a, settings.Cards)
		}
		for _, id := range tell {
			notes = append(notes, w.open(redact.String(id)).TakeNote())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	removeSpooled(s.home, taken)
	return notes, nil
}

// Update changes one session, whose cards come without their evidence. If change fails, nothing is stored.
func (s *Store) Update(ctx context.Context, id string, limits config.Cards, change func(*card.Session) error) error {
	return s.write(ctx, func(w *writer) error {
		session := w.open(redact.String(id))
		err := change(session.Session)
		session.Prune(limits)
		return err
	})
}

// Prune applies lowered bounds to every session.
func (s *Store) Prune(ctx context.Context, limits config.Cards) error {
	return s.write(ctx, func(w *writer) error {
		for _, id := range w.texts(`SELECT id FROM sessions WHERE active > ? OR resolved > ? OR ignored > ?`,
			limits.MaxActiveErrors, limits.MaxResolvedHistory, limits.MaxIgnoredHistory) {
			w.open(id).Prune(limits)
			w.save() // one at a time, as there may be thousands
		}
		for _, id := range w.texts(`SELECT DISTINCT id FROM sessions JOIN cards ON session = n WHERE `+contextOver, limits.MaxErrorContextLines) {
			s, long := w.open(id), map[string]*card.Card{}
			w.loadCards(long, `SELECT card, evidence FROM cards WHERE `+contextOver+` AND session = ?`, limits.MaxErrorContextLines, s.number)
			for fingerprint, c := range long {
				c.Shorten(limits.MaxErrorContextLines)
				s.Edit(fingerprint, func(stored *card.Card) { stored.Evidence = c.Evidence })
				s.Unsaved.Cards[fingerprint] = true
			}
			w.save()
		}
		return nil
	})
}

const contextOver = `json_array_length(CAST(evidence AS TEXT), '$.rawContext') > ?`

func (w *writer) open(id string) *openSession {
	s := w.sessions[id]
	if s == nil {
		s = new(openSession)
		if s.Session, s.number = w.loadSession(id); s.number != 0 {
			w.loadCards(s.Cards, `SELECT card, NULL FROM cards WHERE session = ?`, s.number)
		}
		s.revision, w.sessions[id], w.order = s.Revision, s, append(w.order, s)
	}
	return s
}

func (w *writer) apply(a card.Activity, limits config.Cards) {
	a = w.mask(a)
	s := w.open(a.Session.ID)
	if run := a.Run; run != nil && run.Done && run.Key != "" && len(run.Sightings) > 0 {
		sum := sha256.Sum256([]byte(run.Key))
		if w.exec(`INSERT OR IGNORE INTO calls VALUES (?, ?, ?)`, int64(binary.BigEndian.Uint64(sum[:])>>1), w.numberOf(s), w.day) == 0 {
			a.Run = nil
		}
	}
	logged := len(s.Unsaved.Changes)
	s.Apply(a, func(fingerprint string) *card.Fix { return w.pastFix(s.Project, fingerprint) })
	for _, change := range s.Unsaved.Changes[logged:] {
		if change.Kind == card.KindFixed {
			w.saveFix(s, s.Cards[change.Fingerprint])
		}
	}
	if len(s.Unsaved.Changes) > logged {
		s.Prune(limits)
	}
}

// numberOf gives a new session its row, which save fills in.
func (w *writer) numberOf(s *openSession) int64 {
	if s.number == 0 {
		w.one(`INSERT INTO sessions VALUES (NULL, ?, '', '', '', '', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, x'') RETURNING n`, []any{s.ID}, &s.number)
	}
	return s.number
}

// save writes the open sessions and forgets them.
func (w *writer) save() {
	var sequence int64
	passes := latestPasses{}
	for _, s := range w.order {
		if s.number == 0 && s.Revision == 0 {
			continue // only looked at
		}
		if sequence == 0 {
			sequence = w.nextSequence()
		}
		w.saveSession(s, sequence)
		passes.add(s)
	}
	w.savePasses(passes)
	w.order = nil
	clear(w.sessions)
}

func (w *writer) nextSequence() int64 {
	w.sequence++
	w.setMark("sequence", w.sequence)
	return w.sequence
}

func (w *writer) saveSession(s *openSession, sequence int64) {
	number, stuck := w.numberOf(s), 0
	for _, c := range s.Cards {
		if c.Stuck && c.Status == card.Active {
			stuck++
		}
	}
	w.exec(`UPDATE sessions SET host = ?, project = ?, title = ?, parent = ?, created_at = ?, updated_at = ?, ended = ?, revision = ?, observed = ?,
		dropped = ?, active = ?, resolved = ?, ignored = ?, stuck = ?, written_at = ?, day = ?, sequence = ?, trail = ? WHERE n = ?`,
		s.Host, s.Project, s.Title, s.Parent, s.CreatedAt, s.UpdatedAt, s.Ended, s.Revision, s.Observed,
		s.Dropped, s.Count(card.Active), s.Count(card.Resolved), s.Count(card.Ignored), stuck, time.Now().UnixMilli(), w.day, sequence, w.encode(s.Trail.Compact()), number)

	for fingerprint, withEvidence := range s.Unsaved.Cards {
		if c := s.Cards[fingerprint]; c != nil {
			w.saveCard(number, c, withEvidence)
		} else {
			w.exec(`DELETE FROM cards WHERE session = ? AND fingerprint = ?`, number, fingerprint)
		}
	}
	for i, change := range s.Unsaved.Changes {
		w.exec(`INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?)`, number, change.At, string(change.Kind), w.day, w.encode(&s.Unsaved.Changes[i]))
	}
	for _, wrong := range s.Unsaved.Retracted {
		w.exec(`DELETE FROM changes WHERE session = ?1 AND CAST(change AS TEXT) ->> 'callId' = ?2 AND CAST(change AS TEXT) ->> 'fingerprint' = ?3`,
			number, wrong.CallID, wrong.Fingerprint)
	}
	w.trimHistory(s)
}
