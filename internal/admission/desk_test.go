package admission

import (
	"net/netip"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

var welcome = netip.MustParseAddrPort("127.0.0.1:4001")

type fixture struct {
	*Desk[int]
	now  time.Time
	open int // ports
}

func newFixture(t interface{ Fatal(...any) }, seats, queue int) *fixture {
	cfg := config.Default()
	cfg.Players.Max, cfg.Players.Queue, cfg.Players.MaxPerAddress, cfg.Players.JoinRate = seats, queue, 3, 1000
	f := &fixture{Desk: NewDesk[int](cfg, false), now: time.Unix(1e9, 0)}
	keys, err := cfg.Token.Keys(config.Secret{})
	if err == nil {
		err = f.Configure(cfg, keys)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) Dedicate(transport.Conn) {}
func (f *fixture) Close()                  { f.open-- }

func (f *fixture) offer(m *Member[int]) *Port[int] {
	f.Ports.Withdraw(m)
	port, _ := f.Ports.Offer(m, welcome.Addr(), func(netip.AddrPort) (transport.Port, error) { f.open++; return f, nil }, f.now)
	return port
}

func (f *fixture) greet(hello wire.Hello, host byte, at netip.AddrPort) Decision[int] {
	peer := transport.Peer{Local: at, Remote: netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 0, host}), 5000)}
	return f.Greet(&hello, peer, f.now, func() bool { return false })
}

func (f *fixture) join(n byte) Decision[int] {
	return f.greet(wire.Hello{Attempt: 1, Secret: wire.Secret{n}}, n, welcome)
}

func refused(t *testing.T, what string, got Decision[int], want wire.Reason) {
	t.Helper()
	if got.Action != Refuse || got.Reason != want {
		t.Errorf("%s: action %d with reason %v, want a refusal as %v", what, got.Action, got.Reason, want)
	}
}

func TestSeatsThenTheQueueThenARefusal(t *testing.T) {
	f := newFixture(t, 1, 2)
	first, second, third := f.join(1).Member, f.join(2).Member, f.join(3).Member
	refused(t, "the fourth", f.join(4), wire.ReasonFull)
	if m, kept := f.NextToSeat(f.now); m != first || kept || m.ID != 1 {
		t.Fatalf("seated %+v, kept %v", m, kept)
	}
	if m, _ := f.NextToSeat(f.now.Add(time.Second)); m != nil {
		t.Errorf("player %d is seated past players.max", m.ID)
	}
	f.Remove(second, wire.ReasonLeft, f.now)
	f.Expire(f.now)
	places := map[*Member[int]]int{}
	for m, place := range f.Places(true) {
		places[m] = place
	}
	if len(places) != 1 || places[third] != 1 {
		t.Errorf("places are %v", places)
	}
	f.Keep(first, f.now)
	if m, kept := f.NextToSeat(f.now.Add(2 * time.Second)); m != first || !kept || m.ID != 1 {
		t.Errorf("the next cell is told of %+v, kept %v", m, kept)
	}
}

func TestResumeNeedsAHigherAttemptAndALiveSession(t *testing.T) {
	f := newFixture(t, 5, 0)
	m, resume := f.join(1).Member, wire.Hello{Purpose: wire.PurposeResume, Attempt: 2, Secret: wire.Secret{1}}
	if d := f.greet(resume, 9, welcome); d.Action != Resume || d.Member != m {
		t.Errorf("a resume from a new address gave %+v", d)
	}
	refused(t, "the same Hello again", f.greet(resume, 9, welcome), wire.ReasonTicketReplayed)
	f.Remove(m, wire.ReasonKicked, f.now)
	refused(t, "after the end", f.greet(resume, 9, welcome), wire.ReasonKicked)
	f.Expire(f.now.Add(2 * tombstoneLife))
	refused(t, "long after the end", f.greet(resume, 9, welcome), wire.ReasonSessionUnknown)
}

func TestAPortIsOnlyForItsMember(t *testing.T) {
	f := newFixture(t, 5, 0)
	owner, thief := f.join(1).Member, f.join(2).Member
	claim := func(port *Port[int], m *Member[int]) Decision[int] {
		return f.greet(wire.Hello{Purpose: wire.PurposeRedirect, Attempt: 5, Secret: m.secret, Ticket: port.Ticket[:]}, 1, port.Local)
	}
	refused(t, "another's ticket", claim(f.offer(owner), thief), wire.ReasonTicketInvalid)
	port := f.offer(owner)
	if d := claim(port, owner); d.Action != Redirect || d.Port != port {
		t.Errorf("its own ticket gave %+v", d)
	}
	refused(t, "the ticket again", claim(port, owner), wire.ReasonTicketReplayed)
	f.offer(thief)
	if late := f.Ports.Expire(f.now.Add(2 * portLife)); len(late) != 1 || f.open != 1 {
		t.Errorf("%d offers expired, and %d ports are open", len(late), f.open)
	}
}

func TestLobbyBoundsAllAndEachSource(t *testing.T) {
	var l Lobby
	l.Configure(config.Players{MaxPerAddress: 2})
	count := func(from func(i int) string) (entered int) {
		for i := range LobbyLimit + 10 {
			if l.Enter(netip.MustParseAddrPort(from(i))) {
				entered++
			}
		}
		return entered
	}
	oneNetwork := count(func(i int) string { return []string{"[2001:db8::1]:1", "[2001:db8::2]:1"}[i%2] })
	loopback := count(func(int) string { return "127.0.0.1:1" })
	if oneNetwork != 20 || loopback != LobbyLimit-20 {
		t.Errorf("%d entered from one /64, and %d from loopback", oneNetwork, loopback)
	}
	l.Leave(welcome)
	if !l.Enter(welcome) {
		t.Error("a place was not given back")
	}
}

func TestBooksBalanceWhateverHappens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const seats = 4
		f := newFixture(t, seats, 3)
		var members []*Member[int]
		var tickets [][]byte
		end := func(m *Member[int]) {
			if m != nil && m.status != Gone {
				f.Remove(m, wire.ReasonLeft, f.now)
			}
		}
		hello := func(t *rapid.T, h wire.Hello) {
			h.Secret, h.Attempt = wire.Secret{rapid.ByteMax(20).Draw(t, "secret")}, rapid.Uint32Max(5).Draw(t, "attempt")
			if d := f.greet(h, rapid.ByteMax(3).Draw(t, "host"), welcome); d.Action == Start {
				members = append(members, d.Member)
			}
		}
		member := func(t *rapid.T) *Member[int] {
			if len(members) == 0 {
				return nil
			}
			return rapid.SampledFrom(members).Draw(t, "member")
		}
		t.Repeat(map[string]func(*rapid.T){
			"join": func(t *rapid.T) { hello(t, wire.Hello{}) },
			"seat": func(*rapid.T) { f.NextToSeat(f.now) },
			"end":  func(t *rapid.T) { end(member(t)) },
			"offer": func(t *rapid.T) {
				if m := member(t); m != nil && m.status != Gone {
					f.offer(m)
				}
			},
			"wait": func(t *rapid.T) {
				f.now = f.now.Add(rapid.SampledFrom([]time.Duration{time.Second, time.Minute}).Draw(t, "time"))
				f.Ports.Expire(f.now)
				for _, m := range f.Expire(f.now) {
					end(m)
				}
			},
			"portal": func(t *rapid.T) {
				if answer := f.AnswerPortal(portal.Request{Step: portal.Reserve}, true, f.now); !answer.Refused {
					tickets = append(tickets, answer.Ticket)
				}
				if len(tickets) > 0 {
					ticket := rapid.SampledFrom(tickets).Draw(t, "ticket")
					hello(t, wire.Hello{Purpose: wire.PurposePortal, Ticket: ticket})
					step := rapid.SampledFrom([]portal.Step{portal.Await, portal.Commit, portal.Cancel}).Draw(t, "step")
					end(f.AnswerPortal(portal.Request{Step: step, Ticket: ticket}, true, f.now).Stranded)
				}
			},
			"": func(t *rapid.T) {
				if err := f.Check(); err != nil {
					t.Fatal(err)
				}
				if f.Count(Seated) > seats || f.open != len(f.Ports.offers) {
					t.Fatalf("%d are seated, and %d ports are open for %d offers", f.Count(Seated), f.open, len(f.Ports.offers))
				}
			},
		})
	})
}
