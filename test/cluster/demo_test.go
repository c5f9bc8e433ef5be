//go:build outside

package cluster_test

import (
	"net/http"
	"regexp"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/test/internal/stage"
)

func TestDemoCrossesPortalsAndStopsCleanly(t *testing.T) {
	t.Parallel()
	demo := stage.Start(t, "demo", stage.Throng([]string{"demo", "--cluster"}, "players=60"))
	crossed := regexp.MustCompile(`\d\d crossings, \d+ turned back, 0 dropped`)
	console := regexp.MustCompile(`west-edge +http://(\S+)/`)
	stage.Await(t, "ten crossings", func() bool {
		must(t, demo.Err())
		return crossed.MatchString(demo.Output())
	})
	edge := &stage.Relay{Admin: console.FindStringSubmatch(demo.Output())[1], HTTP: http.Client{Timeout: stage.Patience}}
	stage.Await(t, "a player on the edge", func() bool { return edge.Metric(t, "throng_players") > 0 })
	must(t, syscall.Kill(demo.PID(), syscall.SIGINT))
	awaitCleanExit(t, demo)
}
