// Package recorder takes events in, and puts journal lines and cards out.
package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"lookout/internal/card"
	"lookout/internal/config"
	"lookout/internal/event"
	"lookout/internal/memo"
	"lookout/internal/plain"
	"lookout/internal/project"
	"lookout/internal/redact"
	"lookout/internal/store"
)

const (
	// flushAfter gathers a burst of events into one transaction, and still looks instant on the page.
	flushAfter = 30 * time.Millisecond
	// In a flood, which no page can follow anyway, larger transactions write each session fewer times.
	floodSize       = 256
	floodFlushAfter = 300 * time.Millisecond
	// maxPending is the number of activities at which Record waits for the store.
	maxPending = 4096

	maxTitle = 300 // bytes
)

// A Journal keeps events as redacted lines. It reports its own failures.
type Journal interface {
	// Write must not keep e, or anything that e points to.
	Write(e *event.Event)
	Close() error
}

// Options configure a Recorder.
type Options struct {
	Home    string
	Config  *config.Live
	Journal Journal // nil keeps none
	// Report is told of failures, from any goroutine. Recording goes on after them.
	Report func(error)
	// Wait is how long to wait for a locked store before spooling; zero is store.DefaultWait.
	Wait time.Duration
}

// A Recorder is safe for concurrent use. It opens the store when it first needs it.
type Recorder struct {
	Options

	mu       sync.Mutex
	pending  []card.Activity
	timer    *time.Timer // running while something waits to be flushed
	streams  map[string]*stream
	idle     *stream         // for the next command
	spare    []card.Activity // for the next pending
	files    memo.Memo[[2]string, string]
	commands memo.Memo[[2]string, *parsedCommand]
	projects memo.Memo[string, string]
	known    memo.Memo[event.Session, knownSession]
	latest   knownSession
	finder   project.Finder
	closed   bool

	flushing sync.Mutex // held without mu, so a slow store does not hold up Record
	store    *store.Store
	unopened error // why Prepare failed, until that has been told
}

type knownSession struct {
	session event.Session
	info    card.Info
}

// New returns a Recorder, which must be closed.
func New(options Options) *Recorder {
	options.Wait = cmp.Or(options.Wait, store.DefaultWait)
	return &Recorder{Options: options, streams: map[string]*stream{}}
}

// Prepare opens the store on another core, for a process that will need it in a moment while someone waits.
func (r *Recorder) Prepare() {
	r.flushing.Lock()
	go func() {
		defer r.flushing.Unlock()
		defer r.contain()
		r.unopened = r.open()
	}()
}

// Record journals an event and queues what it means for the session's cards. It
// keeps nothing that e points to. For the end of a command it returns the faults that it showed.
func (r *Recorder) Record(e *event.Event) []card.Sighting {
	settings := &r.Config.Get().Settings
	if !settings.Enabled {
		return nil
	}
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return nil
	}
	var sightings []card.Sighting
	if e.Session.ID != "" {
		sightings = r.observe(e, settings)
	}
	if r.Journal != nil && e.Type != "" && !e.Imported && (e.Call == nil || e.Call.Direction != event.Running) {
		r.Journal.Write(e)
	}
	full := len(r.pending) >= maxPending
	r.mu.Unlock()
	if full {
		r.flushAndReport()
	}
	return sightings
}

func (r *Recorder) observe(e *event.Event, settings *config.Settings) []card.Sighting {
	call := e.Call
	if call != nil && call.Direction == event.Before {
		return nil
	}
	info, known := r.sessionInfo(e)
	a := card.Activity{Session: info, At: e.Time.UnixMilli(), Ended: e.Session.Ended}
	switch {
	case call == nil:
		if known && e.Type != "" && !a.Ended {
			return nil
		}
	case call.Direction == event.Running:
		r.feed(e, info, settings)
		return nil
	case call.Command != "" || len(r.streams) > 0 && r.streams[keyOf(e)] != nil:
		a.Run = r.finish(e, info, settings)
	case known && (call.Status == event.StatusError || len(call.Edited) == 0):
		return nil
	}
	if call != nil && call.Status != event.StatusError {
		for _, file := range call.Edited {
			a.Edited = append(a.Edited, r.fileName(info.Project, file))
		}
	}
	r.pending = append(r.pending, a)
	if r.flushSoon(); len(r.pending) == floodSize && r.timer.Stop() {
		r.timer.Reset(floodFlushAfter)
		r.pending = slices.Grow(r.pending, maxPending-floodSize)
	}
	if a.Run == nil {
		return nil
	}
	return a.Run.Sightings
}

// sessionInfo also reports whether the session has been seen in this form before.
func (r *Recorder) sessionInfo(e *event.Event) (card.Info, bool) {
	s := e.Session
	if s.Ended = false; s.Dir == "" && e.Call != nil {
		s.Dir = e.Call.Dir
	}
	if s == r.latest.session {
		return r.latest.info, true
	} else if known, ok := r.known[s]; ok {
		r.latest = known
		return known.info, true
	}
	s = event.Session{ID: own(s.ID), Host: own(s.Host), Dir: own(s.Dir), Title: own(s.Title), Parent: own(s.Parent)}
	root, known := r.projects[s.Dir]
	if !known {
		root = r.projects.Put(s.Dir, project.Root(s.Dir))
	}
	r.latest = r.known.Put(s, knownSession{s, card.Info{ID: s.ID, Host: s.Host, Project: root, Title: safe(s.Title, maxTitle), Parent: s.Parent}})
	return r.latest.info, false
}

func (r *Recorder) fileName(root, file string) string {
	if name, known := r.files[[2]string{root, file}]; known {
		return name
	}
	name := safe(project.Relative(root, file), maxCommand)
	if len(file) < maxCommand {
		r.files.Put([2]string{root, own(file)}, name)
	}
	return name
}

// own copies text that is kept, as an event's strings may point into its reader's buffer.
func own(text string) string { return strings.Clone(text) }

// safe returns a redacted, bounded copy of text.
func safe(text string, limit int) string {
	return own(plain.Clip(plain.Text(redact.String(text)), limit))
}

func (r *Recorder) flushSoon() {
	if r.timer == nil {
		r.timer = time.AfterFunc(flushAfter, r.flushAndReport)
	}
}

// contain reports a panic on one of the recorder's own goroutines. Nobody else can, and a hook must exit 0.
func (r *Recorder) contain() {
	if mistake := recover(); mistake != nil {
		r.Report(fmt.Errorf("storing cards failed: %v", mistake))
	}
}

func (r *Recorder) flushAndReport() {
	defer r.contain()
	if err := r.Flush(); err != nil {
		r.Report(err)
	}
}

// Flush stores what is queued. If the store fails, it goes to the spool and is not lost.
func (r *Recorder) Flush() error {
	_, err := r.flush()
	return err
}

// Note flushes, and returns what the agent of a session should now be told. Each note is given once.
func (r *Recorder) Note(session string) card.Note {
	if settings := r.Config.Get(); !settings.Enabled || !settings.AgentHints {
		return card.Note{}
	}
	notes, err := r.flush(session)
	if err != nil {
		r.Report(err)
		return card.Note{}
	}
	return notes[0]
}

func (r *Recorder) flush(tell ...string) ([]card.Note, error) {
	r.flushing.Lock()
	defer r.flushing.Unlock()

	r.mu.Lock()
	if r.timer != nil {
		r.timer.Stop()
	}
	r.pending = append(r.pending, r.previews()...)
	activities := r.pending
	r.pending, r.spare, r.timer = r.spare[:0], activities, nil
	r.mu.Unlock()
	defer clear(activities)
	if len(activities) == 0 && len(tell) == 0 {
		return nil, nil
	}

	notes, err := r.apply(activities, tell)
	if err != nil && len(activities) > 0 {
		if spoolErr := store.Spool(r.Home, activities); spoolErr != nil {
			return nil, fmt.Errorf("cards were not stored: %w", errors.Join(err, spoolErr))
		}
		return nil, fmt.Errorf("cards will be stored later: %w", err)
	}
	return notes, err
}

func (r *Recorder) open() (err error) {
	if err, r.unopened = r.unopened, nil; err == nil && r.store == nil {
		r.store, err = store.Open(context.Background(), r.Home, r.Wait)
	}
	return err
}

func (r *Recorder) apply(activities []card.Activity, tell []string) ([]card.Note, error) {
	if err := r.open(); err != nil {
		return nil, err
	}
	// What was recorded is stored even while the process shuts down.
	return r.store.Apply(context.Background(), activities, &r.Config.Get().Settings, tell...)
}

// Close ends the commands that are still running, and writes everything out.
func (r *Recorder) Close() error { return r.end((*store.Store).Close) }

// Leave is a quicker Close, for a process that is about to exit.
func (r *Recorder) Leave() error { return r.end((*store.Store).Leave) }

func (r *Recorder) end(release func(*store.Store) error) error {
	r.mu.Lock()
	r.closed = true
	for key := range r.streams {
		r.abandon(key)
	}
	r.mu.Unlock()

	problems := []error{r.Flush()}
	if r.Journal != nil {
		problems = append(problems, r.Journal.Close())
	}
	r.flushing.Lock()
	defer r.flushing.Unlock()
	if r.store != nil {
		problems = append(problems, release(r.store))
		r.store = nil
	}
	return errors.Join(problems...)
}
