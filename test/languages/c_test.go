//go:build outside

package languages_test

import (
	"net"
	"regexp"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

// startCPlayer runs the C player with the settings that testdata/player.c takes from its environment.
func startCPlayer(t *testing.T, address string, env ...string) *peers.Process {
	t.Helper()
	return peers.Start(t, append(env, "LD_LIBRARY_PATH="+kit.Path("checked")), kit.Path("player"), cPlayerArgs(address)...)
}

func cPlayerArgs(address string) []string { return []string{address, "ann", "", "30000", "false"} }

// moveToIPv6 has a relay listen on ::1 alone, and returns its address for players and cells.
func moveToIPv6(t *testing.T, r *peers.Relay) string {
	t.Helper()
	_, port, err := net.SplitHostPort(r.Welcome())
	crig.Must(t, err)
	address := net.JoinHostPort("::1", port)
	r.Set("welcome.listen="+address, "cell.listen=tcp://"+address)
	return address
}

// requireSealing gives a relay a new key, and returns the C player's setting for it.
func requireSealing(t *testing.T, r *peers.Relay) string {
	t.Helper()
	file := t.TempDir() + "/relay.key"
	printed, err := crig.Run(t.Context(), kit.Path("throng"), "keygen", "--out", file)
	crig.Must(t, err)
	r.Set("players.key_files="+file, "players.encryption=required")
	return "RELAY_KEY=" + regexp.MustCompile(`[0-9a-f]{64}`).FindString(printed)
}

// watchDrift needs the C cell. The drifter reaches 50.25, which only its layout makes 50.
func watchDrift(player *peers.Process) {
	player.ExpectWorld()
	player.Say("input drift")
	player.Expect("drifter 50")
}

func TestCPlayerDecodesTheCCellsLayoutUnderLoss(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	kit.Serve(t, r, peers.C)
	n := peers.StartNAT(t, r, false)
	n.Lose(0.1)
	watchDrift(startCPlayer(t, n.Welcome))
}

func TestCPlaysOverIPv6(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	address := moveToIPv6(t, r)
	r.Start(t)
	cell := kit.StartC(t, "cell", "tcp://"+address, "")
	cell.Expect("attached")
	peers.Play(cell, startCPlayer(t, address), "ann")
}

func TestCPlaysByName(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	r.Start(t)
	address := strings.Replace(r.Welcome(), "127.0.0.1", "localhost", 1)
	cell := kit.StartC(t, "cell", "tcp://"+address, "")
	cell.Expect("attached")
	peers.Play(cell, startCPlayer(t, address), "ann")
}

func TestCPlayerKeepsToItsMTUOnTheGamesSocket(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	cell := kit.Serve(t, r, peers.Go)
	player := startCPlayer(t, r.Welcome(), "OWN_SOCKET=1", "MTU=700")
	peers.Play(cell, player, "ann")
	if sizes := player.Matching("largest *"); sizes[len(sizes)-1] != "largest 700" {
		t.Errorf("the datagrams grew so: %q", sizes)
	}
}

func TestCPlayerGetsThroughANarrowPath(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	kit.Serve(t, r, peers.Go)
	n := peers.StartNAT(t, r, false)
	n.Narrow(900)
	player := startCPlayer(t, n.Welcome)
	player.ExpectWorld()
	large := strings.Repeat("0123456789", 2000)
	player.Say("input echo %s", large)
	player.Expect("call Echo 0 " + large)
}

func TestCCellRewindsToWhatTheCPlayerDrew(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	cell := kit.Serve(t, r, peers.C)
	player := startCPlayer(t, r.Welcome(), "INTERPOLATE=1")
	watchDrift(player)
	cell.Expect("hit")
	player.ExpectCount("call +throng.teleport*", 0)
}

func TestCCellSetsRangesAndPrivateRiders(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	kit.Serve(t, r, peers.C)
	owner, other := startCPlayer(t, r.Welcome()), startCPlayer(t, r.Welcome())
	owner.ExpectWorld()
	other.ExpectWorld()
	owner.Say("input secret")
	owner.Expect("enter 4 mine map")
	other.Expect("enter 2 other tall")
	other.ExpectCount("spawn 4 *", 0)
}

func TestCPlayerRedialsARestartedRelay(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	kit.Serve(t, r, peers.C)
	player := startCPlayer(t, r.Welcome(), "REDIAL=1")
	player.ExpectWorld()
	r.Kill()
	r.Start(t)
	player.ExpectInOrder("reset", "redial session_unknown", "joined ann")
	player.ExpectWorld()
}

func TestCPlayerPredictsExactlyUnderLossAndComesBackFromAway(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	cell := kit.Serve(t, r, peers.C)
	n := peers.StartNAT(t, r, false)
	n.Lose(0.1)
	player := startCPlayer(t, n.Welcome)
	player.ExpectWorld()
	player.Say("input control")
	player.ExpectInOrder("control", "applied 30")
	player.Say("away")
	cell.Expect("away")
	player.Say("back")
	cell.Expect("back")
	player.ExpectInOrder("reset", "enter * mine _", "applied 30")
	cell.ExpectCount("leave *", 0)
}
