package main

import "errors"

// Exit codes, which scripts rely on.
const (
	exitOK         = 0
	exitFailure    = 1
	exitUsage      = 2 // bad usage or configuration
	exitThresholds = 3 // a load test ran, and missed its thresholds
)

const exitCodeHelp = `Exit codes:
  0  success
  1  failure
  2  bad usage or configuration
  3  a load test missed its thresholds`

// exitError is an error that chooses the exit code. Any other error from a command gives exitFailure.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

// withExitCode makes err end the program with code. It passes nil through.
func withExitCode(code int, err error) error {
	if err == nil {
		return nil
	}
	return &exitError{code: code, err: err}
}

// usageError marks err as a fault in the command line or the configuration.
func usageError(err error) error { return withExitCode(exitUsage, err) }

func exitCode(err error) int {
	if err == nil {
		return exitOK
	}
	if chosen, ok := errors.AsType[*exitError](err); ok {
		return chosen.code
	}
	return exitFailure
}
