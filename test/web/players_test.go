package web

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webdial"
)

func TestAWebPlayerPlaysAndLeaves(t *testing.T) {
	onBoth(t, func(t *testing.T, kind transport.Kind) {
		z := newZone(t)
		must(t, z.cell.SetLayout(1, "counter:u32"))
		must(t, z.cell.Spawn(cell.Object{ID: 999, Type: 1, Scope: cell.Global, State: make([]byte, 4)}))
		p, native := z.join(webdial.Options{Transport: kind}), z.join(webdial.Options{})
		sent := [][]byte{[]byte("small"), bytes.Repeat([]byte("large"), 150_000), []byte("last")}
		for _, payload := range sent {
			must(t, p.Input("echo", payload))
		}
		z.until("both have the echoes", func() bool { return len(p.calls) >= len(sent) && len(native.calls) >= len(sent) })
		if !slices.EqualFunc(sent, p.calls, bytes.Equal) {
			t.Error("the echoes differ")
		}
		z.until("an unreliable input is echoed", func() bool {
			must(t, p.InputUnreliable("echo", nil))
			return len(p.calls) > len(sent)
		})
		z.objects = 0
		must(t, z.cell.SetState(999, cell.Position{}, []byte{0, 0, 0, 1}))
		z.until("a state with a layout arrives", func() bool { return p.latest == 1<<24 })
		if got, udp := z.describe(p.ID()).Transport, z.describe(native.ID()).Transport; got != kind.String() || udp != "udp" {
			t.Errorf("the transports are %q and %q", got, udp)
		}
		if ports := z.metric("throng_redirects_total"); ports != 0 {
			t.Errorf("%v players were redirected", ports)
		}
		p.Leave()
		z.awaitEnd(p, client.ReasonLeft)
		z.until("the cell hears, and the connection is gone", func() bool {
			return len(z.seen[cell.EventLeave]) > 0 && z.metric(`throng_web_connections{transport="`+kind.String()+`"}`) == 0
		})
		if reason := z.seen[cell.EventLeave][0].Reason; reason != cell.ReasonLeft {
			t.Errorf("the cell heard %v", reason)
		}
	})
}

func TestASessionResumesAcrossTransports(t *testing.T) {
	t.Parallel()
	z := newZone(t)
	p := z.join(webdial.Options{Transport: transport.WebTransport})
	var sent [][]byte
	for _, kind := range []transport.Kind{transport.WebSocket, transport.WebSocket, transport.WebTransport} {
		for range 5 {
			sent = append(sent, []byte{byte(len(sent))})
			must(t, p.Input("echo", sent[len(sent)-1]))
			z.step()
		}
		p.dialer.SetOptions(webdial.Options{Transport: kind})
		resumes := p.Stats().Resumes
		p.dialer.Cut()
		z.until("it resumes", func() bool { return p.Stats().Resumes > resumes })
		z.flows(p)
		if got := z.describe(p.ID()).Transport; got != kind.String() {
			t.Errorf("it is on %s, want %s", got, kind)
		}
	}
	z.until("all is echoed", func() bool { return len(p.calls) >= len(sent) })
	if !slices.EqualFunc(sent, p.calls, bytes.Equal) || len(z.seen[cell.EventJoin]) != 1 {
		t.Errorf("after %d joins the echoes are %v", len(z.seen[cell.EventJoin]), p.calls)
	}
}

func TestAPlayerFallsBackToWebSocket(t *testing.T) {
	t.Parallel()
	z := newZone(t, "web.webtransport=false")
	if got := z.describe(z.join(webdial.Options{Transport: transport.WebTransport, Fallback: true}).ID()).Transport; got != "websocket" {
		t.Errorf("it is on %s", got)
	}
}

func TestQueueAwayAndDrain(t *testing.T) {
	onBoth(t, func(t *testing.T, kind transport.Kind) {
		z, o := newZone(t, "players.max=1", "players.queue=1", "players.away=1m"), webdial.Options{Transport: kind}
		p, queued := z.join(o), z.dial(o)
		z.until("the second is queued", func() bool { return queued.count[client.EventQueued] > 0 })
		z.awaitEnd(z.dial(o), client.ReasonFull)

		must(t, p.Away())
		z.until("it is away", func() bool { return len(z.seen[cell.EventAway]) > 0 })
		p.Back()
		z.until("it is back", func() bool { return len(z.seen[cell.EventBack]) > 0 })
		z.flows(p)

		drained := make(chan error)
		go func() { drained <- z.Drain(t.Context()) }()
		z.awaitEnd(p, client.ReasonDraining)
		z.awaitEnd(queued, client.ReasonDraining)
		must(t, <-drained)
	})
}

func TestAWebPlayerNeedsItsToken(t *testing.T) {
	onBoth(t, func(t *testing.T, kind transport.Kind) {
		z := newZone(t, "token.key_files="+file(t, bytes.Repeat([]byte("secret"), 8)))
		z.awaitEnd(z.dial(webdial.Options{Transport: kind}), client.ReasonTokenMissing)
	})
}

func TestAPortalLeadsToTheWebPort(t *testing.T) {
	onBoth(t, func(t *testing.T, kind transport.Kind) {
		portals := []string{"portal.listen=127.0.0.1:0", "portal.secret_file=" + file(t, bytes.Repeat([]byte("secret"), 8))}
		from, to, udpOnly := newZone(t, portals...), newZone(t, portals...), newZone(t, append(portals, "web.listen=off")...)
		from.other, to.other = to, udpOnly
		p := from.join(webdial.Options{Transport: kind})
		must(t, from.cell.Transfer(p.ID(), udpOnly.Addrs().Portal, nil))
		from.until("the transfer fails", func() bool { return len(from.seen[cell.EventTransferFailed]) > 0 })
		if reason := from.seen[cell.EventTransferFailed][0].Reason; reason != cell.ReasonUnreachable {
			t.Errorf("it failed as %v", reason)
		}
		must(t, from.cell.Transfer(p.ID(), to.Addrs().Portal, nil))
		from.until("it arrives", func() bool { return p.count[client.EventJoined] == 2 })
		if got := to.describe(p.ID()).Transport; got != kind.String() {
			t.Errorf("it arrived on %q", got)
		}
	})
}

// The rounds are counted, not timed: one that waited for a stalled player would never end.
func TestAHundredStalledPlayersDelayNobody(t *testing.T) {
	z := newZone(t, "players.timeout=5m")
	var stalled []*player
	for i := range 100 {
		stalled = append(stalled, z.dial(webdial.Options{Transport: transport.WebSocket + transport.Kind(i%5/4)}))
		z.step()
	}
	for _, p := range stalled {
		z.until("all have joined", func() bool { return p.latest > 0 })
	}
	active := []*player{z.join(webdial.Options{}), z.join(webdial.Options{Transport: transport.WebSocket}), z.join(webdial.Options{Transport: transport.WebTransport})}
	for _, p := range stalled {
		p.stalled = true
	}
	z.spawn(20)
	sleeper, start, since := stalled[0], z.counter, time.Now()
	before := sleeper.count[client.EventState]
	for z.counter < start+100 || time.Since(since) < 3*time.Second {
		for _, p := range active {
			z.flows(p)
		}
	}
	if left := len(z.seen[cell.EventLeave]); left > 0 {
		t.Errorf("%d players have left", left)
	}

	sleeper.stalled = false
	made := int(z.counter-start) * z.objects
	z.flows(sleeper)
	if got := sleeper.count[client.EventState] - before; got > made/2 {
		t.Errorf("a stalled WebSocket was sent %d of %d states", got, made)
	}
}
