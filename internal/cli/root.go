// Package cli is the command line, with a file for each command.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lookout/internal/plain"
	"lookout/internal/redact"
)

// The groups of commands in the help.
const (
	groupErrors   = "errors"
	groupJournal  = "journal"
	groupSessions = "sessions"
	groupSetup    = "setup"
)

// exitTrouble is the status when Lookout itself could not do what was asked.
const exitTrouble = 2

// An exitStatus ends the process without a message: the command has said all there is to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// commands are added by each command's own file.
var commands []func() *cobra.Command

func register(build ...func() *cobra.Command) { commands = append(commands, build...) }

// Main runs the command line and returns the exit status.
func Main() int {
	root := &cobra.Command{
		Use:   "lookout",
		Short: "Error cards, a redacted journal and session housekeeping for coding agents",
		Example: `  lookout run -- npm test      run a command and see its errors as cards
  lookout errors               list what is broken in this project
  lookout setup                connect the coding agents on this machine
  lookout serve                open the live page`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupErrors, Title: "Errors:"}, &cobra.Group{ID: groupJournal, Title: "Journal:"},
		&cobra.Group{ID: groupSessions, Title: "Sessions:"}, &cobra.Group{ID: groupSetup, Title: "Hosts and settings:"},
	)
	if len(os.Args) > 1 && os.Args[1] == "hook" { // an agent is waiting
		commands = []func() *cobra.Command{hookCommand}
	}
	for _, build := range commands {
		root.AddCommand(build())
	}
	root.SetFlagErrorFunc(pointToHelp)
	explainArguments(root)
	if version, _, err := root.Find([]string{"version"}); err == nil {
		root.Version = version.Version
	}

	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if err != nil {
		warn(err)
		return exitTrouble
	}
	return 0
}

func pointToHelp(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// explainArguments makes each complaint about a command's arguments point to its help.
func explainArguments(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return pointToHelp(cmd, check(cmd, args)) }
	}
	for _, sub := range cmd.Commands() {
		explainArguments(sub)
	}
}

// warn prints an error of Lookout's own.
func warn(err error) {
	for line := range strings.Lines(plain.Text(redact.String(err.Error())) + "\n") {
		fmt.Fprint(os.Stderr, "lookout: ", line)
	}
}
