package loadtest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/check"
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/config"
)

// controlProbe is the index of the probe that speaks to the sample cell for the run.
const controlProbe = 0

// A swarm is all the bots of a run.
type swarm struct {
	Options
	endless  bool // bots join again after any end, and nothing is kept for the final comparison
	target   netip.AddrPort
	address  string
	web      webPort
	playback *playback // nil without a recording
	bots     []*bot
	workers  []*worker
	running  sync.WaitGroup
	cancel   context.CancelFunc

	welcome    atomic.Pointer[samplewire.Welcome] // nil unless the cell is the sample cell
	clock      atomic.Pointer[samplewire.Clock]
	inputError atomic.Pointer[error]
	dialError  atomic.Pointer[error] // of a web transport
	fanout     atomic.Int64          // how long read_between_fanouts waits after a tick
	ticked     chan struct{}
	pages      chan []byte
}

func startSwarm(o Options, address string, web webPort, playback *playback, endless bool) (*swarm, error) {
	target, err := net.ResolveUDPAddr("udp", address)
	if err != nil || target.IP == nil || target.Port == 0 {
		return nil, fmt.Errorf("%w: the target %q is no HOST:PORT that can be looked up", ErrOptions, address)
	}
	s := &swarm{Options: o, web: web, playback: playback, endless: endless, ticked: make(chan struct{}), pages: make(chan []byte, 1)}
	s.target = netip.AddrPortFrom(target.AddrPort().Addr().Unmap(), target.AddrPort().Port())
	s.address = s.target.String()
	s.fanout.Store(int64(o.Scenario.Tick() / 2))
	// With a processor that the polling workers never take, a probe runs as soon as its datagram comes.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), runtime.NumCPU()+1))
	s.assignWorkers(time.Now())
	if playback != nil {
		playback.cast(s.bots)
	}
	for _, spell := range o.Scenario.Spells {
		if spell.Kind == scenario.SpellJoin {
			withhold(s.share(spell.Share))
		}
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	for _, w := range s.workers {
		s.running.Go(func() { w.run(ctx) })
	}
	return s, nil
}

// assignWorkers gives each probe a worker of its own, and shares the other bots among one worker a core.
func (s *swarm) assignWorkers(now time.Time) {
	newWorker := func() *worker {
		w := &worker{swarm: s, ticks: make(chan time.Time, 1), disconnects: map[string]int{}}
		w.findings.Recording = !s.endless
		s.workers = append(s.workers, w)
		return w
	}
	var pollers []*worker
	polled := 0
	for i := range s.Scenario.Players {
		b := &bot{
			index: i, start: now.Add(s.Scenario.ArrivalOf(i)), eager: true,
			probe: i%s.probeStride() == 0 && i/s.probeStride() < s.Scenario.Bots.Probes,
			full:  i%s.Scenario.Bots.CheckEvery == 0,
			rand:  rand.New(rand.NewPCG(uint64(s.Scenario.Seed), uint64(i))),
		}
		if b.probe {
			b.w = newWorker()
		} else {
			if len(pollers) < runtime.NumCPU() {
				pollers = append(pollers, newWorker())
			}
			b.w = pollers[polled%len(pollers)]
			polled++
		}
		b.w.bots, s.bots = append(b.w.bots, b), append(s.bots, b)
	}
}

// probeStride spreads the probes over the order of joining, in which a relay may well serve its players.
func (s *swarm) probeStride() int { return max(1, s.Scenario.Players/s.Scenario.Bots.Probes) }

// probeData spreads the probes over the map.
func (s *swarm) probeData(index int) []byte {
	nth := float64(index / s.probeStride())
	_, y := math.Modf(0.5 + nth*math.Phi)
	x := (nth + 0.5) / float64(min(s.Scenario.Bots.Probes, s.Scenario.Players))
	return samplewire.Append(nil, samplewire.Join{Magic: samplewire.Magic, X: float32(x), Y: float32(y)})
}

func (s *swarm) plain() bool {
	return s.Plain != nil || s.Native == nil && s.Scenario.Relay.Players.Protocol == config.ProtocolPlain
}

func (s *swarm) rules(full bool) check.Rules {
	rules := check.Rules{Full: full, Sight: s.Scenario.LineOfSight}
	relay := &s.Scenario.Relay
	if !relay.AOI.Enabled {
		return rules
	}
	rules.MaxVisible = relay.AOI.MaxVisible
	lowestCap := rules.MaxVisible
	if relay.Governor.Enabled && (lowestCap == 0 || relay.Governor.MinVisible < lowestCap) {
		lowestCap = relay.Governor.MinVisible
	}
	if lowestCap > 0 {
		rules.Nearest = max(1, lowestCap/2)
	}
	return rules
}

func (s *swarm) receiveClock(clock samplewire.Clock, skew time.Duration) {
	s.clock.Store(&clock)
	select {
	case s.ticked <- struct{}{}:
	default:
	}
	if !s.Scenario.ReadBetweenFanouts {
		return
	}
	for _, w := range s.workers {
		select {
		case <-w.ticks: // it missed the last
		default:
		}
		w.ticks <- time.Unix(0, clock.UnixNano).Add(-skew)
	}
}

func (s *swarm) eachWorker(visit func(*worker)) {
	for _, w := range s.workers {
		w.mu.Lock()
		visit(w)
		w.mu.Unlock()
	}
}

func (s *swarm) count(is func(*bot) bool) (n int) {
	s.eachWorker(func(w *worker) {
		for _, b := range w.bots {
			if is(b) {
				n++
			}
		}
	})
	return n
}

func (b *bot) locked(do func()) {
	b.w.mu.Lock()
	defer b.w.mu.Unlock()
	do()
}

// churn makes bots leave and join again at the scenario's rate, until ctx ends.
func (s *swarm) churn(ctx context.Context) {
	if s.Scenario.Churn == 0 {
		return
	}
	r := rand.New(rand.NewPCG(uint64(s.Scenario.Seed), math.MaxUint64))
	ticker := time.NewTicker(interval(s.Scenario.Churn))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			b := s.bots[r.IntN(len(s.bots))]
			b.locked(func() { b.churned = b.churned || b.inGame() && !b.probe })
		}
	}
}

func (s *swarm) stop() {
	s.cancel()
	s.running.Wait()
}
