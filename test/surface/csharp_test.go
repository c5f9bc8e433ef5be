//go:build outside

package surface

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCSharpPromisesAreKept(t *testing.T) {
	t.Parallel()
	build := t.TempDir()
	lister := filepath.Join(build, "Surface.exe")
	tool(t, "make", "-C", root+"/sdk/csharp", "BUILD="+build, "unity")
	tool(t, "mcs", "-warnaserror", "-out:"+lister, "testdata/Surface.cs")
	listing := tool(t, "mono", lister, filepath.Join(build, "Throng.dll"), filepath.Join(build, "Throng.Unity.dll"))
	compare(t, "csharp", strings.Split(strings.TrimSpace(listing), "\n"))
}

func tool(t *testing.T, name string, args ...string) string {
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s (these tests need make, a C compiler, libenet-dev and mono-mcs): %v\n%s", name, err, out)
	}
	return string(out)
}
