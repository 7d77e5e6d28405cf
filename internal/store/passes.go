package store

import "strings"

// scopeSeparator cannot occur in an argument.
const scopeSeparator = "\x00"

// latestPasses spares the table all but the last pass of each check.
type latestPasses map[passedCheck]passing

type passedCheck struct {
	project, dir, command, scope string
	startupOnly                  bool
}

type passing struct{ at, session int64 }

func (p latestPasses) add(s *openSession) {
	for _, pass := range s.Unsaved.Passes {
		check := passedCheck{s.Project, pass.Check.Dir, pass.Check.Command, strings.Join(pass.Check.Scope, scopeSeparator), pass.StartupOnly}
		if last, known := p[check]; !known || pass.At > last.at {
			p[check] = passing{pass.At, s.number}
		}
	}
}

func (w *writer) savePasses(passes latestPasses) {
	for check, last := range passes {
		w.exec(`INSERT INTO passes VALUES (?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET at = excluded.at, session = excluded.session, day = excluded.day WHERE excluded.at > at`,
			check.project, check.dir, check.command, check.scope, check.startupOnly, last.at, last.session, w.day)
	}
}
