package main

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/command"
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
		command.UsageError(cause),
		fmt.Errorf("wrapped: %w", command.WithExitCode(command.ExitThresholds, cause)),
	} {
		root := newRootCommand()
		root.SetErr(io.Discard)
		root.AddCommand(&cobra.Command{Use: "probe", RunE: func(*cobra.Command, []string) error { return err }})
		if got := execute(root, []string{"probe"}); got != want {
			t.Errorf("%v gave %d, want %d", err, got, want)
		}
	}
}
