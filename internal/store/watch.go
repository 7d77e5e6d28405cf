package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fsnotify/fsnotify"

	"lookout/internal/config"
)

// signalName is a file that holds the sequence number of the latest commit. The database's
// own files change before a commit can be read, so this one announces it.
const signalName = "changed"

// announce wakes every process that watches the store. One that misses this catches up the next time.
func (s *Store) announce(sequence int64) {
	if file, err := os.OpenFile(filepath.Join(s.home, signalName), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = fmt.Fprintf(file, "%018d\n", sequence)
		_ = file.Close()
	}
}

// announced returns zero if there is no telling.
func (s *Store) announced() int64 {
	data, _ := os.ReadFile(filepath.Join(s.home, signalName))
	sequence, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	return sequence
}

// Watch returns a channel that receives after any process has changed the store
// or the user's settings. Changes in quick succession may arrive as one.
func (s *Store) Watch(ctx context.Context) (<-chan struct{}, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	if err := watcher.Add(s.home); err != nil {
		return nil, errors.Join(err, watcher.Close())
	}
	changed := make(chan struct{}, 1)
	go func() {
		defer watcher.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-watcher.Errors: //nolint:errcheck // events were lost, so one of them may have mattered
			case e := <-watcher.Events:
				if filepath.Base(e.Name) != signalName && e.Name != config.UserFile(s.home) {
					continue
				}
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	return changed, nil
}

// Updates are what has changed since a sequence number.
type Updates struct {
	Sequence int64    // to ask with next time
	Sessions []string // the ids of those written
	Removal  bool     // some sessions are gone
}

// UpdatesSince returns what was written after a sequence number.
func (s *Store) UpdatesSince(ctx context.Context, sequence int64) (u Updates, err error) {
	err = s.read(ctx, func(q *queries) error {
		u.Sequence, u.Removal = q.progressSince(sequence)
		u.Sessions = q.texts(`SELECT id FROM sessions WHERE sequence > ?`, sequence)
		return nil
	})
	return u, err
}

// progressSince returns the latest sequence number, and whether sessions have gone since an earlier one.
func (q *queries) progressSince(earlier int64) (sequence int64, removal bool) {
	q.one(`SELECT value FROM marks WHERE name = 'sequence'`, nil, &sequence)
	q.one(`SELECT value > ? FROM marks WHERE name = 'removal'`, []any{earlier}, &removal)
	return sequence, removal
}
