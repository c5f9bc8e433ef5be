// Package sim tests the relay from end to end, with the cell and client libraries, on a simulated
// network in virtual time.
package sim

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport/memory"
)

const (
	// Everyone polls once a frame, and the cell ticks in every second one.
	frame = 25 * time.Millisecond
	tick  = 2 * frame
	// patience is the virtual time after which a wait fails.
	patience = 60 * time.Second
)

func welcome() netip.AddrPort { return netip.MustParseAddrPort("127.0.0.1:4001") }

func clean() netsim.Link { return netsim.Link{Delay: 5 * time.Millisecond} }
func cut() netsim.Link   { return netsim.Link{Loss: 1} }
func awful() netsim.Link {
	return netsim.Link{Loss: 0.25, Duplicate: 0.25, Delay: 10 * time.Millisecond, Jitter: 100 * time.Millisecond}
}

// A rig is a relay, its cell and its players. The test's goroutine drives all but the relay.
type rig struct {
	t        *testing.T
	seed     uint64
	net      *netsim.Net
	memory   *memory.Network // nil over ENet
	listener *netsim.StreamListener
	relay    *engine.Engine
	tap      *tap
	config   config.Config
	count    *metrics.Set
	log      logBuffer

	cell    *game
	games   []*game
	players []*player
	peers   []*peer
	hosts   int
	frames  int
	// tickFrames is how many frames a tick of the cell takes.
	tickFrames int

	// onTick, if set, runs before each EndTick.
	onTick func()
	// onFrame, if set, runs after everyone has polled.
	onFrame     func()
	allowPanics bool
}

type option func(*engine.Options)

// set changes settings, each given as KEY=VALUE.
func set(settings ...string) option {
	return func(o *engine.Options) { o.Config = with(o.Config, settings...) }
}

// patient is for tests of resumes over an awful link, where a run of bad luck may last ten seconds.
func patient() option { return set("players.timeout=40s") }

func with(cfg config.Config, settings ...string) config.Config {
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		var err error
		if cfg, err = cfg.With(key, value); err != nil {
			panic(err)
		}
	}
	return cfg
}

// simulate runs a test, beside others, on a relay that has a cell.
func simulate(t *testing.T, test func(*testing.T, *rig), options ...option) {
	t.Parallel()
	simulateAlone(t, 1, test, options...)
}

func simulateSeeds(t *testing.T, test func(*testing.T, *rig), options ...option) {
	t.Parallel()
	overENet.runSeeds(t, 3, test, options)
}

// simulateBoth runs a test over each transport. Its players must use path, and not socket.
func simulateBoth(t *testing.T, test func(*testing.T, *rig), options ...option) {
	t.Parallel()
	overENet.runSeeds(t, 1, test, options)
	overMemory.runSeeds(t, 1, test, options)
}

func simulateBothSeeds(t *testing.T, test func(*testing.T, *rig), options ...option) {
	t.Parallel()
	overENet.runSeeds(t, 3, test, options)
	overMemory.runSeeds(t, 3, test, options)
}

// simulateAlone is for tests that measure the whole process.
func simulateAlone(t *testing.T, seed uint64, test func(*testing.T, *rig), options ...option) {
	overENet.run(t, seed, test, options)
}

func (k transportKind) runSeeds(t *testing.T, seeds uint64, test func(*testing.T, *rig), options []option) {
	for seed := range seeds {
		t.Run(fmt.Sprint(k, " seed ", seed), func(t *testing.T) {
			t.Parallel()
			k.run(t, seed, test, options)
		})
	}
}

func (k transportKind) run(t *testing.T, seed uint64, test func(*testing.T, *rig), options []option) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, seed: seed, net: netsim.New(seed), count: metrics.New(), tickFrames: int(tick / frame)}
		r.listener = r.net.StreamListener()
		o := engine.Options{Config: config.Default(), Monitor: telemetry.New(zerolog.New(&r.log), r.count), CellListeners: []net.Listener{r.listener}}
		for _, change := range options {
			change(&o)
		}
		r.tap = &tap{Network: r.newNetwork(k, &o)}
		o.Network = r.tap
		var err error
		r.config = o.Config
		if r.relay, err = engine.Start(o); err != nil {
			t.Fatal(err)
		}
		defer r.close()
		r.attach(o.Secrets.Cell.Bytes())
		test(t, r)
	})
}

func (r *rig) close() {
	if panics := value(r.count.Panics); panics > 0 && !r.allowPanics {
		r.t.Errorf("the relay panicked %d times", panics)
	}
	if r.t.Failed() {
		r.t.Logf("the relay's log ends:\n%s", r.log.tail())
	}
	var closing sync.WaitGroup
	for _, p := range r.players {
		closing.Go(func() { _ = p.Close() }) // a test that cares has looked at what arrived
	}
	closing.Wait()
	for _, g := range r.games {
		_ = g.Close()
	}
	if err := r.relay.Close(); err != nil {
		r.t.Error(err)
	}
	if r.memory != nil { // the relay has closed only its own network
		r.must(r.net.Close())
	}
}

// step plays one frame.
func (r *rig) step() {
	r.frames++
	for _, p := range r.players {
		p.poll()
	}
	for _, p := range r.peers {
		p.poll()
	}
	for _, g := range r.games {
		g.poll()
	}
	if r.onFrame != nil {
		r.onFrame()
	}
	if r.frames%r.tickFrames == 0 && r.cell != nil && !r.cell.stalled {
		if r.onTick != nil {
			r.onTick()
		}
		r.cell.EndTick()
	}
	time.Sleep(frame)
	synctest.Wait()
}

func (r *rig) run(d time.Duration) {
	for range d / frame {
		r.step()
	}
}

// ticks plays n ticks, and calls each before the end of every one.
func (r *rig) ticks(n int, each func(i int)) {
	for i := range n {
		each(i)
		r.run(tick)
	}
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	r.within(patience, what, done)
}

func (r *rig) within(limit time.Duration, what string, done func() bool) {
	r.t.Helper()
	for start := time.Now(); !done(); r.step() {
		if time.Since(start) > limit {
			r.t.Fatalf("not within %v: %s\nrelay: %+v", limit, what, r.relay.Status())
		}
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) apply(settings ...string) {
	r.t.Helper()
	r.config = with(r.config, settings...)
	r.must(r.relay.Apply(r.config))
}

// newAddress returns an address on a host of its own.
func (r *rig) newAddress() netip.AddrPort {
	r.hosts++
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(r.hosts >> 16), byte(r.hosts >> 8), byte(r.hosts)}), 5000)
}

func value(counter prometheus.Counter) int {
	var m dto.Metric
	_ = counter.Write(&m) // a counter cannot fail
	return int(m.GetCounter().GetValue())
}

func (r *rig) drops(reason string) int { return value(r.count.Drop(reason)) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func between(t *testing.T, what string, got, least, most int) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s: got %d, want %d to %d", what, got, least, most)
	}
}

// counting checks that got is 0, 1, 2 and so on, n in all.
func counting(t *testing.T, what string, got []int, n int) {
	t.Helper()
	for i, number := range got {
		if number != i {
			t.Errorf("%s: number %d came in place %d", what, number, i)
			return
		}
	}
	equal(t, what+", in all", len(got), n)
}

func at(x float32) cell.Position { return cell.Position{X: x} }

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBuffer) tail() string {
	text := l.String()
	return text[max(len(text)-2500, 0):]
}
