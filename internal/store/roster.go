package store

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"lookout/internal/card"
)

// A roster is a copy of the sessions' rows, which keeps up by reading only those written since.
type roster struct {
	sequence int64 // as far as it has read
	byNumber map[int64]*listedSession
	latest   []*listedSession // first
}

type listedSession struct {
	SessionSummary
	number, sequence int64
	observed         bool
}

func (r *roster) update(q *queries) {
	sequence, removal := q.progressSince(r.sequence)
	if removal || sequence < r.sequence || r.byNumber == nil {
		*r = roster{byNumber: map[int64]*listedSession{}}
	} else if sequence == r.sequence {
		return
	}
	var row listedSession
	q.each(`SELECT n, sequence, id, host, project, title, parent, active, resolved, stuck, ended, observed, updated_at FROM sessions WHERE sequence > ?`, []any{r.sequence},
		[]any{&row.number, &row.sequence, &row.ID, &row.Host, &row.Project, &row.Title, &row.Parent, &row.Active, &row.Resolved, &row.Stuck, &row.Ended, &row.observed, &row.UpdatedAt}, func() {
			s := r.byNumber[row.number]
			if s == nil {
				s = new(listedSession)
				r.byNumber[row.number], r.latest = s, append(r.latest, s)
			}
			*s = row
			s.Health = card.HealthOf(s.Active, s.observed)
		})
	slices.SortFunc(r.latest, func(a, b *listedSession) int {
		return cmp.Or(cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(b.number, a.number))
	})
	if q.err == nil {
		r.sequence = sequence
	}
}

// in yields the sessions of a project, or of AllProjects, latest first.
func (r *roster) in(project string) iter.Seq[*listedSession] {
	return func(yield func(*listedSession) bool) {
		for _, s := range r.latest {
			if (project == AllProjects || s.Project == project) && !yield(s) {
				return
			}
		}
	}
}

// mentions takes a text in lower case.
func (s *listedSession) mentions(text string) bool {
	return text == "" || slices.ContainsFunc([]string{s.Title, s.ID, s.Project, s.Host}, func(field string) bool {
		return strings.Contains(strings.ToLower(field), text)
	})
}
