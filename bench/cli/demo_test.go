package cli

import (
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench/internal/scenario"
)

func TestOverridesThatNeedTheTownGetIt(t *testing.T) {
	for set, arena := range map[string]bool{
		"": true,
		"players=500 seed=2 network.loss=0.1 aoi.radius=20 relay.sync.sendrate=10": true,
		"npcs=100":                          false,
		"players=500 world.movement=gather": false,
		"tick_rate=60":                      false,
		"transport=websocket":               false,
	} {
		town, err := scenario.Load("town", strings.Fields(set))
		if err != nil {
			t.Fatal(err)
		}
		if got := suitsArena(strings.Fields(set), town); got != arena {
			t.Errorf("--set %q: arena is %t", set, got)
		}
	}
}
