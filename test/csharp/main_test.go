//go:build outside

// Package csharp_test runs the C# library on Mono and on .NET 8, with no native library within its reach.
package csharp_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

var (
	kit      *peers.Kit
	runtimes = []string{"mono", "dotnet"}
)

func TestMain(m *testing.M) {
	os.Exit(crig.Main(m, func(ctx context.Context, rig *crig.Rig) error {
		kit = &peers.Kit{Rig: rig}
		var builds errgroup.Group
		for _, runtime := range runtimes {
			builds.Go(func() error { return makeFor(ctx, runtime, "driver") })
		}
		if err := builds.Wait(); err != nil {
			return fmt.Errorf("these tests need mono-mcs and the .NET 8 SDK (.ci/install dotnet): %w", err)
		}
		// These tests mostly wait, so more of them can run at once than there are cores.
		if err := flag.Set("test.parallel", "6"); err != nil {
			return err
		}
		return rig.Compile(ctx, "echo", "test/csharp/testdata/echo.c", "-lenet")
	}))
}

func makeFor(ctx context.Context, runtime, target string) error {
	_, err := crig.Run(ctx, "make", "-s", "-C", filepath.Join(kit.Root, "sdk", "csharp"), "RUNTIME="+runtime, "BUILD="+kit.Path(runtime),
		"DRIVER="+filepath.Join(kit.Root, "test", "csharp", "testdata", "Driver.cs"), target)
	return err
}

func startDriver(t *testing.T, runtime string, args ...string) *peers.Process {
	t.Helper()
	env := []string{"LD_LIBRARY_PATH=", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	return peers.Start(t, env, runtime, append([]string{kit.Path(runtime, "Throng.Driver.exe")}, args...)...)
}

func onEachRuntime(t *testing.T, test func(t *testing.T, runtime string)) {
	t.Helper()
	t.Parallel()
	for _, runtime := range runtimes {
		t.Run(runtime, func(t *testing.T) {
			t.Parallel()
			test(t, runtime)
		})
	}
}

// test/languages runs them on Mono.
func TestUnitTestsOnDotNet(t *testing.T) {
	t.Parallel()
	crig.Must(t, makeFor(t.Context(), "dotnet", "test"))
}
