//go:build outside

// Package csdk builds the C libraries in every way, and runs their own tests and their examples.
package csdk

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

var rig *crig.Rig

func TestMain(m *testing.M) {
	os.Exit(crig.Main(m, func(ctx context.Context, r *crig.Rig) error {
		rig = r
		_, err := r.Make(ctx, "c", "SANITIZE=1", "CFLAGS=-O0 -g", "examples")
		return err
	}))
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := crig.Run(t.Context(), args...)
	crig.Must(t, err)
	return out
}

// The golden vectors, and the rest of sdk/c/tests.
func TestUnderSanitizers(t *testing.T) {
	t.Parallel()
	_, err := rig.Make(t.Context(), "tests", "test")
	crig.Must(t, err)
}

func TestFuzzTargetsBuildAndRun(t *testing.T) {
	t.Parallel()
	out, err := rig.Make(t.Context(), "fuzz", "fuzz", "FUZZTIME=1", "OPTIMIZE=-O0")
	crig.Must(t, err)
	if !strings.Contains(out, "cell_fuzz") || !strings.Contains(out, "number_of_executed_units") {
		t.Errorf("the cell's fuzz target did not run:\n%s", out)
	}
}

func TestOnlyTheAPIIsExported(t *testing.T) {
	t.Parallel()
	declared := regexp.MustCompile(`THRONG_API [^(\n]*\b(throng_\w+)\(`)
	for library, headers := range map[string][]string{
		"libthrong.so":      {"common.h", "cell.h", "client.h"},
		"libthrong-enet.so": {"common.h", "cell.h", "enet.h"},
	} {
		missing := map[string]bool{}
		for _, header := range headers {
			text, err := os.ReadFile(filepath.Join(rig.Root, "sdk", "c", "include", "throng", header))
			crig.Must(t, err)
			for _, match := range declared.FindAllStringSubmatch(string(text), -1) {
				missing[match[1]] = true
			}
		}
		for name := range strings.FieldsSeq(run(t, "nm", "-D", "--defined-only", "--format=just-symbols", rig.Path("c", library))) {
			if !missing[name] && (library == "libthrong.so" || !strings.HasPrefix(name, "enet_")) {
				t.Errorf("%s exports %s", library, name)
			}
			delete(missing, name)
		}
		if len(missing) > 0 {
			t.Errorf("%s lacks %v", library, missing)
		}
	}
}

func TestInstallsForCMakeAndPkgConfig(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	source, prefix := filepath.Join(rig.Root, "sdk", "c"), dir+"/prefix"
	run(t, "cmake", "-S", source, "-B", dir+"/sdk", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_INSTALL_LIBDIR=lib")
	run(t, "cmake", "--build", dir+"/sdk")
	run(t, "cmake", "--install", dir+"/sdk", "--prefix", prefix)

	run(t, "cmake", "-S", "testdata/game", "-B", dir+"/game", "-DCMAKE_PREFIX_PATH="+prefix)
	run(t, "cmake", "--build", dir+"/game")
	if got, want := run(t, dir+"/game/game"), "ok, an object has that id already\n"; got != want {
		t.Errorf("the game printed %q, want %q", got, want)
	}
	if needed := run(t, "readelf", "-d", dir+"/game/game"); strings.Contains(needed, "enet") {
		t.Errorf("a cell needs libenet:\n%s", needed)
	}

	for name, example := range map[string]string{"throng-cell": "cell.c", "throng": "client.c", "throng-enet": "enet_server_aoi.c"} {
		flags := run(t, "env", "PKG_CONFIG_PATH="+prefix+"/lib/pkgconfig", "pkg-config", "--cflags", "--libs", name)
		run(t, append([]string{"cc", "-o", dir + "/example", filepath.Join(source, "examples", example)}, strings.Fields(flags)...)...)
	}
}
