package main

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	walkCommands(newRootCommand(), func(cmd *cobra.Command) {
		if cmd.Short == "" || cmd.Example == "" {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
	})
}

func TestCommandsChooseTheExitCode(t *testing.T) {
	cause := errors.New("cause")
	for want, err := range []error{
		nil,
		cause,
		usageError(cause),
		fmt.Errorf("wrapped: %w", withExitCode(exitThresholds, cause)),
	} {
		root := newRootCommand()
		root.SetErr(io.Discard)
		root.AddCommand(&cobra.Command{Use: "probe", RunE: func(*cobra.Command, []string) error { return err }})
		if got := execute(root, []string{"probe"}); got != want {
			t.Errorf("%v gave %d, want %d", err, got, want)
		}
	}
}
