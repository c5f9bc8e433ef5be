package metrics

import "github.com/prometheus/client_golang/prometheus"

// StateCounts are the running counts of states: all of them and their bytes by type, and whole ones by reason.
type StateCounts struct{ States, Bytes, Whole map[string]float64 }

// StateCounts reads them without the cost of a whole scrape.
func (s *Set) StateCounts() StateCounts {
	return StateCounts{byLabel(s.Types.states), byLabel(s.Types.bytes), byLabel(s.wholeStates)}
}

// byLabel reads counters that have one label.
func byLabel(vector *prometheus.CounterVec) map[string]float64 {
	counters, values := make(chan prometheus.Metric), map[string]float64{}
	go func() {
		vector.Collect(counters)
		close(counters)
	}()
	for counter := range counters {
		m := read(counter)
		values[m.GetLabel()[0].GetValue()] = m.GetCounter().GetValue()
	}
	return values
}
