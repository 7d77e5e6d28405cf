package hooked

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strings"

	"lookout/internal/card"
	"lookout/internal/event"
	"lookout/internal/plain"
	"lookout/internal/project"
	"lookout/internal/recorder"
	"lookout/internal/userfile"
)

// A Hook is one payload on its way to being events.
type Hook struct {
	Payload
	Memory  *Memory
	Session event.Session // the subagent's own, inside one
	events  []*event.Event
}

// Emit queues an event.
func (h *Hook) Emit(e *event.Event) { h.events = append(h.events, e) }

// EmitCall queues a call of the payload's session.
func (h *Hook) EmitCall(call *event.Call) {
	e := CallEvent(h.Session, call)
	e.Name = h.Event
	h.Emit(e)
}

// CallEvent returns the event of a call.
func CallEvent(session event.Session, call *event.Call) *event.Event {
	return &event.Event{Type: event.TypeToolUse, Session: session, Call: call}
}

// A Decoder is one host's side of a hook.
type Decoder struct {
	Host string
	// Project is the folder that the session started in, if the host's environment tells.
	Project string
	// Decode emits the payload's calls, and what else the transcript has to add.
	// Its error is reported, and the events are recorded all the same.
	Decode func(context.Context, *Hook) error
}

// Listen records each payload on in, and answers with the note that is due, if any.
func (d Decoder) Listen(ctx context.Context, in io.Reader, out io.Writer, rec *recorder.Recorder) error {
	in, err := userfile.Text(in)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: in, N: userfile.MaxLine}
	for payloads := jsontext.NewDecoder(limited, anyText, anyNames); ; {
		var h Hook
		switch err := json.UnmarshalDecode(payloads, &h.Payload); {
		case limited.N == 0:
			_, _ = io.Copy(io.Discard, in) // the host is still writing
			return fmt.Errorf("the payload is %w", userfile.ErrLongLine)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the payload cannot be read: %w", err)
		case h.SessionID == "" || h.Event == "":
			return errors.New("the payload has no session_id, or no hook_event_name")
		case !rec.Config.Get().Enabled, h.Event == SubagentStop && h.AgentType == "": // the latter is the host's own compaction
			continue
		}
		if h.Event != PreToolUse { // which stores nothing
			rec.Prepare()
		}
		if err := remember(ctx, rec.Home, &h, func() error { return d.decode(ctx, &h) }); err != nil {
			rec.Report(err)
		}
		for _, e := range h.events {
			rec.Record(e)
		}
		if h.Event == PostToolUse || h.Event == PostToolUseFailure || h.Event == UserPromptSubmit {
			if err := answer(out, h.Event, rec.Note(h.Session.ID)); err != nil {
				return err
			}
		}
	}
}

func (d Decoder) decode(ctx context.Context, h *Hook) error {
	m := h.Memory
	m.Project = cmp.Or(m.Project, d.Project, h.Dir)
	h.Session = event.Session{ID: h.SessionID, Host: d.Host, Dir: m.Project, Title: string(h.Title)}
	if h.AgentID != "" {
		h.Session = event.Session{ID: h.AgentID, Host: d.Host, Dir: m.Project, Parent: h.SessionID}
		if tree, ok := project.WorkTree(h.Dir); ok && tree != project.Root(m.Project) {
			h.Session.Dir = h.Dir // it has a work tree to itself
		}
	}
	if h.Event == SessionStart && (h.Source == "startup" || h.Source == "clear") {
		m.Untitled = h.Title == ""
	} else if h.Event == UserPromptSubmit && m.Untitled && h.AgentID == "" {
		h.Session.Title, m.Untitled = cmp.Or(h.Session.Title, string(h.Prompt)), false
	}
	err := d.Decode(ctx, h)
	h.emitLifecycle()
	return err
}

func (h *Hook) emitLifecycle() {
	session, system := h.Session, event.System{Fields: map[string]any{}}
	switch h.Event {
	case SessionStart:
		system.Event, system.Fields = "session_start", map[string]any{"cwd": session.Dir, "host": session.Host, "source": string(h.Source)}
	case UserPromptSubmit:
		system.Event = "user_prompt"
	case Stop, SubagentStop:
		system.Event, session.Ended = "session_idle", true
	case Interrupt:
		system.Event, session.Ended = "session_aborted", true
	case SessionEnd:
		system.Event, session.Ended, system.Fields["reason"] = "session_end", true, string(h.Reason)
	default:
		return
	}
	h.Emit(&event.Event{Type: event.TypeSystem, Name: h.Event, Session: session, Data: system})
}

// answer gives the note to the agent, and tells the person if the agent is stuck.
func answer(out io.Writer, hookEvent string, note card.Note) error {
	if note.Text == "" {
		return nil
	}
	reply := map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": hookEvent, "additionalContext": note.Text}}
	if len(note.Stuck) > 0 {
		reply["systemMessage"] = plain.Line("Lookout: the agent is stuck on "+strings.Join(note.Stuck, "; "), 300)
	}
	_, err := out.Write(append(Encode(reply), '\n'))
	return err
}
