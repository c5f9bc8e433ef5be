package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/relay"
)

func newRunCommand() *cobra.Command {
	var source config.Source
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the relay",
		Long: `Run starts the relay and logs to standard error. It needs no configuration file.
A flag wins over a variable such as THRONG_AOI_RADIUS, and a variable over the file.

Signals:
  SIGHUP           reload the file; a bad one changes nothing
  SIGTERM, SIGINT  drain: refuse joins, flush reliable messages, tell the players and exit
  a second one     exit at once, with code 1`,
		Example: `  throng run
  throng run --config throng.toml --set aoi.radius=50`,
		Args: onlyConfigFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stderr := cmd.ErrOrStderr()
			cmd.Root().SetErr(logging.Bounded(stderr)) // the last error must not keep the process from ending
			return runRelay(relay.Options{
				File:    source.File,
				Set:     source.Set,
				Env:     os.Environ(),
				Log:     stderr,
				Version: buildVersion(),
			})
		},
	}
	addConfigFlags(cmd, &source)
	return cmd
}

// gcPercent is far below Go's own. Joins leave garbage and play leaves little, so this saves memory for little CPU.
const gcPercent = 30

func runRelay(options relay.Options) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	stop, reload := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, os.Interrupt)
	signal.Notify(reload, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE) // a dead reader of the log must not end the game

	r, err := relay.Start(options)
	if errors.Is(err, relay.ErrConfig) {
		return command.UsageError(err)
	} else if err != nil {
		return err
	}
	for {
		select {
		case <-reload:
			_ = r.Reload() // the relay logs the outcome, and plays on either way
		case <-stop:
			return drain(r, stop)
		}
	}
}

func drain(r *relay.Relay, stop <-chan os.Signal) error {
	done := make(chan error, 1)
	go func() { done <- errors.Join(r.Drain(context.Background()), r.Close()) }()
	select {
	case err := <-done:
		return err
	case <-stop:
		return errors.New("stopped by a second signal, before the drain had finished")
	}
}
