// Package detect turns a command's output into findings. It is a pure streaming
// function: memory is bounded, and the result is the same however the bytes are split.
package detect

import (
	"strings"

	"lookout/internal/command"
	"lookout/internal/detect/parse"
	"lookout/internal/plain"
	"lookout/internal/rawjson"
)

// batch is how much text gathers before it is read. A fault that is not yet complete is read again after each.
const batch = 256 << 10

// Options say where output came from. All are optional.
type Options struct {
	Command      command.Line
	Project      string // files are named relative to it
	ContextLines int
}

// A Scanner reads the output of one command. It needs a Reset before its first use.
type Scanner struct {
	Options Options

	text      plain.Buffer
	unread    int // bytes written since the text was last read
	reader    parse.Reader
	collector collector
	memory    memory
}

// New returns a Scanner for one command.
func New(options Options) *Scanner {
	s := new(Scanner)
	s.Reset(options)
	return s
}

// Reset starts on another command, and keeps the Scanner's memory.
func (s *Scanner) Reset(options Options) {
	options.Project = strings.TrimSuffix(strings.ReplaceAll(options.Project, `\`, "/"), "/")
	s.Options, s.unread = options, 0
	s.text.Reset()
	s.reader.Reset(options.Project, options.Command.Utilities)
	s.collector = collector{options: &s.Options, memory: &s.memory}
}

// Write takes the next piece of output. It never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), batch-s.unread)
		s.text.Append(rest[:n])
		if s.unread, rest = s.unread+n, rest[n:]; s.unread == batch {
			s.read(false)
			s.discard()
		}
	}
	return len(p), nil
}

// WriteString is Write for a string.
func (s *Scanner) WriteString(text string) {
	_, _ = s.Write(rawjson.Bytes(text))
}

// shows reports whether the command only displays text, in which errors are merely mentioned.
func (s *Scanner) shows() bool {
	return s.Options.Command.Role == command.Filler || s.Options.Command.Role == command.Viewer
}

func (s *Scanner) read(final bool) {
	if !s.shows() {
		s.reader.Read(s.text.Lines(), final, s.collector.add)
	}
}

// discard drops the text that no parser can look back at.
func (s *Scanner) discard() {
	lines, position := s.text.Lines(), s.reader.Position()
	if s.unread = 0; s.shows() {
		position = len(lines)
	}
	if position > parse.MaxBehind {
		n := strings.LastIndexByte(lines[:position-parse.MaxBehind], '\n') + 1
		s.text.Discard(n)
		s.reader.Shift(n)
	}
}

// Preview returns what a command that is still running has shown so far. It leaves out guesses.
func (s *Scanner) Preview() Result {
	s.read(false)
	c := &s.collector
	if lines := s.text.Lines(); !s.shows() && s.reader.Position() < len(lines) {
		c = c.clone()
		s.reader.Fork().Read(lines, true, c.add)
	}
	return c.result(outcome{running: true})
}

// Finish ends the output. A nil exit code is unknown.
func (s *Scanner) Finish(exitCode *int) Result {
	s.text.EndLine()
	s.read(true)
	result := s.collector.result(outcome{exitCode: exitCode, text: s.text.Lines(), shows: s.shows(), finite: s.Options.Command.Role >= command.Build})
	result.Mistake = s.reader.Mistake
	return result
}
