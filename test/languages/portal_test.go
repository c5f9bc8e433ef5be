//go:build outside

package languages_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
)

const refusal = 0x54480000 | uint32(wire.ReasonTicketExpired)

// atPortal returns a player that has a session at home and has said hello abroad.
func atPortal(t *testing.T, in language) (player *process, home, abroad *line) {
	t.Helper()
	player, home = joinScript(t, in)
	player.say("input first")
	home.request(wire.RequestInput)
	far, ticket := startScript(t), wire.Ticket{1, 2, 3}
	home.stream(1001, wire.Record{Kind: wire.RecordPortal, Text: []byte("127.0.0.1"), Port: far.address.Port(), Ticket: ticket})
	abroad = far.accept(wire.PurposePortal)
	if !bytes.Equal(abroad.hello.Ticket, ticket[:]) || abroad.hello.Secret == home.hello.Secret {
		t.Fatalf("the portal's hello is %+v", abroad.hello)
	}
	return player, home, abroad
}

func arrive(abroad *line) {
	abroad.t.Helper()
	abroad.attach(0, 0).stream(5, welcome("abroad"), name("Abroad"), call("hello"))
}

func TestPlayersFollowAPortalInAnyOrder(t *testing.T) {
	for order, cross := range map[string]func(home, abroad *line){
		"close first": func(home, abroad *line) {
			home.stream(1002, call("last"), closing(wire.ReasonTransferred))
			arrive(abroad)
		},
		"welcome first": func(home, abroad *line) {
			arrive(abroad)
			home.stream(1002, call("last"), closing(wire.ReasonTransferred))
		},
		"no close": func(home, abroad *line) {
			home.stream(1002, call("last"))
			arrive(abroad)
		},
	} {
		t.Run(order, func(t *testing.T) {
			inCAndCSharp(t, func(t *testing.T, in language) {
				player, home, abroad := atPortal(t, in)
				cross(home, abroad)
				player.expectInOrder("call Home 0 last", "reset", "transferred", "joined abroad", "call Abroad 0 hello")
				abroad.request(wire.RequestReady)
				player.say("input second")
				if input := abroad.request(wire.RequestInput); input.Name != 0 || input.Tick != 5 {
					t.Errorf("the first input abroad is %+v", input)
				}
				abroad.disconnect(0)
				abroad.accept(wire.PurposeResume)
				player.expectCount("closed *", 0)
			})
		})
	}
}

func TestANewcomerIsPassedOnWithoutAReset(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		full, far := startScript(t), startScript(t)
		player := startPlayer(t, in, full.address.String(), joining{})
		full.accept(wire.PurposeJoin).attach(0, 0).
			stream(0, wire.Record{Kind: wire.RecordPortal, Port: far.address.Port()}, closing(wire.ReasonTransferred))
		arrive(far.accept(wire.PurposePortal))
		player.expect("joined abroad")
		player.expectCount("reset", 0)
	})
}

func TestPlayersCrossBetweenRealRelays(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		home, abroad := newRelay(t), newRelay(t)
		for _, r := range []*relay{home, abroad} {
			r.set("portal.listen="+r.portal(), "welcome.advertise="+r.welcome())
			r.env = []string{"THRONG_PORTAL_SECRET=" + strings.Repeat("portal-secret-", 4)}
		}
		homeCell, abroadCell := home.serve(t, in), abroad.serve(t, in)
		player := startPlayer(t, in, home.welcome(), joining{})
		player.expectWorld()
		player.say("input portal %s", abroad.portal())
		player.expectInOrder("reset", "transferred", "joined*")
		player.expectWorld()
		homeCell.expect("leave transferred")
		abroadCell.expect("join * luggage")
		player.say("input echo arrived")
		player.expect("call Echo 0 arrived")
	})
}

func TestPlayersStayWhenAPortalFails(t *testing.T) {
	for how, fail := range map[string]func(home, abroad *line){
		"cancelled": func(home, _ *line) { home.stream(1002, wire.Record{Kind: wire.RecordPortalCancel}) },
		"refused":   func(_, abroad *line) { abroad.disconnect(refusal) },
	} {
		t.Run(how, func(t *testing.T) {
			inCAndCSharp(t, func(t *testing.T, in language) {
				player, home, abroad := atPortal(t, in)
				fail(home, abroad)
				abroad.await("the end of the attempt", func() bool { return abroad.peer.State() == enet.Closed })
				home.stream(1003, call("still here"), closing(wire.ReasonKicked))
				player.expectInOrder("call Home 0 still here", "closed kicked")
				player.expectCount("reset", 0)
			})
		})
	}
}

func TestPlayersGiveTheFarSidesReasonAfterATransfer(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		player, home, abroad := atPortal(t, in)
		home.stream(1002, closing(wire.ReasonTransferred))
		abroad.disconnect(refusal)
		player.expect("closed ticket_expired")
	})
}
