package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"lookout/internal/config"
	"lookout/internal/event"
)

// An output is a Writer's hold on one folder. It opens the file anew for each
// write, so it never writes to one that another process has moved or replaced.
type output struct {
	*Options
	dir     string
	tidying *sync.WaitGroup
	queued  atomic.Bool // a tidying is waiting for its turn

	ready   bool   // the folder is made, remembered and ignored
	stalled bool   // the lock's last holder kept it too long
	stuck   bool   // the last rotation failed
	name    string // of the live file
	namedBy [2]string
}

// append writes lines that have waited since some time, and returns those that it could not.
func (o *output) append(lines []byte, since time.Time, settings *config.Journal) (unwritten []byte, err error) {
	if _, err := os.Stat(o.dir); err != nil {
		if err := os.MkdirAll(o.dir, 0o700); err != nil {
			return lines, err
		}
		o.ready = false
	}
	wait := lockWait
	if o.stalled {
		wait = 0
	}
	// A holder that is suspended must not cost lines. Appending is safe enough without the lock; rotating is not.
	unlock, err := lock(o.dir, writeLock, wait)
	if o.stalled = errors.Is(err, errBusy); err != nil && !o.stalled {
		return lines, err
	}
	defer unlock()
	if !o.ready {
		if err := errors.Join(remember(o.Home, o.dir), ignoreInGit(o.dir, settings.FilenamePattern)); err != nil {
			o.Report(err)
		}
		o.ready = true
	}
	if lines = withoutForgotten(o.Home, lines, since); len(lines) == 0 {
		return nil, nil
	}

	limit := int64(settings.MaxSizeMB) << 20
	if !settings.Rotate || o.stalled {
		limit = unlimited
	}
	for {
		if by := [2]string{settings.FilenamePattern, o.Now().Format(time.DateOnly)}; by != o.namedBy {
			o.name, o.namedBy = fileName(settings.FilenamePattern, o.Now()), by
			defer o.tidySoon(settings, 0)
		}
		n, err := appendTo(filepath.Join(o.dir, o.name), lines, limit)
		if lines = lines[n:]; err != nil || len(lines) == 0 {
			return lines, err
		}
		if err = o.rotate(settings); err != nil {
			if limit = unlimited; !o.stuck {
				o.Report(fmt.Errorf("the journal was not rotated: %w", err))
			}
		}
		o.stuck = err != nil
	}
}

const unlimited = 1 << 62

// appendTo writes as many lines as fit below limit, and to an empty file at least one.
func appendTo(path string, lines []byte, limit int64) (int, error) {
	var size int64
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a regular file", path)
	} else if err == nil {
		size = info.Size()
	}
	if room := max(limit-size, 0); int64(len(lines)) > room {
		end := bytes.LastIndexByte(lines[:room], '\n') + 1
		if end == 0 && size < minRotated {
			end = bytes.IndexByte(lines, '\n') + 1
		}
		lines = lines[:end]
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var last [1]byte
	if _, err := file.ReadAt(last[:], size-1); err == nil && last[0] != '\n' { // a killed writer tore its line
		if _, err := file.Write(newline); err != nil {
			return 0, err
		}
		size++
	}
	n, err := file.Write(lines)
	if err != nil && n > 0 {
		n = bytes.LastIndexByte(lines[:n], '\n') + 1
		_ = os.Truncate(path, size+int64(n)) // otherwise the next write ends the torn line
	}
	return n, err
}

// minRotated is above the size of a file that only says that the last was rotated.
const minRotated = 16 << 10

// rotate moves the live file to the archive, and starts the next.
func (o *output) rotate(settings *config.Journal) error {
	if err := os.Mkdir(filepath.Join(o.dir, archiveName), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	files, err := list(o.dir)
	if err != nil {
		return err
	}
	// Stamps only rise, so that they keep files in order and apart when the clock goes back.
	now := o.Now()
	stamp := now.Truncate(time.Millisecond)
	for _, f := range files {
		if !stamp.After(f.stamp) {
			stamp = f.stamp.Add(time.Millisecond)
		}
	}
	archived := filepath.Join(archiveName, archivedName(o.name, stamp))
	if err := os.Rename(filepath.Join(o.dir, o.name), filepath.Join(o.dir, archived)); err != nil {
		return err
	}
	o.name = fileName(settings.FilenamePattern, now)
	o.tidySoon(settings, tidyWait)

	path := filepath.Join(o.dir, o.name)
	e := event.Event{Time: now, Type: event.TypeSystem, Data: event.System{Event: "log_rotated", Fields: map[string]any{"newPath": path, "archived": filepath.ToSlash(archived)}}}
	if line, err := new(event.Encoder).Encode(&e, settings.TimestampFormat); err == nil && wanted(&e, settings) {
		_, _ = appendTo(path, appendLine(nil, line, 0, e.Type), unlimited) // the next write meets the same failure
	}
	return nil
}

// tidySoon tidies the folder in the background, unless another process is still at it after wait.
func (o *output) tidySoon(settings *config.Journal, wait time.Duration) {
	if !settings.Rotate || wait > 0 && o.queued.Swap(true) {
		return
	}
	t := tidier{o.dir, o.name, settings, o.Now()}
	o.tidying.Go(func() {
		defer o.contain()
		unlock, err := lock(o.dir, tidyLock, wait)
		defer unlock()
		if wait > 0 {
			o.queued.Store(false)
		}
		if err == nil {
			err = t.tidy()
		}
		if err != nil && !errors.Is(err, errBusy) && !errors.Is(err, fs.ErrNotExist) {
			o.Report(fmt.Errorf("old journal files were not tidied: %w", err))
		}
	})
}
