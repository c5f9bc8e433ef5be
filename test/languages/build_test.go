//go:build outside

// Package languages_test runs the Go, C and C# libraries against each other, through a real relay.
package languages_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

var kit *peers.Kit

// The test binary also serves as the Go peers.
func TestMain(m *testing.M) {
	switch os.Getenv(peers.RoleVariable) {
	case "player":
		report(runGoPlayer(os.Args[1:]))
	case "cell":
		report(runGoCell(os.Args[1:]))
	default:
		os.Exit(crig.Main(m, func(ctx context.Context, rig *crig.Rig) (err error) {
			kit, err = peers.Build(ctx, rig, os.Args[0])
			// These tests mostly wait, so more of them can run at once than there are cores.
			return errors.Join(err, flag.Set("test.parallel", "6"))
		}))
	}
}

// inCAndCSharp runs a test for each of the players that are built on the C library.
func inCAndCSharp(t *testing.T, test func(*testing.T, peers.Language)) {
	t.Helper()
	peers.InEach(t, []peers.Language{peers.C, peers.CSharp}, test)
}
