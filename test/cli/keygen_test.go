package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestKeygenWritesAKeyOnceAndPrintsOnlyItsPublicHalf(t *testing.T) {
	file := filepath.Join(t.TempDir(), "relay.key")
	made := run(t, nil, "keygen", "--out", file)
	written, err := os.ReadFile(file)
	if err != nil || made.code != 0 || made.stderr != "" || len(made.stdout) != 65 || !strings.HasSuffix(string(written), "public "+made.stdout) {
		t.Fatalf("got %+v, and %v", made, err)
	}
	if info, _ := os.Stat(file); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
	private := strings.Fields(string(written))[3]
	cut := tempFile(t, "cut.key", string(written[:len(written)-9]))
	for _, test := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"keygen", "--out", file}, 2, "never overwritten"},
		{[]string{"keygen", "--public", file}, 0, made.stdout},
		{[]string{"keygen"}, 2, "--out FILE"},
		{[]string{"keygen", "--out", "-"}, 2, "never printed"},
		{[]string{"check", "--set", "players.key_files=" + file, "--set", "players.encryption=required"}, 0, `encryption = "required"`},
		{[]string{"check", "--set", "players.encryption=required"}, 2, "needs a key in players.key_files"},
		{[]string{"check", "--set", "players.key_files=" + cut}, 2, "cut.key: the key in it is damaged"},
		{[]string{"check", "--set", "players.key_files=" + file + ".absent"}, 2, "relay.key.absent"},
		{[]string{"check", "--set", "players.key_files=" + file + "," + file}, 2, "the same key"},
		{[]string{"check", "--set", "players.key_files=" + file, "--set", "players.protocol=plain"}, 2, "plain players cannot encrypt"},
	} {
		got := run(t, nil, test.args...)
		if output := got.stdout + got.stderr; got.code != test.code || !strings.Contains(output, test.want) || strings.Contains(output, private) {
			t.Errorf("throng %v: got %+v, want %q", test.args, got, test.want)
		}
	}
}
