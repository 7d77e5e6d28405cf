package card

import (
	"slices"

	"lookout/internal/plain"
)

const (
	maxSteps       = 100
	maxStepCommand = 200 // bytes
	maxInFix       = 20  // files, and commands
)

// A Trail is the latest edits and commands, from which fixes are told.
type Trail struct {
	Count int    `json:"count,omitzero"` // of all steps ever taken
	Steps []Step `json:"steps,omitempty"`
}

// A Step is an edited file or a command.
type Step struct {
	Number  int    `json:"n"`
	File    string `json:"file,omitzero"`
	Command string `json:"command,omitzero"`
}

// step adds to the trail, unless nothing is broken.
func (s *Session) step(step Step) {
	t := &s.Trail
	t.Count++
	if len(s.activeCards()) == 0 {
		t.Steps = nil
		return
	}
	step.Number, step.Command = t.Count, plain.Clip(step.Command, maxStepCommand)
	if t.Steps = append(t.Steps, step); len(t.Steps) > 10*maxSteps {
		t.Compact()
	}
}

// Compact keeps the latest steps, and of equal ones only the last.
func (t *Trail) Compact() *Trail {
	seen, first := make(map[Step]bool, min(len(t.Steps), maxSteps)), len(t.Steps)
	for _, step := range slices.Backward(t.Steps) {
		if key := (Step{File: step.File, Command: step.Command}); !seen[key] {
			first--
			if seen[key], t.Steps[first] = true, step; len(seen) == maxSteps {
				break
			}
		}
	}
	t.Steps = slices.Delete(t.Steps, 0, first)
	return t
}

// since returns the latest files and commands after a step.
func (t *Trail) since(number int) (files, commands []string) {
	for _, step := range t.Compact().Steps {
		switch {
		case step.Number <= number:
		case step.File != "":
			files = append(files, step.File)
		default:
			commands = append(commands, step.Command)
		}
	}
	return files[max(0, len(files)-maxInFix):], commands[max(0, len(commands)-maxInFix):]
}
