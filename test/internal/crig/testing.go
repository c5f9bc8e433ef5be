package crig

import (
	"context"
	"fmt"
	"os"
	"testing"
)

// Main is a TestMain: it makes a rig, lets prepare build in it, runs the tests and removes it.
func Main(m *testing.M, prepare func(context.Context, *Rig) error) int {
	ctx := context.Background()
	r, err := New(ctx)
	if err == nil {
		defer func() { _ = os.RemoveAll(r.Dir) }()
		err = prepare(ctx, r)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// MustStart starts a program that ends with the test.
func MustStart(t *testing.T, env []string, args ...string) *Process {
	t.Helper()
	p, err := Start(t.Context(), env, args...)
	Must(t, err)
	t.Cleanup(p.Kill)
	return p
}

// MustRelay is Relay for a test.
func (r *Rig) MustRelay(t *testing.T, settings ...string) *Relay {
	t.Helper()
	relay, err := r.Relay(t.Context(), settings...)
	Must(t, err)
	return relay
}

// MustStart starts a relay that ends with the test, and whose log a failed test shows.
func (r *Relay) MustStart(t *testing.T) *Process {
	t.Helper()
	p, err := r.Start(t.Context())
	Must(t, err)
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("the relay's log:\n%s", p.Errors())
		}
	})
	return p
}
