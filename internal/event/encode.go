package event

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"time"

	"lookout/internal/rawjson"
)

// An Encoder turns events into journal lines, which are not yet redacted. The zero value is ready to use.
type Encoder struct {
	line []byte

	// The envelope is kept, as events come in bursts that share it.
	envelope []byte
	of       envelope
}

type envelope struct {
	time   time.Time
	format string
	level  Level
	kind   Type
}

// Encode returns the line of an event without its newline, valid until the next call.
func (c *Encoder) Encode(e *Event, timestampFormat string) ([]byte, error) {
	c.setEnvelope(envelope{e.Time, timestampFormat, cmp.Or(e.Level, Info), e.Type})
	if e.Line != nil && bytes.HasPrefix(e.Line, c.envelope) {
		return e.Line, nil
	}
	c.line = append(c.line[:0], c.envelope...)
	if e.Line != nil {
		c.addOtherMembers(rawjson.String(e.Line))
		return append(c.line, '}'), nil
	}
	if e.Session.ID != "" {
		c.line = rawjson.AppendQuoted(append(c.line, `,"session_id":`...), e.Session.ID)
	}
	if e.Session.Host != "" {
		c.line = rawjson.AppendQuoted(append(c.line, `,"host":`...), e.Session.Host)
	}
	data := e.Data
	if e.Call != nil {
		data = e.Call
		c.addCallFacts(e.Call)
	}
	encoded, err := json.Marshal(data, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	c.line = append(append(append(c.line, `,"data":`...), encoded...), '}')
	return c.line, err
}

// Own returns how many bytes at the start of the last line hold nothing that came from outside.
func (c *Encoder) Own() int {
	if c.of.level == "" || c.of.kind == "" {
		return 0
	}
	return len(c.envelope)
}

// addCallFacts keeps what cards need of a call and its data does not say, so that they can be remade from the line.
func (c *Encoder) addCallFacts(call *Call) {
	if call.Direction != After || call.Command == "" {
		return
	}
	if call.Key != "" {
		c.line = rawjson.AppendQuoted(append(c.line, `,"call_ref":`...), call.Key)
	}
	if call.Command != rawjson.Unquote(rawjson.Member(rawjson.String(call.Input), "command")) {
		c.line = rawjson.AppendQuoted(append(c.line, `,"call_command":`...), call.Command)
	}
}

func (c *Encoder) setEnvelope(v envelope) {
	if v == c.of {
		return
	}
	b := AppendTime(append(c.envelope[:0], `{"timestamp":`...), v.time, v.format)
	b = rawjson.AppendQuoted(append(b, `,"level":`...), string(v.level))
	c.envelope = rawjson.AppendQuoted(append(b, `,"type":`...), string(v.kind))
	c.of = envelope{v.time, v.format, known(v.level, Info, Error, Warn, Debug), known(v.kind, TypeToolUse, TypeSystem, TypeLLM, TypeError)}
}

// known returns the constant that equals name, which may point into a reader's buffer.
func known[T ~string](name T, constants ...T) T {
	for _, constant := range constants {
		if name == constant {
			return constant
		}
	}
	return ""
}

func (c *Encoder) addOtherMembers(line string) {
	s := rawjson.Scanner{Text: line}
	for more := s.Open(); more; more = s.Next('}') {
		name, value := s.Name(), s.Value()
		if name == "timestamp" && ParseTime(value).IsZero() {
			name = "original_timestamp"
		}
		if name != "timestamp" && name != "level" && name != "type" {
			c.line = append(append(rawjson.AppendQuoted(append(c.line, ','), name), ':'), value...)
		}
	}
}
