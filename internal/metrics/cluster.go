package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Cluster is a relay's standing in its cluster. The zero value is that of a relay on its own.
type Cluster struct {
	Enabled   bool
	Connected bool   // to NATS
	Losses    uint64 // of that connection
	Conflict  bool   // this origin's zone has another
}

// WatchCluster has each scrape call health. Call it once.
func (s *Set) WatchCluster(health func() Cluster) {
	factory := promauto.With(s.Registry)
	flag := func(name, help string, on func() bool) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: prefix + name, Help: help}, func() float64 { return Flag(on()) })
	}
	flag("cluster_enabled", "1 if cluster.url is set, else 0.", func() bool { return health().Enabled })
	flag("nats_connected", "1 while the relay is connected to NATS, else 0.", func() bool { return health().Connected })
	flag("origin_conflict", "1 while this origin's zone has another origin, else 0.", func() bool { return health().Conflict })
	factory.NewCounterFunc(
		prometheus.CounterOpts{Name: prefix + "nats_disconnects_total", Help: "Times that the connection to NATS was lost."},
		func() float64 { return float64(health().Losses) })
}

// Flag returns the value of a gauge that says yes or no.
func Flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
