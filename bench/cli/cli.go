// Package cli gives the throng program its load-testing commands. To run a load test from Go, use package bench.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/throng-relay/throng/bench/internal/loadtest"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/command"
)

// Commands returns bench, demo, estimate and sample-cell. The running program must also have throng's run command,
// with which they start a relay. Reports name the program by version.
func Commands(version string) []*cobra.Command {
	return []*cobra.Command{newBenchCommand(version), newDemoCommand(version), newEstimateCommand(), newSampleCellCommand()}
}

// ScenarioKeys returns the type of each key of a scenario, the relay's settings aside.
func ScenarioKeys() map[string]string {
	types := map[string]string{}
	for _, field := range scenario.Keys() {
		types[field.Key] = field.Type()
	}
	return types
}

func scenarioHelp() string {
	return "SCENARIO is a TOML file or one of " + strings.Join(scenario.Names(), ", ") + `.
--set takes a scenario's keys and the relay's settings alike.`
}

// takeScenario gives cmd its SCENARIO argument and --set.
func takeScenario(cmd *cobra.Command, set *[]string) {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one scenario: a TOML file, or one of %s", strings.Join(scenario.Names(), ", "))
		}
		return nil
	}
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenario.Names(), cobra.ShellCompDirectiveDefault)
	addScenarioSet(cmd, set)
}

func addScenarioSet(cmd *cobra.Command, set *[]string) {
	cmd.Flags().StringArrayVar(set, "set", nil, "override a key of the scenario or the relay with `KEY=VALUE`; may be repeated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("set", completeScenarioKey)) // fails only for a missing flag
}

func completeScenarioKey(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	completions, directive := command.CompleteSetting(cmd, args, typed)
	for _, field := range scenario.Keys() {
		if strings.HasPrefix(field.Key, typed) {
			completions = append(completions, cobra.CompletionWithDesc(field.Key+"=", field.Tag.Get("doc")))
		}
	}
	return completions, directive
}

// untilInterrupted ends at the first signal, and leaves a second one to end the program.
func untilInterrupted(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func loadTestError(err error) error {
	if errors.Is(err, loadtest.ErrOptions) {
		return command.UsageError(err)
	}
	return err
}

// A statusLine is rewritten in place on a terminal, and is a line each time elsewhere.
type statusLine struct {
	w     io.Writer
	shown bool
}

func (s *statusLine) show(text string) {
	file, ok := s.w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(s.w, text)
		return
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 1 && len(text) >= width {
		text = text[:width-1]
	}
	fmt.Fprint(s.w, "\r\x1b[K", text)
	s.shown = true
}

func (s *statusLine) clear() {
	if s.shown {
		fmt.Fprint(s.w, "\r\x1b[K")
		s.shown = false
	}
}
