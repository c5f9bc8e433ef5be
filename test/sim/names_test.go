package sim

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport/enetudp"
	"github.com/throng-relay/throng/internal/udp"
)

// A phone is a player's socket and resolver, on a network where the rig's relay has other addresses than its own.
type phone struct {
	*netsim.Endpoint

	mu      sync.Mutex
	records map[string][]netip.Addr // by name
	delay   time.Duration
	relayAt netip.Addr // the one address that leads to the relay
	noIPv4  bool
}

func (p *phone) change(relayAt, name string, records ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.relayAt, p.records[name] = netip.MustParseAddr(relayAt), nil
	for _, record := range records {
		p.records[name] = append(p.records[name], netip.MustParseAddr(record))
	}
}

func (p *phone) LookupNetIP(ctx context.Context, network, host string) (ips []netip.Addr, _ error) {
	select {
	case <-time.After(p.delay):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, ip := range p.records[host] {
		if ip.Is4() == (network == "ip4") {
			ips = append(ips, ip)
		}
	}
	if len(ips) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return ips, nil
}

func (p *phone) WriteTo(b []byte, to netip.AddrPort) error {
	switch {
	case p.noIPv4 && to.Addr().Is4():
		return syscall.ENETUNREACH
	case to.Addr() == p.relayAt:
		to = netip.AddrPortFrom(welcome().Addr(), to.Port())
	}
	return p.Endpoint.WriteTo(b, to)
}

func (p *phone) ReadFrom(b []byte) (int, netip.AddrPort, error) {
	n, from, err := p.Endpoint.ReadFrom(b)
	if from.Addr() == welcome().Addr() {
		from = netip.AddrPortFrom(p.relayAt, from.Port())
	}
	return n, from, err
}

func (r *rig) newPhone() *phone {
	return &phone{Endpoint: r.net.Endpoint(r.newAddress(), clean()), records: map[string][]netip.Addr{}, delay: 30 * time.Millisecond}
}

func (r *rig) dialName(address string, from *phone, options client.Options) *player {
	r.t.Helper()
	p := &player{rig: r, path: from, socket: from.Endpoint, objects: map[client.ObjectID]*object{}, calls: map[string][]int{}, seen: map[client.EventKind]int{}}
	options.Socket = from
	start := time.Now()
	var err error
	p.Client, err = client.Dial(address, options)
	r.must(err)
	equal(r.t, "the time that Dial took", time.Since(start), 0)
	r.players = append(r.players, p)
	return p
}

func TestPlayerFindsTheAddressThatWorks(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		many := strings.Fields("::a1 ::a2 ::a3 ::a4 ::a5 ::a6 ::a7 ::a8 192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.4 192.0.2.5 192.0.2.6 192.0.2.7 192.0.2.8")
		cases := []struct {
			dial, name, relayAt string
			records             []string
			noIPv4              bool
			within              time.Duration
		}{
			{"relay.test", "relay.test", "2001:db8::1", []string{"192.0.2.1", "2001:db8::1"}, true, 400 * time.Millisecond},
			{"relay.test", "relay.test", "192.0.2.1", []string{"192.0.2.1", "2001:db8::1"}, false, 650 * time.Millisecond},
			{"relay.test", "relay.test", "192.0.2.8", many, false, 5 * time.Second},
			{"[2001:db8::1]", "", "2001:db8::1", nil, true, 400 * time.Millisecond},
			{"192.0.2.1", "ipv4only.arpa.", "64:ff9b::c000:201", []string{"64:ff9b::c000:aa"}, true, 400 * time.Millisecond},
		}
		for _, options := range []client.Options{{}, r.encrypt().options()} {
			for _, c := range cases {
				phone := r.newPhone()
				phone.noIPv4 = c.noIPv4
				phone.change(c.relayAt, c.name, c.records...)
				p := r.dialName(c.dial+":4001", phone, options)
				r.within(c.within, "a join at "+c.relayAt, func() bool { return p.ID() != 0 })
				r.awaitOwnPort(p)
			}
		}
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), 2*len(cases))
	})
}

func TestUnknownNameEndsThePlayerWithTheResolversWords(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for delay, want := range map[time.Duration]string{time.Second: "relay.test: no such host", time.Hour: "deadline exceeded"} {
			phone := r.newPhone()
			phone.delay = delay
			p := r.dialName("relay.test:4001", phone, client.Options{})
			r.awaitEnd(p, client.ReasonUnreachable)
			equal(t, p.ending.Text, strings.Contains(p.ending.Text, want), true)
		}
	})
}

func TestResumeFollowsTheNameAndOutlivesTheResolver(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n = 300
		phone := r.newPhone()
		phone.change("192.0.2.1", "relay.test", "192.0.2.1")
		p := r.dialName("relay.test:4001", phone, r.encrypt().options())
		r.awaitReady(p)
		r.ticks(n, func(i int) {
			r.play(i, []*player{p})
			switch i {
			case 10: // onto a network with DNS64
				phone.noIPv4 = true
				phone.change("64:ff9b::c000:201", "relay.test", "192.0.2.1", "64:ff9b::c000:201")
			case 100: // back, and the relay has moved
				phone.noIPv4 = false
				phone.change("192.0.2.2", "relay.test", "192.0.2.2")
			case 200:
				phone.change("192.0.2.2", "relay.test")
				phone.Rebind(r.newAddress())
			}
		})
		r.checkPlayed(n, p)
		equal(t, "resumes", p.Stats().Resumes, 3)
	})
}

func TestRedialLooksTheNameUpAgain(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		phone := r.newPhone()
		phone.change("192.0.2.1", "relay.test", "192.0.2.1")
		p := r.dialName("relay.test:4001", phone, client.Options{Redial: time.Minute})
		r.awaitReady(p)
		phone.SetLink(cut())
		r.until("the session is lost", func() bool { return p.seen[client.EventRedial] > 0 })
		phone.change("2001:db8::2", "relay.test", "2001:db8::2")
		phone.SetLink(clean())
		r.until("the second join", func() bool { return p.seen[client.EventJoined] == 2 })
		equal(t, "redials", p.seen[client.EventRedial], 1)
	})
}

// borrowed is a network that another relay closes.
type borrowed struct{ *netsim.Net }

func (borrowed) Close() error { return nil }

func TestAnotherRelayOfTheNameDoesNotEndTheSession(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		cfg, monitor := with(config.Default(), "welcome.listen=192.0.2.2:4001"), telemetry.New(zerolog.Nop(), nil)
		network := enetudp.New(cfg, monitor, func(func()) (udp.Network, error) { return borrowed{r.net}, nil })
		other, err := engine.Start(engine.Options{Config: cfg, Monitor: monitor, Network: network, CellListeners: []net.Listener{r.net.StreamListener()}})
		r.must(err)
		defer other.Close()
		phone := r.newPhone()
		phone.change("192.0.2.1", "relay.test", "192.0.2.1", "192.0.2.2")
		p := r.dialName("relay.test:4001", phone, client.Options{})
		r.awaitReady(p)
		phone.SetFilter(func(d netsim.Datagram) bool {
			return d.To.Addr() != welcome().Addr() && d.From.Addr() != welcome().Addr()
		})
		phone.Rebind(r.newAddress())
		r.ticks(100, func(i int) { r.play(i, []*player{p}) })
		phone.SetFilter(nil)
		r.checkPlayed(100, p)
		equal(t, "resumes that the other relay refused", value(monitor.Refusal("session_unknown")), 1)
	})
}
