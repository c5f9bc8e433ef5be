//go:build outside

// Package dropin runs unmodified libenet programs with and without the drop-in.
package dropin

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

const (
	plain    = crig.Plain
	attached = crig.Attached
	sanitize = "-fsanitize=address,undefined"
)

var rig *crig.Rig

// The servers in C run under the sanitizers. Godot and Python get the library as users build it.
func TestMain(m *testing.M) {
	os.Exit(crig.Main(m, func(ctx context.Context, r *crig.Rig) error {
		rig = r
		_, releaseErr := r.Make(ctx, "release", r.Path("release", "libthrong-enet.so"))
		_, checkedErr := r.Make(ctx, "checked", "SANITIZE=1", "CFLAGS=-O0 -g", r.Path("checked", "libthrong-enet.so"))
		checked := r.Path("checked")
		return errors.Join(releaseErr, checkedErr,
			r.Compile(ctx, "client", "test/dropin/testdata/client.c", "-lenet"),
			r.Compile(ctx, "tuned", "test/dropin/testdata/tuned.c", sanitize, "-L"+checked, "-Wl,-rpath,"+checked, "-lthrong-enet", "-lenet"),
			r.Compile(ctx, "server", "test/dropin/testdata/server.c", "-lenet"),
			r.Compile(ctx, "linked", "test/dropin/testdata/server.c", sanitize, "-L"+checked, "-Wl,-rpath,"+checked, "-lthrong-enet", "-lenet"))
	}))
}

func preload() string { return "LD_PRELOAD=" + rig.Path("release", "libthrong-enet.so") }

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
