package store

import (
	"context"
	"database/sql"
	"strings"
	"sync"

	"lookout/internal/card"
)

// rankedFaults is the length of each ranking.
const rankedFaults = 5

// An OverviewQuery selects what an Overview holds.
type OverviewQuery struct {
	Project string // AllProjects, or one whose faults are then ranked too
	Period  Period
	// Search, OpenOnly and Limit narrow the list of sessions, and nothing else.
	Search   string
	OpenOnly bool
	Limit    int
}

// A Period is a run of equal buckets of time, in epoch milliseconds.
type Period struct {
	Start   int64 `json:"start"`
	Step    int64 `json:"step"`
	Buckets int   `json:"buckets"`
}

// An Overview sums up projects and sessions, latest first.
type Overview struct {
	Revision int64            `json:"revision"`
	Period   Period           `json:"period"`
	Projects []ProjectSummary `json:"projects"`
	Sessions []SessionSummary `json:"sessions"`
	Matching int              `json:"matching"` // sessions, before the limit
	Frequent []RankedFault    `json:"frequent"`
	Costly   []RankedFault    `json:"costly"`
}

// A ProjectSummary is one project. Sessions that named no folder share the one with an empty path.
type ProjectSummary struct {
	Path      string      `json:"path"`
	Health    card.Health `json:"health"`
	Active    int         `json:"active"` // distinct faults, as the project's view has them
	Stuck     int         `json:"stuck"`
	Sessions  int         `json:"sessions"`
	EndedOpen int         `json:"endedOpen"` // sessions that ended with active cards
	UpdatedAt int64       `json:"updatedAt"`
	// Seen counts, for each bucket of the period, the times that a command showed a fault.
	Seen  []int `json:"seen"`
	Fixed []int `json:"fixed"`
}

// A SessionSummary is one session.
type SessionSummary struct {
	card.Info
	Health    card.Health `json:"health"`
	Active    int         `json:"active"`
	Resolved  int         `json:"resolved"`
	Stuck     int         `json:"stuck"`
	Ended     bool        `json:"ended"`
	UpdatedAt int64       `json:"updatedAt"`
	Seen      []int       `json:"seen"`
}

// A RankedFault is one fault's toll across the sessions of a project.
type RankedFault struct {
	Fingerprint string `json:"fingerprint"`
	Summary     string `json:"summary"`
	Place       string `json:"place,omitzero"`
	SessionID   string `json:"sessionId"` // the latest that has it
	Sessions    int    `json:"sessions"`
	Occurrences int    `json:"occurrences"`
	SpentMS     int64  `json:"spentMs"`
}

// An Overviewer sums up a store. It remembers the sessions and the projects' summaries, so a write
// costs only those that it changed. It is safe for concurrent use.
type Overviewer struct {
	store *Store

	mu       sync.Mutex
	from     *sql.DB // which another takes the place of when the file is replaced
	sessions roster
	projects map[string]knownProject
}

// NewOverviewer returns one that knows nothing yet.
func NewOverviewer(s *Store) *Overviewer {
	return &Overviewer{store: s}
}

// A projectState changes with every write to a project.
type projectState struct {
	sessions, active, stuck, endedOpen int
	observed                           bool
	updatedAt, sequence                int64
}

func (p *projectState) add(s *listedSession) {
	p.sessions, p.active, p.stuck = p.sessions+1, p.active+s.Active, p.stuck+s.Stuck
	p.observed, p.updatedAt, p.sequence = p.observed || s.observed, max(p.updatedAt, s.UpdatedAt), max(p.sequence, s.sequence)
	if s.Ended && s.Active > 0 {
		p.endedOpen++
	}
}

// A knownProject is what has been worked out for one state of a project.
type knownProject struct {
	state         projectState
	active, stuck int
	period        Period
	seen, fixed   []int
}

// Overview answers a query. Its lists are shared, and must not be changed.
func (v *Overviewer) Overview(ctx context.Context, query OverviewQuery) (o Overview, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if db, _, err := v.store.database(ctx); err != nil {
		return o, v.store.explain(err)
	} else if db != v.from {
		v.from, v.sessions, v.projects = db, roster{}, map[string]knownProject{}
	}
	err = v.store.read(ctx, func(q *queries) error {
		v.sessions.update(q)
		o = Overview{Revision: v.sessions.sequence, Period: query.Period, Projects: v.projectSummaries(q, query)}
		o.Sessions, o.Matching = v.sessionSummaries(q, query)
		if query.Project != AllProjects {
			o.Frequent, o.Costly = q.rank(query.Project, "occurrences"), q.rank(query.Project, "spent_ms")
		}
		return nil
	})
	return o, err
}

func (v *Overviewer) projectSummaries(q *queries, query OverviewQuery) (projects []ProjectSummary) {
	states := map[string]*projectState{}
	for s := range v.sessions.in(query.Project) {
		if states[s.Project] == nil {
			states[s.Project], projects = new(projectState), append(projects, ProjectSummary{Path: s.Project})
		}
		states[s.Project].add(s)
	}
	for i := range projects {
		p := &projects[i]
		known := v.project(q, p.Path, *states[p.Path], query.Period)
		p.Sessions, p.EndedOpen, p.UpdatedAt = known.state.sessions, known.state.endedOpen, known.state.updatedAt
		p.Active, p.Stuck, p.Seen, p.Fixed = known.active, known.stuck, known.seen, known.fixed
		p.Health = card.HealthOf(p.Active, known.state.observed)
	}
	return projects
}

func (v *Overviewer) project(q *queries, path string, state projectState, period Period) knownProject {
	known := v.projects[path]
	if known.state != state {
		known = knownProject{state: state, active: state.active, stuck: state.stuck}
		if state.active > 0 && path != AllProjects {
			known.active, known.stuck = q.countOpen(path)
		}
	}
	if known.period != period {
		known.period = period
		known.seen, known.fixed = q.trend(period, `s.project = ?4 AND s.written_at >= ?1`, path)
	}
	if q.err == nil {
		v.projects[path] = known
	}
	return known
}

// countOpen counts what Project would list as active, reading only the cards that need it.
func (q *queries) countOpen(project string) (active, stuck int) {
	var lastPass int64
	q.one(`SELECT coalesce(max(at), 0) FROM passes WHERE project = ?`, []any{project}, &lastPass)
	var row merged
	var isStuck bool
	var doubtful []merged
	// With one max(), SQLite takes the other columns from the row that has it.
	q.each(`SELECT fingerprint, n, latest, stuck > 0 AND (SELECT CAST(card AS TEXT) ->> 'stuck' FROM cards WHERE rowid = id) FROM (
			SELECT c.rowid AS id, c.fingerprint, c.status, s.n, s.stuck, max(c.changed_at) AS latest
			FROM sessions s JOIN cards c ON c.session = s.n WHERE s.project = ? GROUP BY c.fingerprint
		) WHERE status = 'active'`, []any{project}, []any{&row.fingerprint, &row.number, &row.changedAt, &isStuck}, func() {
		if row.project = project; row.changedAt < lastPass {
			doubtful = append(doubtful, row)
			return
		}
		if active++; isStuck {
			stuck++
		}
	})
	for _, m := range doubtful {
		if c := q.loadMerged(&m, map[string]*card.Card{}); c.Status == card.Active {
			if active++; c.Stuck {
				stuck++
			}
		}
	}
	return active, stuck
}

// trend counts the changes of the sessions s that a condition on parameter 4 selects.
func (q *queries) trend(period Period, condition string, arg any) (seen, fixed []int) {
	seen, fixed = make([]int, period.Buckets), make([]int, period.Buckets)
	var bucket, shown, closed int
	q.each(`SELECT (c.at - ?1) / ?2 AS bucket, sum(c.kind IN ('seen', 'regressed', 'stuck')), sum(c.kind IN ('fixed', 'resolved'))
		FROM sessions s JOIN changes c ON c.session = s.n WHERE `+condition+` AND c.at >= ?1 AND c.at < ?1 + ?2 * ?3 GROUP BY bucket`,
		[]any{period.Start, period.Step, period.Buckets, arg}, []any{&bucket, &shown, &closed}, func() { seen[bucket], fixed[bucket] = shown, closed })
	return seen, fixed
}

func (v *Overviewer) sessionSummaries(q *queries, query OverviewQuery) (sessions []SessionSummary, matching int) {
	search := strings.ToLower(query.Search)
	for s := range v.sessions.in(query.Project) {
		if query.OpenOnly && s.Active == 0 || !s.mentions(search) {
			continue
		}
		if matching++; matching <= query.Limit {
			summary := s.SessionSummary
			summary.Seen, _ = q.trend(query.Period, `s.n = ?4`, s.number)
			sessions = append(sessions, summary)
		}
	}
	return sessions, matching
}

// rank returns the project's faults with the highest sums of a column. Ignored cards do not count.
func (q *queries) rank(project, column string) (faults []RankedFault) {
	var row RankedFault
	var data []byte
	q.each(`SELECT fingerprint, session, sessions, occurrences, spent_ms, (SELECT card FROM cards WHERE rowid = id) FROM (
			SELECT c.rowid AS id, c.fingerprint, s.id AS session, count(*) AS sessions, sum(c.occurrences) AS occurrences,
				sum(c.spent_ms) AS spent_ms, max(c.changed_at) AS latest
			FROM sessions s JOIN cards c ON c.session = s.n WHERE s.project = ? AND c.status != 'ignored'
			GROUP BY c.fingerprint HAVING sum(c.`+column+`) > 0 ORDER BY sum(c.`+column+`) DESC, latest DESC LIMIT ?
		) ORDER BY `+column+` DESC, latest DESC`, []any{project, rankedFaults},
		[]any{&row.Fingerprint, &row.SessionID, &row.Sessions, &row.Occurrences, &row.SpentMS, &data}, func() {
			var c card.Card
			q.decode(data, &c)
			row.Summary, row.Place = c.Summary, c.Place()
			faults = append(faults, row)
		})
	return faults
}
