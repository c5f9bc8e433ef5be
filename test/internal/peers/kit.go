// Package peers runs the test player and the test cell, in Go, C and C#, against real relays on loopback.
// test/languages holds their sources, and its peers_test.go describes what they do and print.
package peers

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/throng-relay/throng/test/internal/crig"
)

// RoleVariable makes the test binary of test/languages act as the Go "player" or "cell".
const RoleVariable = "LANGUAGES_ROLE"

// A Language is one that the peers are written in.
type Language string

const (
	Go     Language = "go"
	C      Language = "c"
	CSharp Language = "csharp"
)

// All lists the languages.
func All() []Language { return []Language{Go, C, CSharp} }

// A Kit is the relay and the peers of one tree of the project.
type Kit struct {
	*crig.Rig
	goPeer  string
	library *crig.Rig // whose libthrong.so the C and C# peers load
	env     []string
}

// Build builds the C and C# peers of a rig's tree into it. goPeer is the test binary of its test/languages.
func Build(ctx context.Context, rig *crig.Rig, goPeer string) (*Kit, error) {
	k := &Kit{Rig: rig, goPeer: goPeer, library: rig}
	var builds errgroup.Group
	builds.Go(func() error { return k.buildC(ctx) })
	builds.Go(func() error { return k.buildCSharp(ctx) })
	if err := builds.Wait(); err != nil {
		return nil, fmt.Errorf("these tests need a C compiler, libenet-dev and mono-mcs: %w", err)
	}
	return k, nil
}

// buildC gives the C peers a library with the sanitizers, and Mono, which cannot load that, a plain one.
func (k *Kit) buildC(ctx context.Context) error {
	for folder, sanitize := range map[string]string{"plain": "", "checked": "1"} {
		if _, err := k.Make(ctx, folder, "CFLAGS=-g", "SANITIZE="+sanitize, k.Path(folder, "libthrong.so")); err != nil {
			return err
		}
	}
	for name, source := range map[string]string{
		"player": "test/languages/testdata/player.c", "cell": "test/languages/testdata/cell.c", "example": "sdk/c/examples/client.c",
	} {
		err := k.Compile(ctx, name, source, "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-L"+k.Path("checked"), "-lthrong")
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *Kit) buildCSharp(ctx context.Context) error {
	if err := k.MakeCSharp(ctx, "all"); err != nil {
		return err
	}
	source := filepath.Join(k.Root, "test/languages/testdata/Peers.cs")
	_, err := crig.Run(ctx, "mcs", "-warnaserror", "-r:"+k.Path("Throng.dll"), "-out:"+k.Path("Peers.exe"), source)
	return err
}

// MakeCSharp runs sdk/csharp's Makefile.
func (k *Kit) MakeCSharp(ctx context.Context, target string) error {
	_, err := crig.Run(ctx, "make", "-C", filepath.Join(k.Root, "sdk", "csharp"), "BUILD="+k.Dir, target)
	return err
}

// OnLibraryOf returns the same programs, not rebuilt, on another kit's shared library.
func (k *Kit) OnLibraryOf(other *Kit) *Kit {
	return &Kit{Rig: k.Rig, goPeer: k.goPeer, library: other.Rig}
}

// WithEnv returns the same kit, whose programs also get these variables.
func (k *Kit) WithEnv(env ...string) *Kit {
	return &Kit{Rig: k.Rig, goPeer: k.goPeer, library: k.library, env: env}
}

// StartC runs one of the kit's C programs. They have no run path, so they load this library or none.
func (k *Kit) StartC(t *testing.T, program string, args ...string) *Process {
	t.Helper()
	return Start(t, append([]string{"LD_LIBRARY_PATH=" + k.library.Path("checked")}, k.env...), k.Path(program), args...)
}

// StartMono runs one of the kit's C# programs.
func (k *Kit) StartMono(t *testing.T, program string, args ...string) *Process {
	t.Helper()
	return Start(t, append([]string{"LD_LIBRARY_PATH=" + k.library.Path("plain")}, k.env...), "mono", append([]string{k.Path(program)}, args...)...)
}

// StartPeer runs the "player" or the "cell".
func (k *Kit) StartPeer(t *testing.T, in Language, role string, args ...string) *Process {
	t.Helper()
	switch in {
	case C:
		return k.StartC(t, role, args...)
	case CSharp:
		return k.StartMono(t, "Peers.exe", append([]string{role}, args...)...)
	default:
		return Start(t, append([]string{RoleVariable + "=" + role}, k.env...), k.goPeer, args...)
	}
}

// Joining holds a player's options.
type Joining struct {
	Name, Token string
	Timeout     time.Duration
	HoldReady   bool
}

// StartPlayer runs a player, called "ann" unless it has a name.
func (k *Kit) StartPlayer(t *testing.T, in Language, address string, j Joining) *Process {
	t.Helper()
	timeout := strconv.FormatInt(cmp.Or(j.Timeout, Patience).Milliseconds(), 10)
	return k.StartPeer(t, in, "player", address, cmp.Or(j.Name, "ann"), j.Token, timeout, strconv.FormatBool(j.HoldReady))
}

// Serve starts a relay, which may be another kit's, and this kit's cell. It returns the cell once that is attached.
func (k *Kit) Serve(t *testing.T, r *Relay, in Language) *Process {
	t.Helper()
	r.Start(t)
	cell := k.StartPeer(t, in, "cell", r.CellURL(), "")
	cell.Expect("attached")
	return cell
}
