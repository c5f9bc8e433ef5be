//go:build unix

package restart

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/test/internal/stage"
)

// deployed returns the first group of each match in a file of configs/deploy.
func deployed(t *testing.T, file, pattern string) (values []string) {
	t.Helper()
	text, err := os.ReadFile("../../configs/deploy/" + file)
	must(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		values = append(values, match[1])
	}
	return values
}

func TestServiceRestartsACrashAndNotABadConfiguration(t *testing.T) {
	t.Parallel()
	unit := func(key string) []string { return deployed(t, "throng.service", `(?m)^`+key+`=(.*)$`) }
	if !slices.Equal(unit("Restart"), []string{"on-failure"}) || !slices.Equal(unit("RestartPreventExitStatus"), []string{"2"}) {
		t.Fatal("the unit must restart after every failure but exit code 2")
	}
	asService := slices.Concat([]string{"sh", "-c", `ulimit -c 0 && exec "$@"`, "sh", "env"}, unit("Environment"))

	// Go takes a SIGSEGV from outside as a fatal error, and ends as it does after a panic.
	crashed := stage.StartRelay(t, slices.Concat(asService, relayCommand()))
	signal(t, crashed.Process, syscall.SIGSEGV)
	stage.Await(t, "the crash", func() bool { return crashed.Err() != nil })
	if end, _, _ := strings.Cut(crashed.Err().Error(), "\n"); !strings.Contains(end, "signal: abort") {
		t.Error(end)
	}

	misconfigured := stage.Start(t, "relay", slices.Concat(asService, relayCommand("aoi.radius=0")))
	awaitExit(t, &stage.Relay{Process: misconfigured}, "exit status 2")
}

func TestKubernetesProbesPassWithoutACell(t *testing.T) {
	t.Parallel()
	relay := stage.StartRelay(t, relayCommand())
	paths := deployed(t, "kubernetes.yaml", `httpGet: \{path: (\S+),`)
	if len(paths) != 2 {
		t.Fatalf("the probes are %v, want one for liveness and one for readiness", paths)
	}
	for _, path := range paths {
		response, err := relay.HTTP.Get("http://" + relay.Admin + path)
		must(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Errorf("%s answers %d while the cell restarts, so its players would be cut off", path, response.StatusCode)
		}
	}
}
