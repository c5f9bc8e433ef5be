//go:build outside

package languages_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

// The tests of sdk/c/tests that hold arithmetic and cryptography to the shared vectors.
var vectorTests = []string{"command_vectors_test", "delta_vectors_test", "layout_vectors_test", "seal_vectors_test", "timeline_vectors_test"}

// A port is the C library, built for another system, and the way to run its programs here.
type port struct {
	env, runner []string
	dir, suffix string
}

func (p port) command(program string, args ...string) []string {
	return slices.Concat(p.runner, []string{filepath.Join(p.dir, program+p.suffix)}, args)
}

func (p port) start(t *testing.T, env []string, program string, args ...string) *peers.Process {
	t.Helper()
	command := p.command("test-"+program, args...)
	return peers.Start(t, slices.Concat(p.env, env), command[0], command[1:]...)
}

func mustRun(t *testing.T, args ...string) {
	t.Helper()
	_, err := crig.Run(t.Context(), args...)
	crig.Must(t, err)
}

// fetchedSodium returns the folder of the libsodium that `.ci/install libsodium` fetched.
func fetchedSodium(t *testing.T, platform string) string {
	t.Helper()
	dir := filepath.Join(kit.Root, "build", "tools", "libsodium-"+platform)
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("run `.ci/install libsodium` first: %v", err)
	}
	return dir
}

// build makes the library and its vector tests, and links the test cell and player against the library.
func (p port) build(t *testing.T, folder string, makeArgs, compile []string) {
	t.Helper()
	for _, name := range vectorTests {
		makeArgs = append(makeArgs, filepath.Join(p.dir, name+p.suffix))
	}
	_, err := kit.Make(t.Context(), folder, makeArgs...)
	crig.Must(t, err)
	for _, name := range []string{"cell", "player"} {
		mustRun(t, slices.Concat(compile[:1], []string{
			"-I" + filepath.Join(kit.Root, "sdk", "c", "include"), "-o", filepath.Join(p.dir, "test-"+name+p.suffix), "testdata/" + name + ".c",
		}, compile[1:])...)
	}
}

func (p port) play(t *testing.T) {
	t.Helper()
	for _, name := range vectorTests {
		mustRun(t, slices.Concat([]string{"env"}, p.env, p.command(name, filepath.Join(kit.Root, "testdata", "vectors.txt")))...)
	}

	secret := strings.Repeat("cell-secret-", 4)
	r := kit.NewRelay(t)
	r.Env = []string{"THRONG_CELL_SECRET=" + secret}
	cell := p.start(t, nil, "cell", strings.Replace(r.CellURL(), "127.0.0.1", "localhost", 1), secret)
	cell.Expect("detached unreachable")
	r.Start(t)
	cell.Expect("attached")
	peers.Play(cell, p.start(t, nil, "player", cPlayerArgs(r.Welcome())...), "ann")

	r = kit.NewRelay(t)
	address, key := moveToIPv6(t, r), requireSealing(t, r)
	r.Start(t)
	p.start(t, nil, "cell", "tcp://"+address, "").Expect("attached")
	watchDrift(p.start(t, []string{key}, "player", cPlayerArgs(address)...))
}

func TestCPlaysOnArm64(t *testing.T) {
	t.Parallel()
	const compiler = "aarch64-linux-gnu-gcc"
	sodium := fetchedSodium(t, "linux-aarch64")
	libraries := kit.Path("arm64") + ":" + sodium + "/lib"
	p := port{runner: []string{"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", "LD_LIBRARY_PATH=" + libraries}, dir: kit.Path("arm64", "release")}
	// It is optimised, because that is when a compiler would fuse operations on floats.
	p.build(t, "arm64", []string{
		"CC=" + compiler, "CFLAGS=-O2", "SODIUM_CFLAGS=-isystem " + sodium + "/include", "SODIUM_LIBS=-L" + sodium + "/lib -lsodium",
		kit.Path("arm64", "libthrong.so"),
	}, []string{compiler, "-L" + kit.Path("arm64"), "-Wl,-rpath-link," + sodium + "/lib", "-lthrong"})
	p.play(t)
}

func TestCPlaysOnWindows(t *testing.T) {
	t.Parallel()
	p := port{
		env:    []string{"WINEPREFIX=" + t.TempDir(), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "DISPLAY="},
		runner: []string{"/usr/lib/wine/wine64"}, dir: kit.Path("wine", "windows"), suffix: ".exe",
	}
	p.build(t, "wine", []string{"CFLAGS=-O1", "WINDOWS_SODIUM=" + fetchedSodium(t, "win-64") + "/Library", "windows"},
		[]string{"x86_64-w64-mingw32-gcc", filepath.Join(p.dir, "throng.lib")})

	// Wine's server and services start here, with no output, lest they hold a program's pipe open.
	wine := func(args ...string) error {
		command := exec.CommandContext(context.WithoutCancel(t.Context()), "timeout", append([]string{"300"}, args...)...)
		command.Env = append(os.Environ(), p.env...)
		return command.Run()
	}
	const server = "/usr/lib/wine/wineserver64"
	crig.Must(t, wine(server, "--persistent=60"))
	t.Cleanup(func() {
		_ = wine(server, "--kill") // that of this prefix alone
		crig.Must(t, wine(server, "--wait"))
	})
	crig.Must(t, wine(p.runner[0], "wineboot", "--init"))
	p.play(t)
}
