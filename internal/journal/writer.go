// Package journal keeps events as redacted lines in files that many processes share.
//
// Two locks guard a folder. The write lock is held briefly: to append, to rename
// or remove a file, and to open all files at one moment. The tidy lock is held for
// long work: compression, retention and Forget. That work goes to a temporary file,
// which one rename puts in place, so a kill at any point neither loses nor doubles a line.
package journal

import (
	"bytes"
	"cmp"
	"fmt"
	"sync"
	"time"

	"lookout/internal/config"
	"lookout/internal/event"
	"lookout/internal/userfile"
)

const (
	// A flood of lines is written every burstPause or burstSize, as a write has a cost of its own.
	burstPause = 10 * time.Millisecond
	burstSize  = 512 << 10

	// While writing fails, it is tried again every retryAfter, and up to maxHeld bytes wait for it.
	retryAfter = time.Second
	maxHeld    = 8 << 20
)

// Options configure a Writer.
type Options struct {
	Home   string // Lookout's data folder
	Config *config.Live
	// DefaultDir is the folder unless a setting names one. Empty is under Home.
	DefaultDir string
	// Report is told of failures, from any goroutine. Writing goes on after them.
	Report func(error)
	Now    func() time.Time // nil is the system's clock
}

// contain reports a panic on one of the journal's own goroutines, which would otherwise end a host's hook.
func (o *Options) contain() {
	if mistake := recover(); mistake != nil {
		o.Report(fmt.Errorf("the journal failed: %v", mistake))
	}
}

// A Writer is safe for concurrent use. It touches no file until it has a line to write.
type Writer struct {
	Options
	tidying sync.WaitGroup

	mu       sync.Mutex
	settings *config.Journal
	gate     gate
	encoder  event.Encoder
	buffer   []byte
	since    time.Time   // when its first line came
	timer    *time.Timer // running while lines wait
	hurried  bool        // the timer is set for the end of a burst
	flushed  time.Time
	out      *output
	failure  error // of the last write
	dropped  int
}

// NewWriter returns a Writer, which must be closed.
func NewWriter(options Options) *Writer {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Writer{Options: options}
}

// Write journals an event, unless the settings leave it out.
func (w *Writer) Write(e *event.Event) {
	settings := &w.Config.Get().Journal
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.gate.admits(e, settings) {
		return
	}
	if w.settings != settings && w.failure == nil {
		w.flush() // earlier lines go where the earlier settings said
	}
	w.settings = settings
	line, err := w.encoder.Encode(e, settings.TimestampFormat)
	switch {
	case err != nil:
		w.Report(fmt.Errorf("a %s event was not journaled: %w", e.Type, err))
	case saysNothing(e, line):
	case w.failure != nil && len(w.buffer) > maxHeld:
		w.dropped++
	default:
		held := len(w.buffer)
		if held == 0 {
			w.since = time.Now()
		}
		if w.buffer = appendLine(w.buffer, line, w.encoder.Own(), e.Type); len(w.buffer)-held > userfile.MaxLine {
			w.buffer = bytes.Clone(w.buffer[:held])
			w.Report(fmt.Errorf("a %s event was not journaled: it is %w", e.Type, userfile.ErrLongLine))
		}
		w.schedule()
	}
}

// schedule writes the buffer now, or sees to it that it will be.
func (w *Writer) schedule() {
	full := len(w.buffer) >= w.settings.HighWatermarkBytes
	switch {
	case w.failure != nil:
	case w.hurried && len(w.buffer) >= burstSize:
		w.writeBuffer() // the timer runs on, as setting it wakes another thread
	case !w.settings.Buffer, full && !w.hurried && time.Since(w.flushed) >= burstPause:
		w.flush()
	case full && !w.hurried:
		w.flushAfter(burstPause)
		w.hurried = true
	case w.timer == nil:
		w.flushAfter(time.Duration(w.settings.FlushIntervalMS) * time.Millisecond)
	}
}

func (w *Writer) flushAfter(wait time.Duration) {
	w.stopTimer()
	w.timer = time.AfterFunc(wait, func() {
		defer w.contain()
		w.Flush()
	})
}

func (w *Writer) stopTimer() {
	if w.timer != nil {
		w.timer.Stop()
	}
	w.timer, w.hurried = nil, false
}

// Flush writes the lines that are waiting.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
}

func (w *Writer) flush() {
	if w.stopTimer(); len(w.buffer) > 0 {
		w.writeBuffer()
	}
}

func (w *Writer) writeBuffer() {
	unwritten, err := w.append(w.buffer)
	w.buffer, w.flushed = w.buffer[:copy(w.buffer, unwritten)], time.Now()
	if len(w.buffer) == 0 && cap(w.buffer) > 4*burstSize {
		w.buffer, w.encoder = nil, event.Encoder{}
	}
	if err != nil && w.failure == nil {
		w.Report(fmt.Errorf("the journal cannot be written: %w", err))
	} else if err == nil && w.dropped > 0 {
		w.Report(w.loss())
	}
	if w.failure = err; err != nil {
		w.flushAfter(retryAfter)
	}
}

func (w *Writer) append(lines []byte) (unwritten []byte, err error) {
	dir, err := Folder(w.Home, cmp.Or(w.settings.Dir, w.DefaultDir))
	if err != nil {
		return lines, err
	}
	if w.out == nil || w.out.dir != dir {
		w.out = &output{dir: dir, Options: &w.Options, tidying: &w.tidying}
	}
	return w.out.append(lines, w.since, w.settings)
}

func (w *Writer) loss() error {
	lost := w.dropped + bytes.Count(w.buffer, newline)
	w.dropped, w.buffer = 0, nil
	return fmt.Errorf("the journal lost %d of its lines: %w", lost, w.failure)
}

// Close writes what is waiting and finishes compression. It fails if lines could not be written.
func (w *Writer) Close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.flush(); w.failure != nil {
		w.stopTimer()
		err, w.failure = w.loss(), nil
	}
	w.tidying.Wait()
	return err
}
