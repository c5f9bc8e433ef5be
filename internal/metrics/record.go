package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Record is what the recorder counts.
type Record struct {
	On          prometheus.Gauge
	Bytes, Gaps prometheus.Counter
}

func newRecord(registry prometheus.Registerer) Record {
	factory := promauto.With(registry)
	return Record{
		On:    factory.NewGauge(prometheus.GaugeOpts{Name: prefix + "recording", Help: "1 while the relay records, and 0 when that is off or in a gap."}),
		Bytes: factory.NewCounter(prometheus.CounterOpts{Name: prefix + "record_bytes_total", Help: "Bytes written to the recording."}),
		Gaps:  factory.NewCounter(prometheus.CounterOpts{Name: prefix + "record_gaps_total", Help: "Gaps that a slow or failing disk has left in the recording."}),
	}
}
