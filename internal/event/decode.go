package event

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"strconv"
	"strings"
	"time"

	"lookout/internal/rawjson"
)

// A Decoder turns journal lines into events. The zero value is ready to use.
type Decoder struct {
	// CommandsOnly leaves Call.Output empty unless the call ran a command, which is all that cards need.
	CommandsOnly bool

	event    Event
	call     Call
	exitCode int
	output   []byte
	stamp    []byte // the last timestamp, as events come in bursts that share one
	time     time.Time
}

// data holds the members of a line's data that need a second look, as written.
type data struct {
	whole, output, exitCode, edited string
	file, workdir                   string
}

// Decode returns the event of a line. It points into line and into the Decoder,
// so it is valid until either changes. Data is a jsontext.Value, unless there is a Call.
func (d *Decoder) Decode(line []byte) (*Event, error) {
	d.event, d.call = Event{Line: line}, Call{}
	e := &d.event
	s := rawjson.Scanner{Text: rawjson.String(line)}
	if s.Peek() != '{' {
		return nil, errors.New("not a JSON object")
	}
	var found data
	var extra bool
	var command string
	for more := s.Open(); more; more = s.Next('}') {
		switch s.Name() {
		case "timestamp":
			e.Time = d.parseTime(s.Value())
		case "level":
			if e.Level = Level(s.Unquoted()); e.Level != Info {
				e.Level = Level(strings.ToLower(string(e.Level)))
			}
		case "type":
			e.Type = Type(s.Unquoted())
		case "session_id":
			e.Session.ID = identifier(&s)
		case "host":
			e.Session.Host = s.Unquoted()
		case "call_ref":
			d.call.Key = s.Unquoted()
		case "call_command":
			command = s.Unquoted()
		case "data":
			found = d.readData(&s)
		default:
			s.Value()
			extra = true
		}
	}
	if err := s.End(); err != nil {
		return nil, err
	}
	switch d.call.Command = cmp.Or(command, d.call.Command); {
	case e.Type == "":
		return nil, errors.New(`it has no "type"`)
	case e.Type == TypeToolUse && (d.call.Tool != "" || d.call.Command != ""):
		d.finishCall(&found)
	case found.whole != "" || !extra:
		e.Data = jsontext.Value(rawjson.Bytes(cmp.Or(found.whole, "null")))
		e.Session.Dir = d.call.Dir
	}
	return e, nil
}

func (d *Decoder) parseTime(raw string) time.Time {
	if raw != string(d.stamp) {
		d.stamp, d.time = append(d.stamp[:0], raw...), ParseTime(raw)
	}
	return d.time
}

// identifier accepts a number as well as a string.
func identifier(s *rawjson.Scanner) string {
	if s.Peek()-'0' <= 9 {
		return s.Value()
	}
	return s.Unquoted()
}

func (d *Decoder) readData(s *rawjson.Scanner) (found data) {
	if s.Peek() != '{' {
		return data{whole: s.Value()}
	}
	start, call := s.At, &d.call
	for more := s.Open(); more; more = s.Next('}') {
		switch s.Name() {
		case "tool":
			call.Tool = s.Unquoted()
		case "call_id":
			call.ID = identifier(s)
		case "cwd":
			call.Dir = s.Unquoted()
		case "input":
			d.readInput(s, &found)
		case "direction":
			call.Direction = Direction(s.Unquoted())
		case "duration_ms":
			call.DurationMS, _ = number(s.Value())
		case "status":
			call.Status = s.Unquoted()
		case "exit_code":
			found.exitCode = s.Value()
		case "output":
			found.output = s.Value()
		case "original_length":
			call.OutputLength, _ = number(s.Value())
		case "edited":
			found.edited = s.Value()
		case "eventType", "event_type", "event":
			d.event.Name = cmp.Or(s.Unquoted(), d.event.Name)
		default:
			s.Value()
		}
	}
	found.whole = s.Text[start:s.At]
	return found
}

func (d *Decoder) readInput(s *rawjson.Scanner, found *data) {
	isObject := s.Peek() == '{'
	start := s.At
	if !isObject {
		s.Value()
	}
	for more := isObject && s.Open(); more; more = s.Next('}') {
		switch s.Name() {
		case "command":
			d.call.Command = s.Unquoted()
		case "filePath", "file_path":
			found.file = s.Value()
		case "workdir":
			found.workdir = s.Value()
		default:
			s.Value()
		}
	}
	d.call.Input = rawjson.Bytes(s.Text[start:s.At])
}

func number(raw string) (int64, bool) {
	if raw == "" {
		return 0, false
	}
	if n, err := strconv.Atoi(raw); err == nil {
		return int64(n), true
	}
	n, err := strconv.ParseFloat(strings.Trim(raw, `"`), 64)
	if err != nil || !(n > -1e15 && n < 1e15) {
		return 0, false
	}
	return int64(n), true
}

func (d *Decoder) finishCall(found *data) {
	call := &d.call
	d.event.Call = call
	if call.Dir == "" {
		call.Dir = rawjson.Unquote(found.workdir)
	}
	// A journal line is never a piece of output: one that is not a call's end counts as its start.
	ended := call.Direction == After || call.Direction == "" && call.Status != StatusPending
	if call.Direction = Before; !ended {
		return
	}
	call.Direction = After
	if strings.HasPrefix(found.output, "{") { // OpenCode's result, as agent-logger keeps it
		found.exitCode = cmp.Or(found.exitCode, rawjson.Member(rawjson.Member(found.output, "metadata"), "exit"))
		found.output = cmp.Or(rawjson.Member(found.output, "output"), found.output)
	}
	if code, ok := number(found.exitCode); ok {
		d.exitCode, call.ExitCode = int(code), &d.exitCode
	}
	switch {
	case d.CommandsOnly && call.Command == "", found.output == "null":
	case strings.HasPrefix(found.output, `"`):
		d.output = rawjson.AppendUnquoted(d.output[:0], found.output)
		call.Output = rawjson.String(d.output)
	default:
		call.Output = found.output
	}
	call.Edited = editedFiles(call.Tool, found)
}

func editedFiles(tool string, found *data) (files []string) {
	s := rawjson.Scanner{Text: found.edited}
	for more := s.Peek() == '[' && s.Open(); more; more = s.Next(']') {
		if file := s.Unquoted(); file != "" {
			files = append(files, file)
		}
	}
	if files == nil && found.file != "" && isEditor(tool) {
		if file := rawjson.Unquote(found.file); file != "" {
			return []string{file}
		}
	}
	return files
}

func isEditor(tool string) bool {
	is := func(name string) bool { return len(tool) == len(name) && strings.EqualFold(tool, name) }
	return is("edit") || is("write") || is("multiedit")
}

// TimeOf returns the time of a line that starts with its timestamp, without reading the rest.
func TimeOf(line []byte) time.Time {
	s := rawjson.Scanner{Text: rawjson.String(line)}
	if s.Peek() == '{' && s.Open() && s.Name() == "timestamp" {
		return ParseTime(s.Value())
	}
	return time.Time{}
}
