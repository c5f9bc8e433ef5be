package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Web is the series of the web port.
type Web struct {
	connections *prometheus.GaugeVec
	refusals    *prometheus.CounterVec
}

// NewWeb registers them. It is called once at most.
func (s *Set) NewWeb() Web {
	with := promauto.With(s.Registry)
	w := Web{
		with.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + "web_connections", Help: "Open connections of web players."}, []string{"transport"}),
		with.NewCounterVec(prometheus.CounterOpts{Name: prefix + "web_refusals_total", Help: "Requests and connections that the web port turned away."}, []string{"reason"}),
	}
	w.Connections("websocket")
	w.Connections("webtransport")
	w.Refusal("origin")
	return w
}

// Connections counts those of one transport.
func (w Web) Connections(transport string) prometheus.Gauge {
	return w.connections.WithLabelValues(transport)
}

// Refusal counts what was turned away for one of a fixed few reasons.
func (w Web) Refusal(reason string) prometheus.Counter { return w.refusals.WithLabelValues(reason) }
