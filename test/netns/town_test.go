//go:build outside && linux

package netns

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/test/internal/stage"
)

const (
	// fullSizeVariable, if set, plays the whole town, one case at a time.
	fullSizeVariable = "NETNS_FULL_SIZE"
	window           = 10 * time.Second
	mappedPorts      = 600
)

// An ordeal is one kind of bad network.
type ordeal struct {
	name     string
	rules    rules
	target   string // 10.2.0.2:4001 if empty
	mtu      int    // of the players' link; 1500 if 0
	settings []string
	upset    func(*testing.T, network) // happens once everyone plays
	remaps   bool                      // the upset gives every player a new address
	// Where players end up. With neither, a redirect may or may not get through.
	ownPorts, welcomePort bool
}

func ordeals() []ordeal {
	return []ordeal{
		{name: "loss", rules: rules{forward: "numgen random mod 100 < 10 counter name hit drop"}},
		{name: "cut", ownPorts: true, upset: func(t *testing.T, n network) {
			n.apply(t, rules{forward: "counter name hit drop"})
			time.Sleep(3 * time.Second)
			n.apply(t, rules{})
		}},
		{name: "nat", ownPorts: true, remaps: true, rules: symmetricNAT(1, "30000-39999"), upset: func(t *testing.T, n network) {
			n.apply(t, symmetricNAT(2, "40000-49999"))
		}},
		{name: "only the welcome port", welcomePort: true,
			rules: rules{forward: `iifname "players" udp dport != 4001 counter name hit drop`}},
		{name: "second address", ownPorts: true, target: "10.2.0.3:4001",
			rules: rules{forward: "ip saddr 10.2.0.2 drop; ip daddr 10.2.0.2 drop; ip saddr 10.2.0.3 counter name hit"}},
		{name: "shifted ports", ownPorts: true, target: "10.1.0.1:5001", rules: portMapping(),
			settings: []string{fmt.Sprint("redirect.ports=20000-", 20000+mappedPorts-1), "redirect.advertise=30000"}},
		// Nothing larger gets through, in pieces or with a complaint.
		{name: "small path MTU", ownPorts: true, mtu: 1280,
			rules: rules{raw: "ip frag-off & 0x3fff != 0 drop; ip length > 1280 drop; ip length > 1100 counter name hit"}},
	}
}

// symmetricNAT gives each destination its own source port. A new zone forgets every mapping.
func symmetricNAT(zone int, ports string) rules {
	return rules{
		raw:     fmt.Sprint("ct zone set ", zone),
		forward: `iifname "server" ct state != established drop`,
		snat:    `oifname "server" meta l4proto udp counter name hit snat to 10.2.0.1:` + ports + " fully-random",
	}
}

func portMapping() rules {
	pairs := []string{"5001 : 4001"}
	for i := range mappedPorts {
		pairs = append(pairs, fmt.Sprint(30000+i, " : ", 20000+i))
	}
	return rules{
		dnat:    "ip daddr 10.1.0.1 meta l4proto udp dnat to 10.2.0.2 : udp dport map { " + strings.Join(pairs, ", ") + " }",
		forward: `ct status dnat counter name hit accept; drop`,
	}
}

func TestTownOnBadNetworks(t *testing.T) {
	// The cases mostly wait, so they run all at once, which t.Parallel would limit to the number of cores.
	var running sync.WaitGroup
	for _, o := range ordeals() {
		if os.Getenv(fullSizeVariable) != "" {
			t.Run(o.name, func(t *testing.T) { o.play(t, 300) })
		} else {
			running.Go(func() { t.Run(o.name, func(t *testing.T) { o.play(t, 20) }) })
		}
	}
	running.Wait()
}

func (o ordeal) play(t *testing.T, players int) {
	n := newNetwork(t, cmp.Or(o.mtu, 1500))
	n.apply(t, o.rules)
	relay := stage.StartRelay(t, n.server.inside(stage.Throng([]string{"run"}, append(o.settings, "aoi.radius=50")...)))
	relay.HTTP.Transport = &http.Transport{DialContext: n.server.dial}
	town := []string{fmt.Sprint("players=", players), fmt.Sprint("npcs=", 10*players), "warmup=500ms", fmt.Sprint("duration=", window)}
	stage.Start(t, "cell", n.server.inside(stage.Throng([]string{"sample-cell", "town"}, town...)))
	stage.Await(t, "the cell to attach", func() bool { return relay.Ready(t) })

	target := cmp.Or(o.target, "10.2.0.2:4001")
	finish := startBots(t, n.players.inside(stage.Throng([]string{"bench", "town", "--json", "--target", target}, town...)))
	resumes := 0
	if o.upset != nil {
		stage.Await(t, "everyone to play", func() bool { return relay.Metric(t, "throng_players_on_own_port") == players })
		time.Sleep(time.Second) // past the warm-up
		resumes = relay.Metric(t, "throng_resumes_total")
		o.upset(t, n)
	}
	o.check(t, finish(), players)

	if resumed := relay.Metric(t, "throng_resumes_total") - resumes; o.remaps && resumed < players {
		t.Errorf("only %d of %d players resumed from a new port", resumed, players)
	}
	if joins := relay.Metric(t, "throng_joins_total"); joins != players {
		t.Errorf("%d players joined %d times", players, joins)
	}
	if !n.wasHit(t) {
		t.Error("no datagram met the router's rule, so this tests nothing")
	}
}

// startBots returns a function that waits for their result.
func startBots(t *testing.T, argv []string) func() stage.BenchResult {
	ctx, cancel := context.WithTimeout(t.Context(), window+stage.Patience)
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = stage.Environment(), &out, &complaints
	t.Cleanup(cancel)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func() (result stage.BenchResult) {
		ended := cmd.Wait() // the scenario's thresholds are for a perfect network, so the status says little
		if err := json.Unmarshal(out.Bytes(), &result); err != nil {
			t.Fatalf("the bots ended with %v and no result:\n%s", ended, &complaints)
		}
		return result
	}
}

func (o ordeal) check(t *testing.T, r stage.BenchResult, players int) {
	t.Logf("delivered %.3f, %d on their own port, %d views compared", r.DeliveredRatio, r.PlayersOnOwnPort, r.ViewsCompared)
	if r.Violations > 0 {
		t.Errorf("violations: %v\n%s", r.ViolationsByKind, strings.Join(r.ViolationSamples, "\n"))
	}
	if r.PlayersConnected != players || r.Disconnects > 0 {
		t.Errorf("%d of %d players were connected; disconnects: %v", r.PlayersConnected, players, r.DisconnectReasons)
	}
	if r.Updates == 0 || r.ViewsCompared != players {
		t.Errorf("%d states were decoded, and %d of %d views compared with the truth: %q", r.Updates, r.ViewsCompared, players, r.Warnings)
	}
	if o.ownPorts && r.PlayersOnOwnPort != players || o.welcomePort && r.PlayersOnOwnPort != 0 {
		t.Errorf("%d of %d players were on their own port", r.PlayersOnOwnPort, players)
	}
}
