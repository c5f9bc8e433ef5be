package session

import (
	"bytes"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"pgregory.net/rapid"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// A conn keeps what it is sent, and stands as a test says.
type conn struct {
	sync.Mutex
	transport.Conn
	sent   [][]byte
	status transport.Status
	paused bool
}

func (c *conn) Lock()                               { c.Mutex.Lock() }
func (c *conn) Unlock()                             { c.Mutex.Unlock() }
func (c *conn) Peer() transport.Peer                { return transport.Peer{Channels: 1} }
func (c *conn) Path() transport.Path                { return transport.Path{} }
func (c *conn) Status() transport.Status            { return c.status }
func (c *conn) Deadline() time.Time                 { return time.Time{} }
func (c *conn) Write(*transport.Scratch) int        { return 0 }
func (c *conn) Pause(on bool)                       { c.paused = on }
func (c *conn) SetHandler(transport.Handler)        {}
func (c *conn) Trust()                              {}
func (c *conn) Excuse(time.Duration)                {}
func (c *conn) Flush(*transport.Scratch, time.Time) {}
func (c *conn) Seal(*transport.Scratch)             {}

func (c *conn) Send(_ uint8, _ transport.Mode, packet []byte) {
	c.sent = append(c.sent, bytes.Clone(packet))
	c.status.Unconfirmed++
	c.status.Backlog += len(packet)
}

type fixture struct {
	Session
	conn *conn
	turn Turn
}

// newFixture returns a native session that a cell has accepted.
func newFixture(uplinkLimit int) *fixture {
	cfg, monitor := config.Default(), telemetry.New(zerolog.Nop(), nil)
	cell, f := replica.New(cfg, nil, monitor), &fixture{}
	f.Init(&Shared{Players: cfg.Players, Monitor: monitor, Clock: schedule.NewClock(), Source: &cell.Source, Backlog: 10_000}, func(*celllink.Uplink) {})
	f.turn.Now = time.Now()
	f.resume()
	f.Introduce(celllink.NewUplink(uplinkLimit), cell.World.Add(1), wire.Event{Player: 1})
	f.Accept(nil)
	return f
}

func (f *fixture) resume() {
	f.conn = &conn{status: transport.Status{MaxPacket: 1000}}
	f.Attach(f.conn)
}

func (f *fixture) serveAfter(d time.Duration) {
	f.turn.Now = f.turn.Now.Add(d)
	f.Serve(&f.turn, false)
}

func (f *fixture) request(requests ...wire.Request) {
	packet := []byte{wire.PacketStream}
	for _, r := range requests {
		packet = wire.AppendRequest(packet, &r)
	}
	f.Packet(0, transport.Reliable, packet, f.turn.Now)
}

func (f *fixture) ends(t *testing.T, want wire.Reason) {
	t.Helper()
	if why, closing := f.Closing(); !closing || why.Reason != want {
		t.Errorf("closing %v as %v, want %v", closing, why.Reason, want)
	}
}

func TestAResumeSendsAllThatIsNotConfirmed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(1 << 20)
		f.shared.Backlog = 1 << 30
		stream, confirmed := slices.Clone(f.conn.sent[1:]), 0
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				f.SendRecord(&wire.Record{Kind: wire.RecordWelcome, Player: wire.PlayerID(len(stream)), Data: make([]byte, rapid.IntRange(0, 3000).Draw(t, "size"))})
				stream = append(stream, f.conn.sent[len(f.conn.sent)-1])
			},
			"confirm": func(t *rapid.T) {
				confirmed = rapid.IntRange(confirmed, len(stream)).Draw(t, "confirmed")
				f.conn.status.Unconfirmed = len(stream) - confirmed
				f.conn.status.Progress++
				f.serveAfter(reviewEvery)
			},
			"resume": func(t *rapid.T) {
				f.resume()
				attached, err := wire.ParseAttached(f.conn.sent[0])
				if err != nil || int(attached.From) != confirmed || !slices.EqualFunc(f.conn.sent[1:], stream[confirmed:], bytes.Equal) {
					t.Fatalf("with %d of %d confirmed, it sent %d from %d (%v)", confirmed, len(stream), len(f.conn.sent)-1, attached.From, err)
				}
			},
		})
	})
}

func TestAStreamWithNoProgressEnds(t *testing.T) {
	f := newFixture(1 << 20)
	limit := 2 * f.shared.Players.Timeout
	for range 3 * limit / reviewEvery {
		f.conn.status.Progress++
		f.serveAfter(reviewEvery)
	}
	for range limit/reviewEvery - 2 {
		f.serveAfter(reviewEvery)
	}
	if why, closing := f.Closing(); closing {
		t.Fatalf("it ended early, as %v", why.Reason)
	}
	f.serveAfter(reviewEvery)
	f.ends(t, wire.ReasonTooSlow)
}

func TestALargeWorldExcusesOnlyItself(t *testing.T) {
	f := newFixture(1 << 20)
	if err := f.shared.Source.World.Apply(&wire.Op{Kind: wire.OpSpawn, Object: 1, Data: make([]byte, 16_000)}); err != nil {
		t.Fatal(err)
	}
	f.conn.status.Backlog = 20_000
	f.allowFor(16_000, 20_000)
	f.serveAfter(0)
	if _, closing := f.Closing(); closing {
		t.Fatal("it ended for being sent the world")
	}
	f.conn.status.Backlog = 0
	f.serveAfter(0)
	f.conn.status.Backlog = 10_001
	f.serveAfter(0)
	f.ends(t, wire.ReasonTooSlow)
}

func TestAFullUplinkPausesASenderUntilTheCellIsGone(t *testing.T) {
	f := newFixture(10_000)
	f.request(wire.Request{Kind: wire.RequestName, Text: []byte("Say")}, wire.Request{Kind: wire.RequestInput, Payload: make([]byte, 6000)})
	f.resume()
	f.serveAfter(0)
	if _, closing := f.Closing(); closing || !f.conn.paused {
		t.Errorf("closing %v, and paused on its next connection %v", closing, f.conn.paused)
	}
	f.LoseCell(true)
	if f.conn.paused {
		t.Error("it stays paused")
	}
}

func TestAFaultOutlivesItsConnection(t *testing.T) {
	f := newFixture(1 << 20)
	f.request(wire.Request{Kind: wire.RequestInput, Name: 7})
	f.resume()
	f.serveAfter(0)
	f.ends(t, wire.ReasonProtocolError)
}
