//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

const (
	lastRelease = "e293cc9"
	// releaseLimit is the most CPU an update that the relay may take, against the release's.
	releaseLimit = 1.08
)

func releaseRows() (rows []row) {
	for _, name := range []string{"zone", "crowd"} {
		rows = append(rows, row{"release/" + name, name + ": ns per update, against the released relay",
			figure{name, "relay_ns_per_update"}, figure{name + "-release", "relay_ns_per_update"}, atMost(releaseLimit)})
	}
	return rows
}

// revisionRows take the place of all others for --against.
func revisionRows(revision string) (rows []row) {
	for _, name := range []string{"zone", "arena", "crowd"} {
		for _, field := range []string{"relay_ns_per_update", "bytes_per_update", "rss_kb_per_player"} {
			rows = append(rows, row{name, name + ": " + field + ", against " + revision, figure{name, field}, figure{name + "-release", field}, target{}})
		}
	}
	return rows
}

// onRelease keeps the bots and the cell, and replaces only the relay.
func (l lab) onRelease(w load) load {
	return w.with(pair("relay_program", strconv.Quote(l.program("throng-release"))))
}

// buildRelease builds the commit from git's history, outside the repository.
func (l lab) buildRelease(ctx context.Context, root string) error {
	source, archive := filepath.Join(l.dir, "release"), filepath.Join(l.dir, "release.tar")
	if err := os.Mkdir(source, 0o700); err != nil {
		return err
	}
	err := runAll(ctx,
		[]string{"git", "-C", root, "archive", "--output", archive, "--end-of-options", l.commit},
		[]string{"tar", "-xf", archive, "-C", source},
		[]string{"go", "build", "-C", source, "-buildvcs=false", "-o", l.program("throng-release"), "./cmd/throng"},
	)
	if err != nil {
		return fmt.Errorf("cannot build commit %s, which must be in the repository's history: %w", l.commit, err)
	}
	return nil
}
