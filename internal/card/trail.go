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

// step adds to the trail. Only the latest of equal steps is kept, and none while nothing is broken.
func (s *Session) step(step Step) {
	t := &s.Trail
	t.Count++
	if len(s.activeCards()) == 0 {
		t.Steps = nil
		return
	}
	step.Number, step.Command = t.Count, plain.Clip(step.Command, maxStepCommand)
	gone := len(t.Steps) - 1
	for gone >= 0 && (t.Steps[gone].File != step.File || t.Steps[gone].Command != step.Command) {
		gone--
	}
	if gone >= 0 || len(t.Steps) >= maxSteps {
		gone = max(gone, 0)
		t.Steps = slices.Delete(t.Steps, gone, gone+1)
	}
	t.Steps = append(t.Steps, step)
}

// since returns the latest files and commands after a step.
func (t *Trail) since(number int) (files, commands []string) {
	for _, step := range t.Steps {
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
