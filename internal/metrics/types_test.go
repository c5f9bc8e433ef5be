package metrics

import "testing"

func TestTypesPastTheLimitShareOneSeries(t *testing.T) {
	types := &New().Types
	for objectType := range uint32(200) {
		types.Add(types.Number(1000+objectType), 1, 10)
	}
	types.Add(types.Number(1000), 2, 5)
	for label, want := range map[string]float64{"1000": 15, "1062": 10, "other": 10 * (200 - MaxTypes)} {
		if got := read(types.bytes.WithLabelValues(label)).GetCounter().GetValue(); got != want {
			t.Errorf("type %s has %v bytes, want %v", label, got, want)
		}
	}
}
