package sim

import (
	"errors"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/wire"
)

func TestAddressChangeKeepsTheSession(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		const n = 400
		r.cell.spawnMany(5)
		players := []*player{r.dial(clean(), client.Options{}), r.dial(awful(), client.Options{}), r.dial(awful(), client.Options{NoRedirect: true})}
		r.awaitReady(players...)
		r.ticks(n, func(i int) {
			r.play(i, players)
			r.cell.moveMany(5)
			for _, p := range players {
				if old := p.socket.LocalAddr(); i == 20 {
					p.socket.Rebind(netip.AddrPortFrom(old.Addr(), old.Port()+1))
				} else if i == 200 {
					p.socket.Rebind(r.newAddress())
				}
			}
		})
		r.awaitWorld(players...)
		r.checkPlayed(n, players...)
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), len(players))
		r.run(2 * time.Second)
		equal(t, "back on its own port", players[0].OnOwnPort(), true)
		for _, p := range players {
			stats := r.cell.told(cell.EventStats, p.ID())
			equal(t, "the address that the cell has", stats[len(stats)-1].Address, p.socket.LocalAddr())
		}
	}, patient())
}

// A stranger sends, from its own address, a copy of every datagram that a player has sent.
func TestDatagramWithoutProofMovesNobody(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := []*player{r.dial(clean(), client.Options{}), r.dial(clean(), client.Options{NoRedirect: true})}
		stranger := r.net.Endpoint(r.newAddress(), netsim.Link{})
		for _, p := range players {
			p.socket.SetFilter(func(d netsim.Datagram) bool {
				if d.Outbound {
					_ = stranger.WriteTo(d.Data, d.To) // it arrives before the original
				}
				return true
			})
		}
		r.awaitReady(players...)
		r.ticks(40, func(i int) { r.play(i, players) })
		r.checkPlayed(40, players...)
		for _, p := range players {
			info, _, _ := r.relay.Player(uint32(p.ID()))
			equal(t, "address", info.Address, p.socket.LocalAddr())
		}
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), len(players))
	})
}

func TestReplayedHelloMovesNobody(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		hello := wire.Hello{Attempt: 1, Secret: secret(1)}
		p := r.greet(welcome(), hello)
		p.awaitRecord(wire.RecordWelcome)
		r.greet(welcome(), hello).awaitCode(wire.ReasonTicketReplayed.Code())
		equal(t, "address", r.relay.Players()[0].Address, p.socket.LocalAddr())
	})
}

func TestInputsOfAnOutageArriveWithTheirTicks(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n = 160
		r.cell.spawnMany(1)
		p := r.join(clean())
		r.ticks(40, func(int) { r.cell.moveMany(1) })
		p.socket.SetLink(cut())
		first := r.cell.Tick()
		r.ticks(n, func(i int) { r.play(i, []*player{p}) })
		p.socket.SetLink(clean())
		r.until("the inputs", func() bool { return len(r.cell.inputs(p.ID(), "Count")) >= n })
		r.checkPlayed(n, p)
		for i, e := range r.cell.told(cell.EventInput, p.ID()) {
			between(t, "an input's tick", int(int32(e.Tick-first)), i-3, i+1)
		}
	})
}

func TestOutagePastTheTimeoutEndsBothSides(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		p := r.join(clean())
		r.awaitOwnPort(p)
		p.socket.SetLink(cut())
		r.awaitLeave(p, client.ReasonTimeout)
	})
}

func TestPlayerWhoMissedItsKickLearnsWhy(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		p := r.join(clean())
		r.awaitOwnPort(p)
		p.socket.Rebind(r.newAddress())
		r.must(r.cell.Kick(p.ID(), 0, ""))
		r.awaitLeave(p, client.ReasonKicked)
	})
}

func TestThinLinkGetsFewerAndNewerStates(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const objects, n = 100, 200 // 44 KB/s
		r.cell.spawnMany(objects)
		p := r.join(netsim.Link{BytesPerSecond: 10_000, Queue: 3 * time.Second, Delay: 10 * time.Millisecond})
		r.awaitWorld(p)
		r.ticks(600, func(int) { r.cell.moveMany(objects) })
		states, behind := 0, 0
		p.onEvent = func(e *client.Event) {
			if e.Kind == client.EventState {
				states, behind = states+1, behind+r.cell.states[e.Object]-number(e.State)
			}
		}
		r.ticks(n, func(int) { r.cell.moveMany(objects) })
		between(t, "states", states, n*objects/12, n*objects/4)
		between(t, "mean ticks behind, where a full queue is 60", behind/max(states, 1), 0, 20)
		for id, o := range p.objects {
			between(t, "ticks since an object's state", r.cell.states[id]-o.state, 0, 100)
		}
		r.awaitWorld(p)

		p.socket.SetLink(clean())
		r.ticks(500, func(int) { r.cell.moveMany(objects) })
		states = 0
		r.ticks(20, func(int) { r.cell.moveMany(objects) })
		equal(t, "states on a mended link", states, 20*objects)
	})
}

func (r *rig) checkPlaysOnTheWelcomePort(p *player) {
	r.t.Helper()
	r.ticks(300, func(i int) { r.play(i, []*player{p}) })
	r.checkPlayed(300, p)
	equal(r.t, "on its own port", p.OnOwnPort(), false)
	equal(r.t, "fallbacks", value(r.count.RedirectFallbacks), 1)
}

func TestFirewallThatAllowsOnePort(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.dial(clean(), client.Options{})
		p.socket.SetFilter(func(d netsim.Datagram) bool { return d.To == welcome() || d.From == welcome() })
		r.awaitReady(p)
		r.checkPlaysOnTheWelcomePort(p)
		equal(t, "sockets", r.net.Sockets(), 1)
	})
}

func TestPlayerThatDeclinesRedirectsIsOfferedNoPort(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.dial(clean(), client.Options{NoRedirect: true})
		r.awaitReady(p)
		r.onFrame = func() { equal(t, "sockets", r.net.Sockets(), 1) }
		p.socket.Rebind(r.newAddress())
		r.run(15 * time.Second)
		equal(t, "resumes", value(r.count.Resumes), 1)
		equal(t, "fallbacks", value(r.count.RedirectFallbacks), 0)
	})
}

// The firewall starts to block the player's port after so many datagrams, at each step of the redirect.
func TestFirewallThatClosesDuringTheRedirect(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		var players []*player
		for allowed := range 10 {
			var mu sync.Mutex
			p := r.dial(clean(), client.Options{})
			p.socket.SetFilter(func(d netsim.Datagram) bool {
				if d.To == welcome() || d.From == welcome() {
					return true
				}
				mu.Lock()
				defer mu.Unlock()
				allowed--
				return allowed >= 0
			})
			players = append(players, p)
		}
		r.awaitReady(players...)
		r.ticks(300, func(i int) { r.play(i, players) })
		r.checkPlayed(300, players...)
	})
}

func TestPortsRunOut(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.net.Endpoint(netip.MustParseAddrPort("127.0.0.1:20000"), clean()) // another program's
		first := r.join(clean())
		r.awaitOwnPort(first)
		r.checkPlaysOnTheWelcomePort(r.join(clean()))
		first.Leave()
		r.awaitLeave(first, client.ReasonLeft)
		r.awaitOwnPort(r.join(clean()))
	}, set("redirect.ports=20000-20001"))
}

func TestPortsFailToOpen(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.net.FailOpenPort(errors.New("too many open files"))
		r.checkPlaysOnTheWelcomePort(r.join(clean()))
		r.net.FailOpenPort(nil)
		r.awaitOwnPort(r.join(clean()))
	})
}

// mapped is a player's socket, with a router in front of the relay that maps 192.0.2.9:30000 and up.
type mapped struct{ *netsim.Endpoint }

func (m mapped) WriteTo(b []byte, to netip.AddrPort) error {
	if to != welcome() {
		if to.Addr() != netip.MustParseAddr("192.0.2.9") {
			return nil
		}
		to = netip.AddrPortFrom(welcome().Addr(), to.Port()-10000)
	}
	return m.Endpoint.WriteTo(b, to)
}

func (m mapped) ReadFrom(b []byte) (int, netip.AddrPort, error) {
	n, from, err := m.Endpoint.ReadFrom(b)
	if from != welcome() {
		from = netip.AddrPortFrom(netip.MustParseAddr("192.0.2.9"), from.Port()+10000)
	}
	return n, from, err
}

func TestRedirectBehindPortMapping(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		p := r.dial(clean(), client.Options{Socket: mapped{r.net.Endpoint(r.newAddress(), clean())}})
		r.awaitOwnPort(p)
		r.awaitReady(p)
		r.ticks(10, func(i int) { r.play(i, []*player{p}) })
		r.checkPlayed(10, p)
	}, set("redirect.advertise=192.0.2.9:30000"))
}

func TestCellLearnsRoundTripAndLoss(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(netsim.Link{Delay: 100 * time.Millisecond, Loss: 0.1})
		r.ticks(400, func(i int) { r.play(i, []*player{p}) })
		stats := r.cell.told(cell.EventStats, p.ID())
		between(t, "reports in 20 s", len(stats), 1, 22)
		last := stats[len(stats)-1]
		between(t, "round trip in ms", int(last.RTT.Milliseconds()), 200, 300)
		between(t, "loss in percent", int(last.Loss*100), 3, 40)
	})
}
