package layout

import (
	"math"
	"testing"
)

func TestBlend(t *testing.T) {
	sin, cos := math.Sincos(math.Pi / 8)
	for _, c := range []struct {
		text           string
		from, to, want []float64
		fraction       float64
	}{
		{"x:f32 y:f32/0.01", []float64{0, 8}, []float64{4, 0}, []float64{1, 6}, 0.25},
		{"x:f32", []float64{4}, []float64{2}, []float64{5}, -0.5},
		{"yaw:deg/256", []float64{350}, []float64{30}, []float64{10}, 0.5},
		{"yaw:deg/256", []float64{10}, []float64{-30}, []float64{350}, 0.5},
		{"yaw:rad/256", []float64{2*math.Pi - 0.1}, []float64{0.3}, []float64{0.1}, 0.5},
		{"q:quat/10", []float64{0, 0, 0, 1}, []float64{-math.Sqrt2 / 2, 0, 0, -math.Sqrt2 / 2}, []float64{sin, 0, 0, cos}, 0.5},
		{"hp:u32 b:bytes/4", []float64{1, 2, 3}, []float64{5, 6, 7}, []float64{1, 2, 3}, 0.9},
		{"x:f32 y:f32", []float64{1, 1}, []float64{math.NaN(), math.Inf(1)}, []float64{1, 1}, 0.5},
		{"x:f32 y:f32", []float64{1, 1}, []float64{2}, []float64{1, 1}, 0.5},
	} {
		l, err := Parse(c.text)
		if err != nil {
			t.Fatal(err)
		}
		pack := func(values []float64) []byte {
			b := make([]byte, 4*len(values))
			for i, v := range values {
				putFloat(b, 4*i, v)
			}
			return b
		}
		state := pack(c.from)
		l.Blend(state, pack(c.to), c.fraction)
		for i, want := range c.want {
			if got := floatAt(state, 4*i); !(math.Abs(got-want) < 1e-5) {
				t.Errorf("%s from %v to %v: value %d is %v, want %v", c.text, c.from, c.to, i, got, want)
			}
		}
	}
}
