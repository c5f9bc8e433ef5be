package sim

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/token"
	"github.com/throng-relay/throng/internal/wire"
)

const testKey = "a key for tests, of more than 32 bytes"

func (r *rig) mint(key, zone string, life time.Duration) string {
	keys, err := token.ParseSecret(key)
	r.must(err)
	signed, err := token.Mint(keys, zone, "ann", life, nil, time.Now())
	r.must(err)
	return signed
}

func (r *rig) refusals(reason wire.Reason) int { return value(r.count.Refusal(reason.String())) }

func TestBadTokensLetNobodyIn(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		good, expired := r.mint(testKey, "default", time.Minute), r.mint(testKey, "default", time.Second)
		r.awaitReady(r.dial(awful(), client.Options{Token: good}))
		r.run(2 * time.Second)
		claims := strings.Split(r.mint(testKey, "default", time.Minute), ".")[1]
		for reason, bad := range map[client.Reason]string{
			client.ReasonTokenMissing:   "",
			client.ReasonTokenInvalid:   r.mint(testKey+", but another", "default", time.Minute),
			client.ReasonTokenExpired:   expired,
			client.ReasonTokenReplayed:  good,
			client.ReasonTokenWrongZone: r.mint(testKey, "elsewhere", time.Minute),
			client.ReasonTokenAlgorithm: base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + claims + ".",
		} {
			r.awaitEnd(r.dial(clean(), client.Options{Token: bad}), reason)
			equal(t, "refusals as "+reason.String(), r.refusals(reason), 1)
		}
		joins := r.cell.told(cell.EventJoin, 0)
		equal(t, "joins", len(joins), 1)
		equal(t, "the cell has the claims", strings.Contains(string(joins[0].Claims), `"sub":"ann"`), true)
		equal(t, "a token is in the log", strings.Contains(r.log.String(), claims[:20]), false)
	}, func(o *engine.Options) { o.Secrets.Token = config.NewSecret(testKey) })
}

// invited joins, and returns the Hello that would complete its redirect, and where to send it.
func (r *rig) invited(name byte) (wire.Hello, netip.AddrPort) {
	redirect := r.greet(welcome(), wire.Hello{Attempt: 1, Secret: secret(name)}).awaitRecord(wire.RecordRedirect)
	hello := wire.Hello{Purpose: wire.PurposeRedirect, Attempt: 2, Secret: secret(name), Ticket: redirect.Ticket[:]}
	return hello, netip.AddrPortFrom(welcome().Addr(), redirect.Port)
}

func TestBadTicketsLetNobodyIn(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		refused := func(to netip.AddrPort, hello wire.Hello, reason wire.Reason) {
			t.Helper()
			before := r.refusals(reason)
			r.greet(to, hello).awaitCode(reason.Code())
			equal(t, "refusals as "+reason.String(), r.refusals(reason)-before, 1)
		}
		hello, port := r.invited(1)
		forged := hello
		forged.Ticket = make([]byte, 16)
		refused(port, forged, wire.ReasonTicketInvalid)
		refused(port, wire.Hello{Attempt: 1, Secret: secret(9)}, wire.ReasonTicketInvalid)
		r.greet(port, hello)
		r.until("the true ticket still works", func() bool { return r.relay.Status().OnOwnPort == 1 })
		hello.Attempt++
		refused(welcome(), hello, wire.ReasonTicketReplayed)

		stolen, port := r.invited(2)
		stolen.Secret = secret(9)
		refused(port, stolen, wire.ReasonTicketInvalid)

		late, port := r.invited(3)
		r.run(10*time.Second + 100*time.Millisecond)
		refused(port, late, wire.ReasonTicketExpired)

		refused(welcome(), wire.Hello{Purpose: wire.PurposePortal, Attempt: 1, Secret: secret(8), Ticket: forged.Ticket}, wire.ReasonTicketInvalid)
		refused(welcome(), wire.Hello{Purpose: wire.PurposeResume, Attempt: 1, Secret: secret(7)}, wire.ReasonSessionUnknown)
		equal(t, "players on their own ports", r.relay.Status().OnOwnPort, 1)
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), 3)
		equal(t, "leaves", len(r.cell.told(cell.EventLeave, 0)), 0)
	})
}

func TestStrangersWhoAreNoPlayersAreRefused(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		hello := wire.AppendHello(nil, &wire.Hello{Attempt: 1})
		for reason, first := range map[wire.Reason][]byte{
			wire.ReasonVersion:       []byte("\x01another game's first packet"),
			wire.ReasonProtocolError: hello[:len(hello)-5],
			wire.ReasonTooLarge:      append(hello, make([]byte, 100<<10)...),
		} {
			p := r.connect(welcome(), enet.Config{})
			p.send(first)
			p.awaitCode(reason.Code())
			equal(t, "refusals as "+reason.String(), r.refusals(reason), 1)
		}
		silent := r.connect(welcome(), enet.Config{})
		r.until("one that never says Hello is forgotten", func() bool { return silent.State() == enet.Closed })
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), 0)
	})
}

func TestOnlyOneCellWithTheSecretAttaches(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.join(clean())
		for _, try := range []struct {
			secret string
			reason cell.Reason
		}{{"wrong", cell.ReasonWrongSecret}, {"", cell.ReasonWrongSecret}, {testKey, cell.ReasonCellBusy}} {
			counter := r.count.CellRefusal(try.reason.String())
			before, second := value(counter), r.dialCell([]byte(try.secret))
			r.until("the cell is refused", func() bool { return len(second.events) > 0 })
			equal(t, "the event", second.events[0].Kind, cell.EventDetached)
			equal(t, "the reason", second.events[0].Reason, try.reason)
			between(t, "refusals", value(counter)-before, 1, 3)
			r.must(second.Close())
			r.cell.moveMany(1)
			r.awaitWorld(p)
		}
		equal(t, "resets", p.seen[client.EventReset], 0)
		equal(t, "the secret is in the log", strings.Contains(r.log.String(), testKey), false)
	}, func(o *engine.Options) { o.Secrets.Cell = config.NewSecret(testKey) })
}

func TestLimitPerAddress(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		from := func(host string) *player {
			return r.dialFrom(netip.AddrPortFrom(netip.MustParseAddr(host), 0), clean(), client.Options{})
		}
		first := from("192.0.2.1")
		r.awaitReady(first, from("192.0.2.1"), from("192.0.2.2"), from("127.0.0.1"), from("127.0.0.1"), from("127.0.0.1"))
		r.awaitEnd(from("192.0.2.1"), client.ReasonAddressLimit)
		first.Leave()
		r.awaitLeave(first, client.ReasonLeft)
		r.awaitReady(from("192.0.2.1"))
		r.apply("players.limit_loopback=true")
		r.awaitEnd(from("127.0.0.1"), client.ReasonAddressLimit)
		equal(t, "refusals", r.refusals(wire.ReasonAddressLimit), 2)

		const silent, allowed = 30, 2*2 + 16 // two for each session, and some to spare
		for range silent {
			r.connectFrom(netip.MustParseAddrPort("192.0.2.3:0"), welcome(), enet.Config{})
		}
		r.run(4 * frame)
		equal(t, "connections without a session that were dropped", r.drops("lobby_full"), silent-allowed)
		r.awaitReady(from("192.0.2.4"))
	}, set("players.max_per_address=2"))
}

func TestCellRefuses(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		r.cell.onJoin = func(e cell.Event) { r.must(r.cell.Refuse(e.Player, 0, "banned")) }
		p := r.dial(awful(), client.Options{})
		r.awaitEnd(p, client.ReasonRefused)
		equal(t, "text", p.ending.Text, "banned")
		equal(t, "refusals", r.refusals(wire.ReasonRefused), 1)
		equal(t, "leaves", len(r.cell.told(cell.EventLeave, 0)), 1)
	})
}

func TestCellNeverAnswers(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.onJoin = func(cell.Event) {}
		r.awaitEnd(r.dial(clean(), client.Options{}), client.ReasonJoinTimeout)
		equal(t, "players that the cell has", len(r.cell.present), 0)
	})
}

func TestKickFollowsEarlierMessages(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		p := r.join(awful())
		for i := range 50 {
			r.must(r.cell.CallTo(cell.ToPlayer(p.ID()), "Count", 0, numbered(i, 1000), 0))
		}
		r.must(r.cell.Kick(p.ID(), 0, "go away"))
		r.awaitLeave(p, client.ReasonKicked)
		equal(t, "text", p.ending.Text, "go away")
		counting(t, "calls", p.calls["Count"], 50)
	})
}

func TestOperatorKicks(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		equal(t, "kicked", r.relay.Kick(uint32(p.ID()), "by hand"), true)
		r.awaitLeave(p, client.ReasonKicked)
		equal(t, "text", p.ending.Text, "by hand")
		equal(t, "kicked again", r.relay.Kick(uint32(p.ID()), ""), false)
	})
}

func TestReadyGate(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(3)
		r.must(r.cell.CallTo(cell.ToAll(0), "Weather", 0, numbered(0, 0), cell.Buffered))
		p := r.dial(clean(), client.Options{HoldReady: true})
		r.awaitOwnPort(p)
		r.must(r.cell.Call("Missed", 0, nil))
		r.must(r.cell.CallTo(cell.ToPlayer(p.ID()), "Held", 0, numbered(0, 0), 0))
		r.ticks(20, func(int) { r.cell.moveMany(3) })
		equal(t, "objects and calls before ready", len(p.objects)+len(p.calls), 0)
		equal(t, "ready", r.cell.ready[p.ID()], false)
		p.Ready()
		r.awaitWorld(p)
		counting(t, "buffered calls", p.calls["Weather"], 1)
		counting(t, "held calls", p.calls["Held"], 1)
		counting(t, "calls to all from before ready", p.calls["Missed"], 0)
	})
}

func TestQueueTellsPlaces(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		seated := r.joinMany(2, clean())
		var queue []*player
		for range 3 {
			queue = append(queue, r.dial(clean(), client.Options{}))
			r.run(200 * time.Millisecond)
		}
		r.awaitEnd(r.dial(clean(), client.Options{}), client.ReasonFull)
		equal(t, "refusals", r.refusals(wire.ReasonFull), 1)
		r.run(20 * time.Second) // longer than the time-out
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), 2)

		seated[0].Leave()
		r.awaitReady(queue[0])
		r.run(2 * time.Second)
		queue[1].Leave()
		r.run(2 * time.Second)
		for i, want := range []string{"[1]", "[2 1]", "[3 2 1]"} {
			equal(t, "places", fmt.Sprint(queue[i].places), want)
		}
		r.apply("players.max=3")
		r.awaitReady(queue[2])
		equal(t, "queued", r.relay.Status().Queued, 0)
	}, set("players.max=2", "players.queue=3"))
}

func TestJoinsArePaced(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for range 60 {
			r.dial(clean(), client.Options{})
		}
		for second := 1; second <= 2; second++ {
			r.run(time.Second)
			between(t, "players", len(r.cell.present), 20*second-4, 20*second+1)
		}
		r.awaitReady(r.players...)
		equal(t, "places told", len(r.players[59].places), 0)
	}, set("players.join_rate=20"))
}
