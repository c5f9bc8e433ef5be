// Package command holds what the subcommands of throng share: exit codes, and the completion of settings.
package command

import "errors"

// Exit codes, which scripts rely on.
const (
	ExitOK         = 0
	ExitFailure    = 1
	ExitUsage      = 2 // bad usage or configuration
	ExitThresholds = 3 // a load test ran, and missed its thresholds
)

const ExitCodeHelp = `Exit codes:
  0  success
  1  failure
  2  bad usage or configuration
  3  a load test missed its thresholds`

// exitError is an error that chooses the exit code. Any other error from a command gives ExitFailure.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

// WithExitCode makes err end the program with code. It passes nil through.
func WithExitCode(code int, err error) error {
	if err == nil {
		return nil
	}
	return &exitError{code: code, err: err}
}

// UsageError marks err as a fault in the command line or the configuration.
func UsageError(err error) error { return WithExitCode(ExitUsage, err) }

func ExitCode(err error) int {
	if err == nil {
		return ExitOK
	}
	if chosen, ok := errors.AsType[*exitError](err); ok {
		return chosen.code
	}
	return ExitFailure
}
