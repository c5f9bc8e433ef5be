package limits

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/throng-relay/throng/redirect"
)

func TestCheckSeesThisProcessesLimit(t *testing.T) {
	var before unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &before); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 200, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_NOFILE, &before) }()
	warnings := Check(100, true, redirect.Range{First: 20000, Last: 29999})
	if len(warnings) == 0 || !strings.Contains(warnings[0].Problem, "200 open files") {
		t.Errorf("warnings: %q", warnings)
	}
}
