//go:build outside

package cluster_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/test/internal/stage"
)

func (r *relay) awaitMetric(t *testing.T, series string, want int) {
	t.Helper()
	stage.Await(t, series, func() bool { return r.Metric(t, series) == want })
}

func (r *relay) awaitLog(t *testing.T, text string) {
	t.Helper()
	stage.Await(t, "the log to say "+text, func() bool { return strings.Contains(r.Output(), text) })
}

func TestSecondOriginIsRefused(t *testing.T) {
	t.Parallel()
	url := startNATS(t, "").Setting()
	z := startZone(t, url, "cluster.name=first")
	away := z.game.join(t, z.startEdge(t, "cluster.name=edge"), "away", 1)

	second := stage.Start(t, "second origin", relayCommand(url))
	stage.Await(t, "the second origin to end", func() bool { return second.Err() != nil })
	if end := second.Err().Error(); !strings.Contains(end, "exit status 1") || !strings.Contains(end, `throng: cluster.zone: "default" already has the origin "first"`) {
		t.Error(end)
	}
	expectUndisturbed(t, z.game, away...)
	z.origin.awaitMetric(t, "throng_origin_conflict", 0)
}

func TestKilledOriginKeepsNobodyOut(t *testing.T) {
	t.Parallel()
	url := startNATS(t, "").Setting()
	first := startZone(t, url, "cluster.name=same")
	first.origin.awaitMembers(t, 1)
	stage.Kill(first.origin.Process) // its entry stays in the list
	next := startZone(t, url, "cluster.name=same")
	next.game.join(t, next.startEdge(t, "cluster.name=edge"), "away", 1)
}

func TestOriginThatWakesGivesWayToItsReplacement(t *testing.T) {
	t.Parallel()
	url := startNATS(t, "").Setting()
	old := startZone(t, url)
	old.origin.awaitMembers(t, 1)
	old.origin.signal(t, syscall.SIGSTOP)
	next := startZone(t, url)
	next.origin.awaitLog(t, "this origin has its zone")
	away := next.game.join(t, next.startEdge(t), "away", 1)

	old.origin.signal(t, syscall.SIGCONT)
	old.origin.awaitLog(t, "takes no edges")
	if old.origin.Ready(t) {
		t.Error("/readyz passes on the origin that was replaced")
	}
	expectUndisturbed(t, next.game, away...)
}

func TestOriginsThatStartedWithoutNATSAgreeOnOne(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	stage.Kill(server.Process)
	holder, standby := startZone(t, server.Setting()), startZone(t, server.Setting())
	server.Start(t)
	stage.Await(t, "one origin to stand by", func() bool {
		holder, standby = standby, holder
		return !standby.origin.Ready(t) && holder.origin.Metric(t, "throng_origin_conflict") == 0
	})
	standby.origin.awaitMetric(t, "throng_origin_conflict", 1)
	holder.origin.awaitMembers(t, 1)
	edge := holder.startEdge(t)
	holder.game.join(t, edge, "away", 1)

	holder.origin.signal(t, syscall.SIGTERM)
	standby.origin.awaitReady(t)
	standby.game.await(t, "join away0")
}
