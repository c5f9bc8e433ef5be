// Package surface holds everything that a release promises to the files in testdata.
//
// A line that is missing from the code is a break: mend the code. To record additions, run
//
//	go test -tags outside ./test/surface -add
package surface

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var add = flag.Bool("add", false, "record what the code has gained")

func TestPromisesAreKept(t *testing.T) {
	for name, list := range map[string]func(*testing.T) []string{
		"go": goAPI, "c": cAPI, "commands": commands, "settings": settingKeys,
		"metrics": metricNames, "http": routesAndFields, "wire": wireVectors,
		"defaults": defaults, "names": names, "json": jsonTypes, "nats": natsNames, "admin": adminWords,
		"typescript": typeScriptAPI,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compare(t, name, list(t))
		})
	}
}

func compare(t *testing.T, name string, now []string) {
	if now = slices.Compact(slices.Sorted(slices.Values(now))); len(now) < 10 {
		t.Fatalf("found only %q", now)
	}
	path := filepath.Join("testdata", name+".txt")
	recorded, err := os.ReadFile(path)
	if err != nil && !*add {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(recorded), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(now, line) {
			t.Errorf("promised, but gone or changed: %s", line)
		}
	}
	if *add && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range now {
		if !slices.Contains(promised, line) {
			t.Errorf("new, and not yet recorded with -add: %s", line)
		}
	}
}

// read returns the contents of the files that match any of the patterns, tests aside.
func read(t *testing.T, patterns ...string) (files []string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasSuffix(path, "_test.go") {
				files = append(files, string(text))
			}
		}
	}
	return files
}

// packageDir finds the one internal package of a name, wherever it lives, and gives its folder from the root.
func packageDir(t *testing.T, name string) string {
	var found []string
	for path := range strings.FieldsSeq(goCommand(t, "list", "-find", "./...")) {
		if strings.HasSuffix(path, "/"+name) && strings.Contains(path, "/internal/") && !strings.HasPrefix(path, module+"test/") {
			found = append(found, strings.TrimPrefix(path, module))
		}
	}
	if len(found) != 1 {
		t.Fatalf("want one internal package called %s, found %q", name, found)
	}
	return found[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
