package journal

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"unicode/utf8"

	"lookout/internal/config"
	"lookout/internal/event"
	"lookout/internal/rawjson"
	"lookout/internal/redact"
)

// isNoise knows the events of user interfaces and connections, which are never journaled.
func isNoise(name string) bool {
	switch strings.ToLower(name) {
	case "heartbeat", "ping", "pong", "keepalive", "status_check", "cursor", "viewport", "render", "draw", "update_cursor",
		"focus_change", "selection_change", "mouse_move", "key_press", "input_idle", "activity_idle", "typing_indicator",
		"presence_update", "notification_dismiss", "scroll", "resize", "hover", "click", "keydown", "keyup", "mousemove",
		"mouseup", "mousedown", "touchstart", "touchend", "touchmove", "visibility_change", "page_hide", "page_show",
		"beforeunload", "unload", "online", "offline", "blur", "focus", "activate", "deactivate":
		return true
	}
	return false
}

// wanted reports whether the settings let an event into the journal.
func wanted(e *event.Event, settings *config.Journal) bool {
	if e.Level.Rank() < event.Level(settings.Verbosity).Rank() {
		return false
	}
	var own string
	switch data := e.Data.(type) {
	case event.System:
		own = data.Event
	case *event.System:
		own = data.Event
	}
	for _, name := range [...]string{string(e.Type), e.Name, own} {
		if name != "" && (isNoise(name) || slices.ContainsFunc(settings.ExcludedEvents, func(excluded string) bool { return strings.EqualFold(name, excluded) })) {
			return false
		}
	}
	return true
}

// A gate is wanted, with its verdict on the last kind of tool call, which is what most events are.
type gate struct {
	settings *config.Journal
	level    event.Level
	name     string
	open     bool
}

func (g *gate) admits(e *event.Event, settings *config.Journal) bool {
	if e.Type != event.TypeToolUse || e.Data != nil {
		return wanted(e, settings)
	}
	if g.settings != settings || g.level != e.Level || g.name != e.Name {
		*g = gate{settings, event.Level(strings.Clone(string(e.Level))), strings.Clone(e.Name), wanted(e, settings)}
	}
	return g.open
}

// saysNothing reports whether an event's data, or the host's payload in it, is empty.
func saysNothing(e *event.Event, line []byte) bool {
	if e.Call != nil {
		return false
	}
	raw, _ := e.Data.(jsontext.Value)
	data := rawjson.String(raw)
	if e.Line == nil {
		data = rawjson.Member(rawjson.String(line), "data")
	} else if data == "" {
		return false // the line has other members instead
	}
	if payload := rawjson.Member(data, "payload"); payload != "" && rawjson.Member(data, "eventType") != "" {
		data = payload
	}
	s := rawjson.Scanner{Text: data}
	if s.Peek() != '{' {
		return data == "0" || data == "false" || isBlank(data)
	}
	for more := s.Open(); more; more = s.Next('}') {
		if s.Name(); !isBlank(s.Value()) {
			return false
		}
	}
	return true
}

func isBlank(value string) bool {
	s := rawjson.Scanner{Text: value}
	switch s.Peek() {
	case '"':
		return strings.TrimSpace(rawjson.Unquote(value)) == ""
	case '{', '[':
		return !s.Open()
	}
	return value == "null"
}

// appendLine appends an encoded event as the journal keeps it: redacted, shortened and in valid UTF-8.
// Its first own bytes are known to be harmless.
func appendLine(dst, line []byte, own int, kind event.Type) []byte {
	if !utf8.Valid(line[own:]) {
		line = bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	original := rawjson.String(line)
	redacted := redact.JSONFrom(original, own)
	if len(redacted) <= maxOutput || kind != event.TypeToolUse {
		return append(append(dst, redacted...), '\n')
	}
	if redacted == original {
		original = ""
	}
	return append(appendShortened(dst, redacted, original), '\n')
}
