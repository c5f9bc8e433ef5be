package cli_test

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

func TestAPauseShowsAsAGapEvenInsideAThrottle(t *testing.T) {
	t.Parallel()
	var r report.Result
	runJSON(t, &r, 3, append([]string{"bench", "zone"}, small("thresholds.max_gap=500ms",
		`spells=[{kind="throttle", share=0.3, for="2s"}, {kind="pause", at="300ms", for="1500ms"}]`)...)...)
	if !(r.ProbeGapMs > 750 && r.LongestGapMs >= r.ProbeGapMs) || len(r.Failures) != 1 || !strings.Contains(r.Failures[0], "max_gap") {
		t.Errorf("want the gap, and no other failure:\n%s", r.Table())
	}
	if r.PlayersJoined != r.Players || !(r.RelayPeakRSSBytes > r.RelayIdleRSSBytes) {
		t.Errorf("want all to get in, and the relay's peak memory:\n%s", r.Table())
	}
}

func TestSpellsOfPlayersAndObjects(t *testing.T) {
	t.Parallel()
	const probes, others, npcs = 8, 22, 300
	for name, c := range map[string]struct {
		set                    []string
		fewest, joins, objects int // objects are counted without avatars
	}{
		"join":  {[]string{"world.idle_known=true", `spells=[{kind="join", share=1, at="1500ms"}]`}, probes, probes + others, npcs + 500},
		"leave": {[]string{"world.teleport=true", `spells=[{kind="leave", share=0.5, for="2s"}]`}, probes + others/2, probes + others*3/2, npcs + 500},
		"destroy": {
			[]string{"world.idle_known=true", "world.idle_at_one_point=true", `spells=[{kind="destroy_idle"}]`}, probes + others, probes + others, npcs,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var r report.Result
			runJSON(t, &r, 0, append([]string{"bench", "zone"}, small(append(c.set, "idle_npcs=500", "duration=3s")...)...)...)
			wantSound(t, r)
			reached := slices.ContainsFunc(r.Timeline, func(m report.Moment) bool { return m.Phase == report.PhaseMeasuring && m.Players == c.fewest })
			if avatars := int(r.RelayObjects) - c.objects; !reached || r.Joins != c.joins || avatars < probes || avatars > r.Players {
				t.Errorf("%d joins and %g objects, with the timeline %+v", r.Joins, r.RelayObjects, r.Timeline)
			}
		})
	}
}

func TestATargetCannotBePaused(t *testing.T) {
	t.Parallel()
	target, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	bench := throng(t, "bench", "zone", "--target", target.LocalAddr().String(), "--set", `spells=[{kind="pause", for="1s"}]`)
	if out, _ := bench.CombinedOutput(); bench.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), "not a target") {
		t.Errorf("%s: %s", bench.ProcessState, out)
	}
}
