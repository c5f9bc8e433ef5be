package peers

import (
	"strings"
	"testing"
)

// ExpectWorld waits until a player has all of the test cell's world that it should.
func (p *Process) ExpectWorld() {
	p.t.Helper()
	p.Expect("spawn 1 1 barrel", "enter 1 other whole", "spawn 2 2 tower", "enter * mine *", "owner_state * gold", "call Motd 0 hello")
}

// Play takes a player who has just dialled through the whole of the test cell's game, to being kicked.
func Play(cell, player *Process, name string) {
	player.t.Helper()
	player.Expect("joined "+name, "redirected 1", "radius 50", "spawn * 7 "+name, "enter * mine born",
		"enter 1 other whole", "spawn 2 2 tower", "owner_state * gold", "call Motd 0 hello")
	cell.ExpectInOrder("join "+name+" 0", "ready")

	player.Say("input move north")
	player.Expect("state * north")

	player.Say("input boom")
	player.ExpectInOrder("call +Explode 1 seen", "call OpenDoor 2 wide")
	player.ExpectCount("call +Explode *", 1)
	player.ExpectCount("enter 2 *", 0)

	large := strings.Repeat("0123456789", 2000)
	player.Say("input echo %s", large)
	player.Expect("call Echo 0 " + large)
	for _, payload := range []string{"small", large[:3000]} {
		Eventually(player.t, "an unreliable echo", func() bool {
			player.Say("loose echo %s", payload)
			return len(player.Matching("call LooseEcho 0 "+payload)) > 0
		})
	}

	player.Say("input travel")
	player.Expect("leave 1", "enter 2 other tall")

	player.Say("input quit")
	player.ExpectInOrder("call Farewell 0", "closed kicked bye")
	cell.Expect("leave kicked")
}

// ChangeCell starts a relay, and kills its cell under a player, who must get the world of the next.
func (k *Kit) ChangeCell(t *testing.T, r *Relay, in Language) {
	t.Helper()
	cell := k.Serve(t, r, Go)
	player := k.StartPlayer(t, in, r.Welcome(), Joining{})
	player.ExpectWorld()
	player.Say("input echo first")
	player.Expect("call Echo 0 first")
	cell.Kill()
	player.ExpectInOrder("reset", "cell_lost")

	k.StartPeer(t, in, "cell", r.CellURL(), "").Expect("join ann 1")
	player.Expect("joined ann")
	player.ExpectWorld()
	player.Say("input echo second")
	player.Expect("call Echo 0 second")
}

// CrossPortal starts two relays, and hands a player from one to the other.
func (k *Kit) CrossPortal(t *testing.T, home, abroad *Relay, in Language) {
	t.Helper()
	for _, r := range []*Relay{home, abroad} {
		r.Set("portal.listen="+r.Portal(), "welcome.advertise="+r.Welcome())
		r.Env = []string{"THRONG_PORTAL_SECRET=" + strings.Repeat("portal-secret-", 4)}
	}
	homeCell, abroadCell := k.Serve(t, home, in), k.Serve(t, abroad, in)
	k.StartPlayer(t, in, home.Welcome(), Joining{}).Cross(abroad.Portal(), homeCell, abroadCell)
}

// Cross takes a player who has just dialled through a portal, to an address or a zone.
func (p *Process) Cross(destination string, homeCell, abroadCell *Process) {
	p.t.Helper()
	p.ExpectWorld()
	p.Say("input portal %s", destination)
	p.ExpectInOrder("reset", "transferred", "joined*")
	p.ExpectWorld()
	homeCell.Expect("leave transferred")
	abroadCell.Expect("join * luggage")
	p.Say("input echo arrived")
	p.Expect("call Echo 0 arrived")
}

// InEach runs a test for each language, in parallel.
func InEach(t *testing.T, languages []Language, test func(*testing.T, Language)) {
	t.Helper()
	t.Parallel()
	for _, in := range languages {
		t.Run(string(in), func(t *testing.T) {
			t.Parallel()
			test(t, in)
		})
	}
}
