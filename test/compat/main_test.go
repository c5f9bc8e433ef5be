//go:build compat

// Package compat holds this tree to each release, which it builds from git history. Run it with `make compat`.
package compat

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
	"github.com/throng-relay/throng/test/internal/stage"
)

// releasedCommits lists every release that this tree must work with. Add each new one here.
var releasedCommits = []string{"e293cc9"}

// What TestMain built.
var (
	current    *peers.Kit
	releases   = map[string]*peers.Kit{}
	natsServer string
)

func TestMain(m *testing.M) { os.Exit(crig.Main(m, prepare)) }

func prepare(ctx context.Context, rig *crig.Rig) error {
	// The releases' rigs are made in the temporary directory, and so are removed with this one.
	// These tests mostly wait, so more of them can run at once than there are cores.
	if err := errors.Join(os.Setenv("TMPDIR", rig.Dir), flag.Set("test.parallel", "6")); err != nil {
		return err
	}
	var builds errgroup.Group
	builds.Go(func() (err error) {
		if current, err = build(ctx, rig); err == nil {
			natsServer, err = stage.BuildNATS(rig.Dir)
		}
		return err
	})
	builds.Go(func() (err error) {
		for _, commit := range releasedCommits {
			if releases[commit], err = buildRelease(ctx, rig, commit); err != nil {
				return err
			}
		}
		return nil
	})
	return builds.Wait()
}

func buildRelease(ctx context.Context, rig *crig.Rig, commit string) (*peers.Kit, error) {
	archive := rig.Path(commit + ".tar")
	if _, err := crig.Run(ctx, "git", "-C", rig.Root, "archive", "--prefix="+commit+"/", "-o", archive, commit); err != nil {
		return nil, fmt.Errorf("release %s must be in the history; a shallow clone needs `git fetch --unshallow`: %w", commit, err)
	}
	if _, err := crig.Run(ctx, "tar", "-xf", archive, "-C", rig.Dir); err != nil {
		return nil, err
	}
	released, err := crig.NewFrom(ctx, rig.Path(commit))
	if err != nil {
		return nil, err
	}
	return build(ctx, released)
}

// build makes a tree's own test programs, from its own sources and headers.
func build(ctx context.Context, rig *crig.Rig) (*peers.Kit, error) {
	goPeer := rig.Path("go-peer")
	_, err := crig.Run(ctx, "env", "CGO_ENABLED=0", "go", "test", "-C", rig.Root, "-c", "-vet=off", "-tags=outside", "-o", goPeer, "./test/languages")
	if err != nil {
		return nil, err
	}
	kit, err := peers.Build(ctx, rig, goPeer)
	if err != nil {
		return nil, err
	}
	return kit, buildDropIn(ctx, rig)
}

// withEachRelease runs a test for each release, in parallel.
func withEachRelease(t *testing.T, test func(t *testing.T, released *peers.Kit)) {
	t.Parallel()
	for commit, released := range releases {
		t.Run(commit, func(t *testing.T) { test(t, released) })
	}
}

// bothWays runs a test with a release in the named part and this tree in the other, and then the other way round.
func bothWays(t *testing.T, part string, test func(t *testing.T, named, other *peers.Kit)) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		t.Parallel()
		t.Run("released "+part, func(t *testing.T) { test(t, released, current) })
		t.Run("new "+part, func(t *testing.T) { test(t, current, released) })
	})
}
