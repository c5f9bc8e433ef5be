// Package layouttest makes random layouts and states, and judges what arrives by the promises of the docs.
package layouttest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/throng-relay/throng/internal/layout"
)

var le = binary.LittleEndian

// Must parses a layout that is known to be good.
func Must(text string) *layout.Layout {
	l, err := layout.Parse(text)
	if err != nil {
		panic(err)
	}
	return l
}

// Random returns a layout of up to 12 fields of any kind.
func Random(r *rand.Rand) *layout.Layout {
	var words []string
	for i := range 1 + r.IntN(12) {
		parts := 2 + r.IntN(1<<(1+r.IntN(23)))
		kinds := []string{
			"u8", "i8", "u16", "i16", "u32", "i32", "f32", "f32/0.01", fmt.Sprintf("f32/%.4f", 0.0001+r.ExpFloat64()),
			fmt.Sprint("deg/", parts), fmt.Sprint("rad/", parts), fmt.Sprint("quat/", 4+r.IntN(21)), fmt.Sprint("bytes/", 1+r.IntN(11)),
		}
		words = append(words, fmt.Sprintf("f%d:%s", i, kinds[r.IntN(len(kinds))]))
	}
	return Must(strings.Join(words, " "))
}

// Float reads a float of a state.
func Float(state []byte, offset int) float64 {
	return float64(math.Float32frombits(le.Uint32(state[offset:])))
}

// PutFloat writes a float of a state.
func PutFloat(state []byte, offset int, f float64) {
	le.PutUint32(state[offset:], math.Float32bits(float32(f)))
}

// Next returns a state of the given size, at least the layout's, that has moved on from the one before. It always
// fits the layout.
func Next(r *rand.Rand, l *layout.Layout, before []byte, size int) []byte {
	state := make([]byte, size, size+layout.Slack)
	copy(state, before)
	for _, f := range l.Fields() {
		switch {
		case f.Kind == layout.Quat:
			turn(r, state[f.Offset:])
		case f.Step != 0:
			at := Float(state, f.Offset) + float64(r.IntN(2))*r.NormFloat64()*f.Step*math.Exp2(float64(r.IntN(12)))
			if r.IntN(30) == 0 || !(math.Abs(at) < 2e9*f.Step) {
				at = (2*r.Float64() - 1) * 2e9 * f.Step / math.Exp2(float64(r.IntN(30)))
			}
			PutFloat(state, f.Offset, at)
		default:
			stir(r, state[f.Offset:][:f.Size])
		}
	}
	stir(r, state[l.Size():])
	return state
}

func stir(r *rand.Rand, b []byte) {
	for range r.IntN(3) * min(len(b), 1) {
		b[r.IntN(len(b))] += byte(r.Uint32() >> r.IntN(32))
	}
}

func turn(r *rand.Rand, b []byte) {
	var q [4]float64
	var length float64
	by := math.Exp2(-float64(r.IntN(8)))
	for i := range q {
		if q[i] = Float(b, 4*i); !(math.Abs(q[i]) <= 1) {
			q[i] = 0
		}
		q[i] += by * r.NormFloat64()
		length = math.Hypot(length, q[i])
	}
	for i := range q {
		PutFloat(b, 4*i, q[i]/length)
	}
}

// Spoil returns a copy of a state that may not fit its layout: it is cut short, or holds a wild float.
func Spoil(r *rand.Rand, l *layout.Layout, state []byte) []byte {
	state = bytes.Clone(state)
	if fields := l.Fields(); len(fields) > 0 {
		if f := fields[r.IntN(len(fields))]; f.Step != 0 {
			PutFloat(state, f.Offset, []float64{math.NaN(), math.Inf(1), math.Inf(-1), 3e38, -3e20}[r.IntN(5)])
			return state
		}
	}
	return state[:r.IntN(len(state)+1)]
}

// Compare returns an error unless got is the state that was sent, to the layout's precision.
func Compare(l *layout.Layout, got, sent []byte) error {
	if bytes.Equal(got, sent) {
		return nil
	}
	if len(got) != len(sent) || len(got) < l.Size() || !bytes.Equal(got[l.Size():], sent[l.Size():]) {
		return fmt.Errorf("got %x for %x", got, sent)
	}
	for _, f := range l.Fields() {
		if !near(f, got[f.Offset:][:f.Size], sent[f.Offset:][:f.Size]) {
			return fmt.Errorf("field %s of %q is %s, for %s", f.Name, l, f.Show(got), f.Show(sent))
		}
	}
	return nil
}

func near(f layout.Field, got, sent []byte) bool {
	switch {
	case f.Step == 0:
		return bytes.Equal(got, sent)
	case f.Kind == layout.Quat:
		return degreesBetween(got, sent) <= 300/float64(int(1)<<f.N-2)+2e-5
	}
	off, rounding := Float(got, 0)-Float(sent, 0), math.Abs(Float(got, 0))*0x1p-24+math.Abs(Float(sent, 0))*0x1p-50
	if f.Kind != layout.Stepped {
		off = math.Remainder(off, f.Step*float64(f.N))
	}
	return math.Abs(off) <= f.Step/2+rounding
}

func degreesBetween(a, b []byte) float64 {
	var lengthA, lengthB, difference, sum float64
	for at := 0; at < 16; at += 4 {
		lengthA, lengthB = math.Hypot(lengthA, Float(a, at)), math.Hypot(lengthB, Float(b, at))
	}
	for at := 0; at < 16; at += 4 {
		difference = math.Hypot(difference, Float(a, at)/lengthA-Float(b, at)/lengthB)
		sum = math.Hypot(sum, Float(a, at)/lengthA+Float(b, at)/lengthB)
	}
	return 4 * math.Asin(min(difference, sum)/2) * 180 / math.Pi
}
