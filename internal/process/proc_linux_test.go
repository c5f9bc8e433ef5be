package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestBlockedOutputHoldsAWriterUntilItIsReleased(t *testing.T) {
	// The child writes short lines, and counts them in a file.
	counter := filepath.Join(t.TempDir(), "lines")
	p, err := Start("writer", []string{"sh", "-c", `while :; do echo line >&2; echo >>"$0"; sleep 0.01; done`, counter}, os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	writes := func() bool {
		before, _ := os.ReadFile(counter) // empty until the first line
		time.Sleep(300 * time.Millisecond)
		after, _ := os.ReadFile(counter)
		return len(after) > len(before)
	}
	await := func(what string, happened func() bool) {
		// Short lines alone would take two minutes to fill a pipe.
		for deadline := time.Now().Add(30 * time.Second); !happened(); {
			if time.Now().After(deadline) {
				t.Error("the child never", what)
				return
			}
		}
	}
	await("started", writes)
	release, err := p.BlockOutput()
	if err != nil {
		t.Fatal(err)
	}
	await("blocked", func() bool { return !writes() })
	release()
	await("went on", func() bool { return writes() && strings.Contains(p.Output(), "line") })
}
