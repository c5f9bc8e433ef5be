//go:build compat

package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
	"github.com/throng-relay/throng/test/internal/stage"
)

func throng(t *testing.T, kit *peers.Kit, args ...string) (stdout []byte, err error) {
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), kit.Path("throng"), args...)
	command.Env, command.Stderr = stage.Environment(), &stderr
	if stdout, err = command.Output(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", command, err, &stderr, stdout)
	}
	return stdout, nil
}

func decodeThrong(t *testing.T, kit *peers.Kit, into any, args ...string) error {
	stdout, err := throng(t, kit, append(args, "--json")...)
	if err != nil {
		return err
	}
	return json.Unmarshal(stdout, into)
}

func throngJSON(t *testing.T, kit *peers.Kit, args ...string) (object map[string]any) {
	t.Helper()
	crig.Must(t, decodeThrong(t, kit, &object, args...))
	return object
}

func releasedFiles(t *testing.T, released *peers.Kit, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(released.Root, pattern))
		if len(found) == 0 {
			t.Fatalf("the release has no %s", pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

// expectKept compares two decoded documents. A table may have gained keys.
func expectKept(t *testing.T, where string, was, is any) {
	t.Helper()
	switch was := was.(type) {
	case map[string]any:
		if is, ok := is.(map[string]any); ok {
			for key := range was {
				expectKept(t, where+" "+key, was[key], is[key])
			}
			return
		}
	case []any:
		if is, ok := is.([]any); ok && len(is) == len(was) {
			for i := range was {
				expectKept(t, fmt.Sprint(where, " ", i), was[i], is[i])
			}
			return
		}
	}
	if !reflect.DeepEqual(was, is) {
		t.Errorf("%s was %v, and is now %v", where, was, is)
	}
}

func TestReleasedConfigurationsKeepTheirMeaning(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		expectKept(t, "the default of", throngJSON(t, released, "check"), throngJSON(t, current, "check"))

		// What `throng check` prints is a file too, and the only one that has every key.
		everyKey := filepath.Join(t.TempDir(), "every-key.toml")
		text, err := throng(t, released, "check")
		crig.Must(t, err)
		crig.Must(t, os.WriteFile(everyKey, text, 0o600))
		for _, file := range append(releasedFiles(t, released, "configs/*.toml", "configs/deploy/throng.toml"), everyKey) {
			expectKept(t, filepath.Base(file), throngJSON(t, released, "check", "--config", file), throngJSON(t, current, "check", "--config", file))
		}
	})
}

// effectiveScenario returns every key of a scenario, from the file that `throng bench` hands to a cell_command.
func effectiveScenario(t *testing.T, kit *peers.Kit, scenario string) (keys map[string]any) {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "scenario.toml")
	_, benchErr := throng(t, kit, "bench", scenario, "--quiet", fmt.Sprintf(`--set=cell_command=["cp", "{scenario}", %q]`, copied))
	if _, err := toml.DecodeFile(copied, &keys); err != nil { // the run itself always fails, for want of a cell
		t.Fatalf("%v\n%v", err, benchErr)
	}
	delete(keys, "cell_command")
	return keys
}

func TestReleasedScenariosKeepTheirMeaning(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		for _, file := range releasedFiles(t, released, "configs/scenarios/*.toml") {
			name := strings.TrimSuffix(filepath.Base(file), ".toml")
			was := effectiveScenario(t, released, file)
			expectKept(t, name+".toml", was, effectiveScenario(t, current, file))
			expectKept(t, "the built-in "+name, was, effectiveScenario(t, current, name))

			// The load must stay. The bytes that it takes may fall.
			estimated, estimate := throngJSON(t, released, "estimate", file), throngJSON(t, current, "estimate", file)
			for _, key := range []string{"format", "players", "visible", "changing", "update_hz", "state_bytes", "updates_per_s"} {
				expectKept(t, "the estimate of "+name+" "+key, estimated[key], estimate[key])
			}
		}
	})
}

// test/surface holds the code to its files, and this holds those files to the release's.
func TestReleasedSurfaceIsStillThere(t *testing.T) {
	const folder = "test/surface/testdata"
	lines := func(t *testing.T, path string) []string {
		text, err := os.ReadFile(path)
		crig.Must(t, err)
		return strings.Split(string(text), "\n")
	}
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		for _, file := range releasedFiles(t, released, folder+"/*.txt") {
			now := lines(t, filepath.Join(current.Root, folder, filepath.Base(file)))
			for _, line := range lines(t, file) {
				if !slices.Contains(now, line) {
					t.Errorf("%s has lost the line: %s", filepath.Base(file), line)
				}
			}
		}
	})
}
