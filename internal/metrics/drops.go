package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/throng-relay/throng/internal/udp"
)

const reasonLabel = "reason"

// A dropCollector brings the sockets' counts up to date at each scrape, since asking the kernel is too dear for a tick.
type dropCollector struct {
	byReason     *prometheus.CounterVec
	read         prometheus.Counter
	gso          prometheus.Gauge
	gsoFallbacks prometheus.Counter

	mu    sync.Mutex
	stats func() udp.Stats
	seen  udp.Stats
}

func newDropCollector() *dropCollector {
	c := &dropCollector{
		byReason: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "drops_total", Help: "Datagrams and messages dropped, by reason."}, []string{reasonLabel}),
		read: prometheus.NewCounter(prometheus.CounterOpts{
			Name: prefix + "read_datagrams_total", Help: "Datagrams read from all UDP sockets, whoever sent them."}),
		gso: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: prefix + "gso_enabled", Help: "1 while UDP segmentation offload is in use, else 0."}),
		gsoFallbacks: prometheus.NewCounter(prometheus.CounterOpts{
			Name: prefix + "gso_fallbacks_total", Help: "GSO writes that the kernel refused, and that were sent again without it."}),
	}
	c.stats = func() udp.Stats { return udp.Stats{} }
	return c
}

// WatchNetwork has each scrape call stats.
func (s *Set) WatchNetwork(stats func() udp.Stats) {
	s.drops.mu.Lock()
	defer s.drops.mu.Unlock()
	s.drops.stats, s.drops.seen = stats, udp.Stats{}
}

func (c *dropCollector) Describe(out chan<- *prometheus.Desc) {
	c.byReason.Describe(out)
	c.read.Describe(out)
	c.gso.Describe(out)
	c.gsoFallbacks.Describe(out)
}

func (c *dropCollector) Collect(out chan<- prometheus.Metric) {
	c.refresh()
	c.byReason.Collect(out)
	c.read.Collect(out)
	c.gso.Collect(out)
	c.gsoFallbacks.Collect(out)
}

func (c *dropCollector) refresh() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.stats()
	advance(c.byReason.WithLabelValues("kernel"), &c.seen.KernelDrops, now.KernelDrops)
	advance(c.byReason.WithLabelValues("oversized"), &c.seen.Oversized, now.Oversized)
	advance(c.read, &c.seen.Read, now.Read)
	advance(c.gsoFallbacks, &c.seen.GSOFallbacks, now.GSOFallbacks)
	c.gso.Set(Flag(now.GSO))
}

// advance never lets a counter fall, which a total over sockets that close may do.
func advance(counter prometheus.Counter, seen *uint64, now uint64) {
	if now > *seen {
		counter.Add(float64(now - *seen))
		*seen = now
	}
}
