//go:build outside

package languages_test

import (
	"bytes"
	"testing"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/test/internal/peers"
)

const refusal = 0x54480000 | uint32(wire.ReasonTicketExpired)

// atPortal returns a player that has a session at home and has said hello abroad.
func atPortal(t *testing.T, in peers.Language) (player *peers.Process, home, abroad *line) {
	t.Helper()
	player, home = joinScript(t, in)
	player.Say("input first")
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
			inCAndCSharp(t, func(t *testing.T, in peers.Language) {
				player, home, abroad := atPortal(t, in)
				cross(home, abroad)
				player.ExpectInOrder("call Home 0 last", "reset", "transferred", "joined abroad", "call Abroad 0 hello")
				abroad.request(wire.RequestReady)
				player.Say("input second")
				if input := abroad.request(wire.RequestInput); input.Name != 0 || input.Tick != 5 {
					t.Errorf("the first input abroad is %+v", input)
				}
				abroad.disconnect(0)
				abroad.accept(wire.PurposeResume)
				player.ExpectCount("closed *", 0)
			})
		})
	}
}

func TestANewcomerIsPassedOnWithoutAReset(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		full, far := startScript(t), startScript(t)
		player := kit.StartPlayer(t, in, full.address.String(), peers.Joining{})
		full.accept(wire.PurposeJoin).attach(0, 0).
			stream(0, wire.Record{Kind: wire.RecordPortal, Port: far.address.Port()}, closing(wire.ReasonTransferred))
		arrive(far.accept(wire.PurposePortal))
		player.Expect("joined abroad")
		player.ExpectCount("reset", 0)
	})
}

func TestPlayersCrossBetweenRealRelays(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		kit.CrossPortal(t, kit.NewRelay(t), kit.NewRelay(t), in)
	})
}

func TestPlayersStayWhenAPortalFails(t *testing.T) {
	for how, fail := range map[string]func(home, abroad *line){
		"cancelled": func(home, _ *line) { home.stream(1002, wire.Record{Kind: wire.RecordPortalCancel}) },
		"refused":   func(_, abroad *line) { abroad.disconnect(refusal) },
	} {
		t.Run(how, func(t *testing.T) {
			inCAndCSharp(t, func(t *testing.T, in peers.Language) {
				player, home, abroad := atPortal(t, in)
				fail(home, abroad)
				abroad.await("the end of the attempt", func() bool { return abroad.peer.State() == enet.Closed })
				home.stream(1003, call("still here"), closing(wire.ReasonKicked))
				player.ExpectInOrder("call Home 0 still here", "closed kicked")
				player.ExpectCount("reset", 0)
			})
		})
	}
}

func TestPlayersGiveTheFarSidesReasonAfterATransfer(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		player, home, abroad := atPortal(t, in)
		home.stream(1002, closing(wire.ReasonTransferred))
		abroad.disconnect(refusal)
		player.Expect("closed ticket_expired")
	})
}
