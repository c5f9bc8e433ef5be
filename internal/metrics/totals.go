package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// Totals are the running counts from which the console works out its charts.
type Totals struct {
	Visible       float64 `json:"visible"`
	States        float64 `json:"states"`
	SentBytes     float64 `json:"sent_bytes"`
	ReceivedBytes float64 `json:"received_bytes"`
	Drops         float64 `json:"drops"`
	FanOuts       uint64  `json:"fanouts"`
	FanOutSeconds float64 `json:"fanout_seconds"`
}

// Totals reads a few metrics without the cost of a whole scrape.
func (s *Set) Totals() Totals {
	fanOut := read(s.FanOut).GetHistogram()
	return Totals{
		Visible:       read(s.Visible).GetGauge().GetValue(),
		States:        read(s.States).GetCounter().GetValue(),
		SentBytes:     read(s.SentBytes).GetCounter().GetValue(),
		ReceivedBytes: read(s.ReceivedBytes).GetCounter().GetValue(),
		Drops:         s.drops.total(),
		FanOuts:       fanOut.GetSampleCount(),
		FanOutSeconds: fanOut.GetSampleSum(),
	}
}

func (c *dropCollector) total() (sum float64) {
	c.refresh()
	for _, count := range byLabel(c.byReason) {
		sum += count
	}
	return sum
}

func read(metric prometheus.Metric) *dto.Metric {
	value := new(dto.Metric)
	_ = metric.Write(value) // the library's own metrics never fail
	return value
}
