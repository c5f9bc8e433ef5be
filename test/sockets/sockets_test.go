// Package sockets tests the relay on real sockets, all on loopback.
package sockets

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport/enetudp"
)

// The packages that gnet imports keep goroutines of their own.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loopback(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}

// payload fills several datagrams with noise that follows from n.
func payload(n int) []byte {
	b := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(b) // it never fails
	return b
}

func start(cfg config.Config, count *metrics.Set) (*engine.Engine, error) {
	monitor := telemetry.New(zerolog.Nop(), count)
	return engine.Start(engine.Options{Config: cfg, Monitor: monitor, Network: enetudp.New(cfg, monitor, enetudp.RealSockets(cfg.Net, monitor))})
}

func loopbackConfig(host string) config.Config {
	cfg := config.Default()
	cfg.Welcome.Listen, cfg.Cell.Listen = net.JoinHostPort(host, "0"), []string{"tcp://127.0.0.1:0"}
	return cfg
}

// A table is a relay with a cell that sends each input back to its player, and keeps one object.
type table struct {
	t       *testing.T
	e       *engine.Engine
	count   *metrics.Set
	link    *cell.Link
	players []*guest
}

type guest struct {
	*client.Client
	sent, echoed, states int
}

func openTable(t *testing.T, cfg config.Config) *table {
	count := metrics.New()
	e, err := start(cfg, count)
	must(t, err)
	link, err := cell.Dial(e.CellAddrs()[0], cell.Options{})
	must(t, err)
	must(t, link.Spawn(cell.Object{ID: 1, Scope: cell.Global}))
	b := &table{t: t, e: e, count: count, link: link}
	t.Cleanup(b.close)
	return b
}

func (b *table) close() {
	_ = b.link.Close() // no test needs the last tick
	must(b.t, b.e.Close())
	for _, p := range b.players {
		_ = p.Close()
	}
}

func (b *table) join(n int) {
	for range n {
		c, err := client.Dial(b.e.WelcomeAddrs()[0].String(), client.Options{})
		must(b.t, err)
		b.players = append(b.players, &guest{Client: c})
	}
	b.until("all are on their own ports", func(p *guest) bool { return p.OnOwnPort() && p.states > 0 })
}

func (b *table) step() {
	for e := range b.link.Poll() {
		switch e.Kind {
		case cell.EventJoin:
			must(b.t, b.link.Accept(e.Player, nil))
		case cell.EventInput:
			must(b.t, b.link.CallTo(cell.ToPlayer(e.Player), "Echo", 0, e.Payload, 0))
		default:
		}
	}
	must(b.t, b.link.SetState(1, cell.Position{}, fmt.Append(nil, b.link.Tick())))
	b.link.EndTick()
	for _, p := range b.players {
		for e := range p.Poll() {
			switch {
			case e.Kind == client.EventState:
				p.states++
			case e.Kind == client.EventCall && bytes.Equal(e.Payload, payload(p.echoed)):
				p.echoed++
			case e.Kind == client.EventCall, e.Kind == client.EventClosed:
				b.t.Fatalf("player %d, with %d echoes, got %v %.20q %v", p.ID(), p.echoed, e.Kind, e.Payload, e.Reason)
			}
		}
	}
	time.Sleep(10 * time.Millisecond)
}

func (b *table) until(what string, done func(*guest) bool) {
	b.t.Helper()
	for start := time.Now(); slices.ContainsFunc(b.players, func(p *guest) bool { return !done(p) }); b.step() {
		if time.Since(start) > 30*time.Second {
			b.t.Fatalf("not within 30 s: %s; the relay has %+v", what, b.e.Status())
		}
	}
}

// play has each player send inputs of several datagrams, with meanwhile run between them.
func (b *table) play(inputs int, meanwhile func()) {
	for range inputs {
		for _, p := range b.players {
			must(b.t, p.Input("Echo", payload(p.sent)))
			p.sent++
		}
		meanwhile()
		b.step()
	}
	b.until("every input is echoed", func(p *guest) bool { return p.echoed == p.sent })
}

func TestRealSockets(t *testing.T) {
	for _, try := range []struct {
		host, link string
		portable   bool
	}{{"127.0.0.1", "tcp", false}, {"::1", "udp", false}, {"127.0.0.1", "udp", true}, {"::1", "unix", true}} {
		t.Run(fmt.Sprint(try), func(t *testing.T) {
			probe, err := net.ListenPacket("udp", net.JoinHostPort(try.host, "0"))
			if err != nil {
				t.Skip("this host lacks the address:", err)
			}
			must(t, probe.Close())
			cfg := loopbackConfig(try.host)
			cfg.Net.Portable, cfg.Cell.Listen = try.portable, []string{try.link + "://127.0.0.1:0"}
			if try.link == "unix" {
				cfg.Cell.Listen = []string{"unix://" + filepath.Join(shortTempDir(t), "cell")}
			}
			b := openTable(t, cfg)
			b.join(5)
			b.play(5, func() {})
		})
	}
}

// shortTempDir leaves room in the hundred bytes that a Unix socket's path may have.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "throng") //nolint:usetesting // t.TempDir has the test's name in it
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

func listenLoopback(t *testing.T) (*net.UDPConn, netip.AddrPort) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(loopback(0)))
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close()) })
	return conn, netip.MustParseAddrPort(conn.LocalAddr().String())
}

func TestPortInUseIsSkipped(t *testing.T) {
	_, taken := listenLoopback(t)
	cfg := loopbackConfig("127.0.0.1")
	cfg.Redirect.Ports = fmt.Sprintf("%d-%d", taken.Port(), min(int(taken.Port())+100, 65535))
	b := openTable(t, cfg)
	b.join(1)
	if port := b.e.Players()[0].Port; port <= taken.Port() {
		t.Errorf("the player has port %d, and another program %d", port, taken.Port())
	}
}

func TestTakenPortNamesItself(t *testing.T) {
	cfg := loopbackConfig("127.0.0.1")
	cfg.Cell.Listen = []string{"tcp://127.0.0.1:0", "udp://127.0.0.1:0"}
	first := openTable(t, cfg).e
	for _, try := range [][2]string{
		{"welcome.listen", first.WelcomeAddrs()[0].String()}, {"cell.listen", first.CellAddrs()[0]}, {"cell.listen", first.CellAddrs()[1]},
	} {
		key, address, second := try[0], try[1], cfg
		if key == "cell.listen" {
			second.Cell.Listen = []string{"tcp://127.0.0.1:0", address}
		} else {
			second.Welcome.Listen = address
		}
		e, err := start(second, nil)
		if err == nil {
			t.Errorf("a second relay started on %s", address)
			must(t, e.Close())
		} else if !strings.Contains(err.Error(), key) || !strings.Contains(err.Error(), address[strings.LastIndex(address, ":")+1:]) {
			t.Errorf("%q does not name %s and the port of %s", err, key, address)
		}
	}
}

func descriptors(t *testing.T) int {
	open, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	return len(open)
}

func TestDescriptorsReturn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("descriptors are counted in /proc")
	}
	listenLoopback(t) // the runtime opens its poller, for good, with the first socket
	atFirst := descriptors(t)
	b := openTable(t, loopbackConfig("127.0.0.1"))
	b.join(1)
	withOne := descriptors(t)
	b.join(30)
	if got := descriptors(t); got != withOne+2*30 {
		t.Errorf("30 players and their ports took %d descriptors", got-withOne)
	}
	for _, p := range b.players[1:] {
		must(t, p.Close())
	}
	b.players = b.players[:1]
	b.until("the ports are closed", func(*guest) bool { return descriptors(t) <= withOne })
	b.close()
	if got := descriptors(t); got > atFirst {
		t.Errorf("%d descriptors are left after Close", got-atFirst)
	}
}

func TestFloodOnRealSockets(t *testing.T) {
	b := openTable(t, loopbackConfig("127.0.0.1"))
	b.join(20)
	stranger, _ := listenLoopback(t)
	infos, random := b.e.Players(), rand.New(rand.NewPCG(1, 2))
	flood := func() {
		for i := range 120 {
			var batch enet.Batch
			p := enet.Dial(&enet.Config{}, time.Now(), uint16(i), random.Uint32(), 0, 1)
			p.Flush(&batch, time.Now())
			p.Seal(&batch)
			to := b.e.WelcomeAddrs()[0]
			if i%2 == 0 {
				to = loopback(int(infos[random.IntN(len(infos))].Port))
			}
			_, err := stranger.WriteToUDPAddrPort([][]byte{batch.Data, fmt.Append(nil, random.Uint64()), nil}[i%3], to)
			must(t, err)
		}
	}
	b.play(15, flood)
	newcomer, err := client.Dial(b.e.WelcomeAddrs()[0].String(), client.Options{})
	must(t, err)
	b.players = append(b.players, &guest{Client: newcomer})
	for i := 0; i < 50 && !newcomer.OnOwnPort(); i++ {
		flood()
		b.step()
	}
	b.join(0)
	b.play(15, flood)
	var garbage dto.Metric
	must(t, b.count.Drop("garbage").Write(&garbage))
	if status, dropped := b.e.Status(), int(garbage.GetCounter().GetValue()); status.Players != 21 || dropped == 0 {
		t.Errorf("%d datagrams were dropped as garbage, and the relay has %+v", dropped, status)
	}
}
