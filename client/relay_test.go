package client

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/polled"
	"github.com/throng-relay/throng/internal/wire"
)

const welcomePort, ownPort, farPort = 4001, 20000, 5001

func address(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
}

// relay is a scripted relay with one session.
type relay struct {
	t        *testing.T
	sockets  []*netsim.Endpoint
	acceptor *enet.Acceptor
	conns    []*relayConn
	live     *relayConn

	refuse   map[wire.Purpose]Reason
	hellos   []wire.Hello
	stream   [][]byte // all that was sent, and is sent again to each connection
	received uint32
	names    []string
	requests []string
}

type relayConn struct {
	relay  *relay
	socket *netsim.Endpoint
	from   netip.AddrPort
	peer   *enet.Peer
}

func (r *relay) find(from netip.AddrPort, id uint16) *relayConn {
	for _, c := range r.conns {
		if c.from == from && c.peer.LocalID() == id {
			return c
		}
	}
	return nil
}

func (r *relay) Taken(from netip.AddrPort, id uint16) bool { return r.find(from, id) != nil }

func (r *relay) service() {
	buffer, now := make([]byte, enet.MaxDatagram), time.Now()
	for _, socket := range r.sockets {
		for n, from, _ := socket.ReadFrom(buffer); n > 0; n, from, _ = socket.ReadFrom(buffer) {
			id, _ := enet.PeerID(buffer[:n])
			c := r.find(from, id)
			if c == nil {
				reply, peer, _ := r.acceptor.Receive(nil, socket.LocalAddr(), from, buffer[:n], now, r)
				if _ = socket.WriteTo(reply, from); peer == nil {
					continue
				}
				c = &relayConn{r, socket, from, peer}
				r.conns = append(r.conns, c)
			}
			if c.socket != nil {
				_ = c.peer.Receive(buffer[:n], now, c)
			}
		}
	}
	for _, c := range r.conns {
		if c.socket != nil {
			(&network{socket: polled.Wrap(c.socket)}).write(c.peer, nil, c.from, now)
		}
	}
}

func (c *relayConn) Packet(_ uint8, _ enet.Mode, packet []byte) {
	r := c.relay
	var hello wire.Hello
	if wire.ParseHello(slices.Clone(packet), &hello) == nil {
		c.greet(hello)
		return
	}
	if packet[0] == wire.PacketStream {
		r.received++
		r.send(0, wire.Record{Kind: wire.RecordConfirm, Received: r.received})
	}
	for rest := packet[1:]; len(rest) > 0; {
		var q wire.Request
		var err error
		switch rest, err = wire.ParseRequest(rest, &q); {
		case err != nil:
			r.t.Fatal(err)
		case q.Kind == wire.RequestName:
			r.names = append(r.names, string(q.Text))
		case q.Kind == wire.RequestInput:
			r.requests = append(r.requests, r.names[q.Name]+" "+string(q.Payload))
		case q.Kind == wire.RequestReady:
			r.requests = append(r.requests, fmt.Sprint("ready on ", c.socket.LocalAddr().Port()))
		case q.Kind == wire.RequestReceived:
			r.requests = append(r.requests, fmt.Sprintf("received %d %x", q.Sequence, q.Missing))
		case q.Kind == wire.RequestEpoch:
			r.requests = append(r.requests, fmt.Sprint("epoch ", q.Epoch))
		}
	}
}

func (c *relayConn) greet(hello wire.Hello) {
	r := c.relay
	if reason, refused := r.refuse[hello.Purpose]; refused {
		c.peer.Disconnect(reason.Code())
		return
	}
	if n := len(r.hellos); n > 0 && hello.Attempt <= r.hellos[n-1].Attempt {
		return
	}
	if r.live != nil {
		r.live.socket = nil
	}
	r.hellos, r.live = append(r.hellos, hello), c
	_ = c.peer.Send(0, enet.Reliable, wire.AppendAttached(nil, wire.Attached{Received: r.received}))
	for _, packet := range r.stream {
		_ = c.peer.Send(0, enet.Reliable, packet)
	}
}

func (r *relay) send(tick Tick, records ...wire.Record) {
	packet := wire.AppendHeader(nil, wire.PacketStream, tick)
	for _, record := range records {
		packet = wire.AppendRecord(packet, &record)
	}
	if r.stream = append(r.stream, packet); r.live != nil {
		_ = r.live.peer.Send(0, enet.Reliable, packet)
	}
}

func (r *relay) sendState(epoch uint8, tick Tick, slot wire.Slot, state string) {
	_ = r.live.peer.Send(0, enet.Reliable, wire.AppendSlotState(wire.AppendHeader(nil, wire.PacketStates+epoch, tick), slot, []byte(state)))
}

// scene is a client, its relay and a relay beyond a portal.
type scene struct {
	*Client
	t         *testing.T
	socket    *netsim.Endpoint
	near, far *relay
	events    []string
	onePoll   bool // take one event a Poll
}

func play(t *testing.T, seed uint64, options Options, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		sim := netsim.New(seed)
		defer sim.Close()
		open := func(ports ...uint16) *relay {
			r := &relay{t: t, acceptor: enet.NewAcceptor(&enet.Config{}, 64, nil)}
			for _, port := range ports {
				r.sockets = append(r.sockets, sim.Endpoint(address(port), netsim.Link{}))
			}
			return r
		}
		s := &scene{t: t, socket: sim.Endpoint(address(9), netsim.Link{}), near: open(welcomePort, ownPort), far: open(farPort)}
		options.Socket = s.socket
		var err error
		s.Client, err = Dial(address(welcomePort).String(), options)
		s.ok(err)
		defer s.Close()
		test(s)
	})
}

func (s *scene) ok(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) run(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		s.near.service()
		s.far.service()
		for e := range s.Poll() {
			if s.events = append(s.events, describe(e)); s.onePoll {
				break
			}
		}
	}
}

func describe(e *Event) string {
	switch e.Kind {
	case EventEnter, EventState:
		return fmt.Sprintf("%v %d@%d %s", e.Kind, e.Object, e.Tick, e.State)
	case EventSpawn, EventLeave, EventRemove:
		return fmt.Sprintf("%v %d#%d", e.Kind, e.Object, e.Index)
	case EventCall:
		return e.Name + " " + string(e.Payload)
	case EventClosed:
		return "closed " + e.Reason.String() + e.Text
	}
	return e.Kind.String()
}

// expect runs for a while, and then checks the events since the last expect.
func (s *scene) expect(d time.Duration, want ...string) {
	s.t.Helper()
	s.run(d)
	s.check(&s.events, want...)
}

func (s *scene) check(got *[]string, want ...string) {
	if s.t.Helper(); !slices.Equal(*got, want) {
		s.t.Fatalf("got  %q\nwant %q", *got, want)
	}
	*got = nil
}

func welcome() wire.Record {
	return wire.Record{Kind: wire.RecordWelcome, Player: 7, TimeoutMS: 20_000, MaxInput: wire.MaxPayload}
}

func (s *scene) join(more ...wire.Record) {
	s.t.Helper()
	s.near.send(0, append([]wire.Record{welcome()}, more...)...)
	s.expect(time.Second/2, "joined")
}
