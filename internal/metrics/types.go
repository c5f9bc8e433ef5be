package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	typeLabel, otherTypes = "type", "other"
	// MaxTypes bounds the series. The types that come after the first MaxTypes share one more, "other".
	MaxTypes = 63
)

// Types counts states by the type of their object. Unlike the rest of a Set, it is for one goroutine at a time.
type Types struct {
	states, bytes *prometheus.CounterVec

	numbers map[uint32]uint8
	series  []typeSeries // by number
}

type typeSeries struct{ states, bytes prometheus.Counter }

// Number returns what Add knows a type by. It is at most MaxTypes.
func (t *Types) Number(objectType uint32) uint8 {
	if number, known := t.numbers[objectType]; known {
		return number
	}
	number, label := uint8(len(t.numbers)), otherTypes
	if number < MaxTypes {
		if t.numbers == nil {
			t.numbers = map[uint32]uint8{}
		}
		t.numbers[objectType], label = number, strconv.FormatUint(uint64(objectType), 10)
	}
	if int(number) == len(t.series) {
		t.series = append(t.series, typeSeries{t.states.WithLabelValues(label), t.bytes.WithLabelValues(label)})
	}
	return number
}

// Add counts states that were sent, and their bytes.
func (t *Types) Add(number uint8, states, bytes int) {
	t.series[number].states.Add(float64(states))
	t.series[number].bytes.Add(float64(bytes))
}
