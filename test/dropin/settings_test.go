//go:build outside

package dropin

import (
	"net/http"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/scrape"
	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/stage"
)

// startTuned starts the relay, and behind it testdata/tuned.c with the settings.
func startTuned(t *testing.T, relay *crig.Relay, settings ...string) *crig.Process {
	t.Helper()
	relay.MustStart(t)
	server := crig.MustStart(t, []string{"THRONG_RELAY=" + relay.URL()}, append([]string{rig.Path("tuned"), relay.Port}, settings...)...)
	crig.Must(t, server.Await(attached, 1))
	return server
}

func awaitMetric(t *testing.T, relay *crig.Relay, series string, least float64) {
	t.Helper()
	stage.Await(t, series, func() bool {
		value, err := scrape.Value(t.Context(), http.DefaultClient, relay.Admin(), series)
		crig.Must(t, err)
		return value >= least
	})
}

func TestQuietServerGoesOnTicking(t *testing.T) {
	t.Parallel()
	for _, waitsIn := range []string{"service", "own_loop"} {
		t.Run(waitsIn, func(t *testing.T) {
			t.Parallel()
			relay := rig.MustRelay(t, plain)
			server := startTuned(t, relay, waitsIn)
			awaitMetric(t, relay, "throng_ticks_total", 6)
			startClient(t, relay, "stay")
			crig.Must(t, server.Await("peer 0 came", 1))
			awaitMetric(t, relay, "throng_ticks_total", 12)
			if said := server.Errors(); strings.Count(said, "throng: ") != 1 {
				t.Errorf("a server that sets nothing amiss was told:\n%s", said)
			}
		})
	}
}

func TestWhatCannotBeHonouredIsSaidOnce(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t, plain)
	server := startTuned(t, relay, "impossible")
	startClient(t, relay, "stay")
	crig.Must(t, server.Await("ping interval", 1))
	startClient(t, relay, "stay")
	crig.Must(t, server.Await("checksum of its own", 1))
	awaitMetric(t, relay, "throng_ticks_total", 8)
	for _, notice := range []string{
		"intercept", "compression", "players.checksum = true", "checksum of its own", "bandwidth", "players.mtu",
		"ping interval", "peer's throttle", "options on the host's socket", "sent on the host's socket",
	} {
		if count := strings.Count(server.Errors(), notice); count != 1 {
			t.Errorf("%q was said %d times in:\n%s", notice, count, server.Errors())
		}
	}
}

func TestDuplicatePeersAreRefused(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t, plain)
	server := startTuned(t, relay, "duplicates")
	startClient(t, relay, "stay")
	crig.Must(t, server.Await("peer 0 came", 1))
	crig.Must(t, startClient(t, relay, "stay").Wait())
	if saw := server.Output(); saw != "peer 0 came with 1 channels\n" {
		t.Errorf("the server saw:\n%s", saw)
	}
}

func TestPacketsPastTheHostsLimitsNeverReachTheServer(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t, plain)
	server := startTuned(t, relay, "one_channel", "small_packets")
	crig.Must(t, startClient(t, relay, "overstep").Wait())
	crig.Must(t, server.Await("peer 0 went with 0", 1))
	crig.Must(t, server.Await("channel limit", 1))
	expectText(t, server.Output(), "came with 1 channels", "receive 'one'")
	if saw := server.Output(); strings.Count(saw, "receive") != 1 {
		t.Errorf("the server saw:\n%s", saw)
	}
}
