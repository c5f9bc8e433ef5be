//go:build outside

// Package languages_test runs the Go, C and C# libraries against each other, through a real relay.
package languages_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
)

const (
	root = "../.."
	// envBuild names the folder of what TestMain built. The test binary also serves as the Go peers.
	envBuild = "LANGUAGES_BUILD"
	envRole  = "LANGUAGES_ROLE"
)

func TestMain(m *testing.M) {
	switch os.Getenv(envRole) {
	case "player":
		report(runGoPlayer(os.Args[1:]))
	case "cell":
		report(runGoCell(os.Args[1:]))
	default:
		if err := buildAndRun(m); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "throng-languages")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv(envBuild, dir); err != nil {
		return err
	}
	// These tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return err
	}
	var builds errgroup.Group
	builds.Go(func() error { return run("go", "build", "-o", built("throng"), root+"/cmd/throng") })
	builds.Go(buildC)
	builds.Go(buildCSharp)
	if err := builds.Wait(); err != nil {
		return fmt.Errorf("these tests need a C compiler, libenet-dev and mono-mcs: %w", err)
	}
	m.Run()
	return nil
}

func built(name string) string { return filepath.Join(os.Getenv(envBuild), name) }

func run(name string, args ...string) error {
	cmd := exec.CommandContext(context.Background(), name, args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// buildC gives the C peers a library with the sanitizers, and Mono, which cannot load that, a plain one.
func buildC() error {
	for dir, sanitize := range map[string]string{built("plain"): "", built("checked"): "1"} {
		err := run("make", "-C", root+"/sdk/c", "CFLAGS=-g", "BIN="+dir, "BUILD="+dir, "SANITIZE="+sanitize, dir+"/libthrong.so")
		if err != nil {
			return err
		}
	}
	for name, source := range map[string]string{"player": "testdata/player.c", "cell": "testdata/cell.c", "example": root + "/sdk/c/examples/client.c"} {
		err := run("cc", "-g", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
			"-I"+root+"/sdk/c/include", "-o", built(name), source, "-L"+built("checked"), "-Wl,-rpath,"+built("checked"), "-lthrong")
		if err != nil {
			return err
		}
	}
	return nil
}

func buildCSharp() error {
	if err := run("make", "-C", root+"/sdk/csharp", "BUILD="+built("")); err != nil {
		return err
	}
	return run("mcs", "-warnaserror", "-r:"+built("Throng.dll"), "-out:"+built("Peers.exe"), "testdata/Peers.cs")
}
