//go:build outside

package csharp_test

import (
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

// relayPorts covers a relay's welcome port and those for redirects.
const relayPorts = 8

// newRelay takes the driver's inputs, which come far faster than a game's.
func newRelay(t *testing.T) *peers.Relay {
	t.Helper()
	return kit.NewRelay(t).Set("players.input_rate=10000")
}

// sealedRelay takes no player in clear, and returns its public key.
func sealedRelay(t *testing.T) (*peers.Relay, string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "relay.key")
	key, err := exec.CommandContext(t.Context(), kit.Path("throng"), "keygen", "--out", file).Output()
	crig.Must(t, err)
	return newRelay(t).Set("players.key_files="+file, "players.encryption=required"), string(key)
}

func portOf(r *peers.Relay) uint16 { return netip.MustParseAddrPort(r.Welcome()).Port() }

// play has the driver check every state, echo and prediction, move to its own port, and leave.
func play(t *testing.T, runtime, how string, p *path, r *peers.Relay, key string) {
	t.Helper()
	r.Start(t)
	startDriver(t, runtime, how, p.open(t, portOf(r), relayPorts), r.CellURL(), key).ExpectInOrder("closed left", "done")
	p.check(t, key != "")
}

func TestPlayOverIPv6AtTenPercentLoss(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime string) { play(t, runtime, "play", &path{loss: 0.1}, newRelay(t), "") })
}

func TestSealedPlayOverIPv6AtTenPercentLoss(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime string) {
		r, key := sealedRelay(t)
		play(t, runtime, "play", &path{loss: 0.1}, r, key)
	})
}

func TestSteadyPlayMakesNoGarbage(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime string) {
		r, key := sealedRelay(t)
		play(t, runtime, "garbage", &path{}, r, key)
	})
}

func TestSealedPlayOnANarrowPath(t *testing.T) {
	t.Parallel()
	r, key := sealedRelay(t)
	play(t, "mono", "play", &path{mtu: 900}, r, key)
}

func TestASealedPlayerCrossesToARelayWithAnotherKey(t *testing.T) {
	t.Parallel()
	home, key := sealedRelay(t)
	abroad, _ := sealedRelay(t)
	for _, r := range []*peers.Relay{home, abroad} {
		r.Env = []string{"THRONG_PORTAL_SECRET=" + strings.Repeat("portal-secret-", 4)}
		r.Set("portal.listen="+r.Portal(), "welcome.advertise="+r.Welcome()).Start(t)
	}
	startDriver(t, "mono", "portal", home.Welcome(), key, home.CellURL(), abroad.CellURL(), abroad.Portal()).
		ExpectInOrder("Joined", "Reset", "Transferred", "Joined", "closed kicked", "done")
}

func TestAPlayerWithNoKeyOrAnotherIsToldSo(t *testing.T) {
	t.Parallel()
	r, _ := sealedRelay(t)
	r.Start(t)
	for key, reason := range map[string]string{"": "encryption_required", strings.Repeat("12", 32): "wrong_key"} {
		startDriver(t, "mono", "refused", r.Welcome(), r.CellURL(), key).ExpectInOrder("closed "+reason, "done")
	}
}

func TestAGameOnIPv6ComesBackFromAwayAndToARestartedRelay(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime string) {
		r := newRelay(t)
		address := fmt.Sprint("[::1]:", portOf(r))
		r.Set("welcome.listen="+address, "cell.listen=tcp://"+address).Start(t)
		game := startDriver(t, runtime, "redial", address, "tcp://"+address, "")
		game.Expect("playing")
		r.Kill()
		r.Start(t)
		game.ExpectInOrder("closed left", "done")
	})
}

func TestENetAgainstLibenetUnderLoss(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime string) {
		server, p := peers.Start(t, nil, kit.Path("echo")), &path{loss: 0.1}
		t.Cleanup(server.Kill)
		server.Expect("port *")
		port := strings.TrimPrefix(server.Matching("port *")[0], "port ")
		address, err := netip.ParseAddrPort("127.0.0.1:" + port)
		crig.Must(t, err)
		p.open(t, address.Port(), 1)
		client := startDriver(t, runtime, "enet", port)
		client.Expect("leaving")
		server.Expect("left")
		client.Kill()
		p.check(t, true)
	})
}
