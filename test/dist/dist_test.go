//go:build dist

// Package dist installs the last commit in each way that a user can, outside the checkout, and runs the result.
// Run it as `make dist-test`, on Linux. It needs what `make dist` does, and git, CMake and a C compiler.
package dist

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	module  = "github.com/throng-relay/throng"
	version = "v0.99.0" // a tag that exists only in the test's own clone
)

// A shell runs commands in one folder.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func inEmptyFolder(t *testing.T, env ...string) shell { return shell{t, t.TempDir(), env} }

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out)
}

func (s shell) expect(want, name string, args ...string) {
	s.t.Helper()
	if out := s.run(name, args...); !strings.Contains(out, want) {
		s.t.Errorf("%s %s: no %q in:\n%s", name, strings.Join(args, " "), want, out)
	}
}

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s shell) copyTestdata(name string) {
	s.t.Helper()
	if err := os.CopyFS(s.dir, os.DirFS(filepath.Join("testdata", name))); err != nil {
		s.t.Fatal(err)
	}
}

// cloneRelease returns a shell in a fresh clone, in which the last commit is tagged as a release.
func cloneRelease(t *testing.T) shell {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	clone := inEmptyFolder(t)
	clone.run("git", "clone", "--quiet", "--no-tags", checkout, ".")
	clone.run("git", "tag", version)
	return clone
}

// playTown checks an installed binary. The load test fails with a non-zero exit code.
func playTown(t *testing.T, binary string) {
	t.Helper()
	sh := inEmptyFolder(t)
	sh.expect("throng "+version+" ", binary, "version")
	t.Log(sh.run(binary, "bench", "town"))
}

func TestRelease(t *testing.T) {
	release := cloneRelease(t)
	release.run("make", "dist")
	release.dir = release.path("dist")
	prefix := "throng_" + strings.TrimPrefix(version, "v") + "_"

	t.Run("checksums", func(t *testing.T) {
		for _, file := range []string{
			"linux_amd64.tar.gz", "linux_arm64.tar.gz", "darwin_amd64.tar.gz", "darwin_arm64.tar.gz", "windows_amd64.zip",
			"amd64.deb", "arm64.deb",
		} {
			shell{t, release.dir, []string{"LC_ALL=C"}}.expect(prefix+file+": OK", "sha256sum", "-c", "SHA256SUMS")
		}
	})
	t.Run("archive", func(t *testing.T) {
		sh, name := inEmptyFolder(t), prefix+"linux_"+runtime.GOARCH
		sh.run("tar", "--strip-components=1", "-xzf", release.path(name+".tar.gz"))
		sh.expect("github.com/panjf2000/gnet", "cat", "LICENSE", "THIRD_PARTY_LICENSES")
		playTown(t, sh.path("throng"))
	})
	t.Run("deb", func(t *testing.T) {
		sh := inEmptyFolder(t)
		sh.run("dpkg-deb", "--extract", release.path(prefix+runtime.GOARCH+".deb"), ".")
		sh.expect("ExecStart=/usr/bin/throng run --config /etc/throng/throng.toml", "cat", "lib/systemd/system/throng.service")
		sh.run(sh.path("usr/bin/throng"), "check", "--config", "etc/throng/throng.toml")
		playTown(t, sh.path("usr/bin/throng"))
	})
}

// goUser returns the environment of a user to whom the module's path means a local git URL. The module cache is a new
// one, so that the test's tag stays out of the real one, which serves the other modules.
func goUser(t *testing.T) []string {
	t.Helper()
	clone := cloneRelease(t)
	settings := strings.Fields(clone.run("go", "env", "GOMODCACHE", "GOPROXY"))
	return []string{
		"GIT_CONFIG_COUNT=1",
		fmt.Sprintf("GIT_CONFIG_KEY_0=url.file://%s.insteadOf", clone.dir),
		"GIT_CONFIG_VALUE_0=https://" + module,
		"GOPRIVATE=" + filepath.Dir(module),
		"GOMODCACHE=" + t.TempDir(),
		fmt.Sprintf("GOPROXY=file://%s/cache/download,%s", settings[0], settings[1]),
		"GOFLAGS=-modcacherw -trimpath",
		"GOWORK=off",
		"CGO_ENABLED=0",
	}
}

func TestGoUsers(t *testing.T) {
	env := goUser(t)
	t.Run("install", func(t *testing.T) {
		bin := t.TempDir()
		inEmptyFolder(t, append(env, "GOBIN="+bin)...).run("go", "install", module+"/cmd/throng@"+version)
		playTown(t, filepath.Join(bin, "throng"))
	})
	t.Run("module", func(t *testing.T) {
		sh := inEmptyFolder(t, env...)
		sh.copyTestdata("game")
		sh.run("go", "mod", "init", "example.com/game")
		sh.run("go", "get", module+"/cell@"+version, module+"/client@"+version)
		sh.expect("linked", "go", "run", ".")
	})
}

func TestCMakeUsers(t *testing.T) {
	clone, library, game := cloneRelease(t), inEmptyFolder(t), inEmptyFolder(t)
	library.run("cmake", "-S", clone.path("sdk/c"), "-B", "build", "-DCMAKE_INSTALL_PREFIX="+library.path("prefix"))
	library.run("cmake", "--build", "build")
	library.run("cmake", "--install", "build")
	// Only what was installed may be used.
	library.run("rm", "-rf", "build", clone.path("sdk"))

	game.copyTestdata("cmake")
	game.run("cmake", "-S", ".", "-B", "build", "-DCMAKE_PREFIX_PATH="+library.path("prefix"))
	game.run("cmake", "--build", "build")
	game.expect("linked", game.path("build/game"))
}
