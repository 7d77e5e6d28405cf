package recorder

import (
	"cmp"
	"crypto/rand"
	"io"
	"os"
	"strings"

	"lookout/internal/card"
	"lookout/internal/command"
	"lookout/internal/config"
	"lookout/internal/detect"
	"lookout/internal/event"
	"lookout/internal/plain"
	"lookout/internal/redact"
)

const maxCommand = 4 << 10 // bytes shown on a card

type parsedCommand struct {
	command.Line
	text string // redacted
}

// keyOf returns a string of its own.
func keyOf(e *event.Event) string {
	if e.Call.Key != "" || e.Call.ID == "" {
		return own(e.Call.Key)
	}
	return e.Session.ID + "\x00" + e.Call.ID
}

// start begins to scan a command's output.
func (r *Recorder) start(e *event.Event, runKey string, session card.Info, settings *config.Settings) *stream {
	key := [2]string{e.Call.Command, cmp.Or(e.Call.Dir, e.Session.Dir)}
	parsed := r.commands[key]
	if parsed == nil {
		key = [2]string{own(key[0]), own(key[1])}
		redacted := redact.String(key[0])
		parsed = &parsedCommand{command.Parse(redacted, key[1]), plain.Clip(plain.Text(redacted), maxCommand)}
		if len(redacted) < maxCommand {
			r.commands.Put(key, parsed)
		}
	}
	s := r.idle
	if r.idle = nil; s == nil {
		s = &stream{scanner: new(detect.Scanner)}
	}
	*s = stream{session: session, scanner: s.scanner, run: card.Run{
		Key: runKey, CallID: own(e.Call.ID), Command: parsed.text, Family: parsed.Family, Checks: parsed.Checks,
		ReadOnly: parsed.ReadOnly, Mode: card.ModeResult, History: e.Imported,
	}}
	s.scanner.Reset(detect.Options{Command: parsed.Line, Project: session.Project, ContextLines: settings.MaxErrorContextLines})
	return s
}

// finish scans the output of a command that has ended.
func (r *Recorder) finish(e *event.Event, session card.Info, settings *config.Settings) *card.Run {
	call, key := e.Call, keyOf(e)
	s := r.streams[key]
	if s == nil {
		s = r.start(e, key, session, settings)
	} else if delete(r.streams, key); !call.Continues {
		s.scanner.Reset(s.scanner.Options)
	}
	if !scanFiles(s.scanner, call.OutputFiles) {
		s.scanner.WriteString(call.Output)
	}
	if call.Continues {
		s.ends.add(call.Output)
		call.Output, call.OutputLength = s.ends.text()
	}

	result := s.scanner.Finish(call.ExitCode).Located(&r.finder, session.Project)
	if result.Mistake != nil {
		r.Report(result.Mistake)
	}
	run := s.report(result)
	r.idle = s
	run.Done, run.DurationMS = true, call.DurationMS
	if call.ExitCode != nil {
		run.ExitCode = new(*call.ExitCode)
	}
	if len(run.Sightings) > 0 && run.Key == "" {
		run.Key = rand.Text() // the spool may be read twice
	}
	if len(run.Sightings) > 0 && call.Shown != "" {
		markHidden(run.Sightings, call.Shown)
	}
	return run
}

// scanFiles reports whether the files stood in for the output. Hosts remove them after a while.
func scanFiles(scanner *detect.Scanner, paths []string) bool {
	for _, path := range paths {
		if err := scanFile(scanner, path); err != nil {
			scanner.Reset(scanner.Options)
			return false
		}
	}
	return len(paths) > 0
}

func scanFile(scanner *detect.Scanner, path string) error {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, os.ErrInvalid)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(scanner, file)
	scanner.WriteString("\n")
	return err
}

// markHidden marks the faults whose message or file is not in what the agent saw.
func markHidden(sightings []card.Sighting, shown string) {
	shown = redact.String(plain.Text(shown))
	for i := range sightings {
		seen := &sightings[i]
		message, _, _ := strings.Cut(seen.RootMessage, "\n")
		file := seen.File[strings.LastIndexByte(seen.File, '/')+1:]
		seen.Hidden = !strings.Contains(shown, strings.TrimSuffix(message, "…")) || !strings.Contains(shown, file)
	}
}
