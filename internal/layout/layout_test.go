package layout_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/layout/layouttest"
)

func padded(b []byte) []byte { return slices.Grow(bytes.Clone(b), layout.Slack) }

func unhex(t testing.TB, text string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(strings.TrimPrefix(text, "-"), " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return padded(b)
}

type vector struct{ verdict, text, rest string }

func vectors(t testing.TB) (all []vector) {
	file, err := os.ReadFile("../../testdata/layouts.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 && words[0] != "#" {
			all = append(all, vector{words[0], string(unhex(t, words[1])), words[2]})
		}
	}
	return all
}

func TestVectors(t *testing.T) {
	for _, v := range vectors(t) {
		l, err := layout.Parse(v.text)
		got := vector{"bad", v.text, fmt.Sprint(err)}
		if err == nil {
			var fields []string
			for _, f := range l.Fields() {
				fields = append(fields, fmt.Sprintf("%s,%d,%d,%d,%d,%016x", f.Name, f.Kind, f.Offset, f.Size, f.N, math.Float64bits(f.Step)))
			}
			got.verdict, got.rest = "good", strings.Join(fields, " ")
		}
		if got != v {
			t.Errorf("%q is %s: %s\nwant %s: %s", v.text, got.verdict, got.rest, v.verdict, v.rest)
		}
	}
}

func TestDeltaOfTheProtocolsExample(t *testing.T) {
	l := layouttest.Must("x:f32/0.01 yaw:deg/256 hp:u8")
	baseline, state := unhex(t, "64000000 ff000000 09"), unhex(t, "6b000000 01000000 09")
	// 0, then +7 as 110 1001, +2 as 100 11, and 0 as 0; the lowest bit first.
	if got := l.AppendDelta(nil, state, baseline); !bytes.Equal(got, []byte{0b10010110, 0b00011001}) {
		t.Errorf("the delta is %08b", got)
	}
}

// The player builds each state on its own earlier ones, so any drift would add up.
func TestStatesArriveWithinTheirPrecision(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		l := layout.None
		if seed%10 != 0 {
			l = layouttest.Random(r)
		}
		size := l.Size() + r.IntN(2)*r.IntN(layout.MaxSize-l.Size()+1)>>r.IntN(8)
		var state []byte
		var atRelay, atPlayer [][]byte
		for step := range 60 {
			state = layouttest.Next(r, l, state, size)
			rounded, decoded := padded(state), make([]byte, size)
			if !l.Round(rounded) {
				t.Fatalf("seed %d: %x does not fit %q", seed, state, l)
			}
			if step == 0 {
				copy(decoded, rounded)
			} else {
				from := step - 1 - r.IntN(min(step, 5))
				delta := l.AppendDelta([]byte{0xff}, rounded, atRelay[from])[1:]
				var n int
				decoded, n = layouttest.ApplyDelta(l, atPlayer[from], append(delta, make([]byte, r.IntN(12))...))
				if n != len(delta) || delta[0]&1 != 0 || !bytes.Equal(decoded, rounded) {
					t.Fatalf("seed %d: %q: %d bytes of %x gave %x for %x", seed, l, n, delta, decoded, rounded)
				}
			}
			atRelay, atPlayer = append(atRelay, rounded), append(atPlayer, decoded)
			if err := layouttest.Compare(l, layouttest.Restore(l, decoded), state); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}

func TestEveryDifferenceAtTheEdgeOfABucket(t *testing.T) {
	l := layouttest.Must("a:f32/1 b:u32")
	var differences []int32
	for d := range int32(9000) {
		differences = append(differences, d, -d, 1<<(d%32), 1<<(d%32)-1, -1<<(d%32), -1<<(d%32)-1)
	}
	for _, d := range differences {
		word := []byte{byte(d), byte(d >> 8), byte(d >> 16), byte(d >> 24)}
		baseline, state := padded(make([]byte, 8)), padded(slices.Concat(word, word))
		if got, _ := layouttest.ApplyDelta(l, baseline, l.AppendDelta(nil, state, baseline)); !bytes.Equal(got, state) {
			t.Fatalf("a difference of %d arrived as %x", d, got)
		}
	}
}

func TestWrappingCostsNoMoreThanAStep(t *testing.T) {
	l := layouttest.Must("a:u8 b:i16 c:u32 d:deg/360")
	before, after := unhex(t, "ff ff7f ffffffff 67010000 ffffff"), unhex(t, "00 0080 00000000 00000000 000000")
	if size := len(l.AppendDelta(nil, after, before)); size != 4 { // 1 + 5 + 5 + 7 + 5 + 7 bits
		t.Errorf("five counters that wrap take %d bytes", size)
	}
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	for _, text := range []string{"a:f32/0.01", "a:deg/256", "a:rad/1000", "a:quat/10"} {
		l := layouttest.Must(text)
		for _, f := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 4e9, -4e9} {
			state := make([]byte, l.Size())
			layouttest.PutFloat(state, 0, f)
			if l.Round(state) {
				t.Errorf("%v fits %s", f, text)
			}
		}
		if l.Holds(l.Size()-1) || !l.Holds(layout.MaxSize) || l.Holds(layout.MaxSize+1) {
			t.Errorf("%s holds the wrong sizes", text)
		}
	}
	if layouttest.Must("a:quat/10").Round(make([]byte, 16)) {
		t.Error("four zeros are taken for a rotation")
	}
}

func TestShow(t *testing.T) {
	state := unhex(t, "ff ff feff feff ffffffff ffffffff 0000c03f 0a0b 0000803f 00000000 00000000 000000bf")
	var got []string
	for _, f := range layouttest.Must("a:u8 b:i8 c:u16 d:i16 e:u32 f:i32 g:deg/8 h:bytes/2 i:quat/9").Fields() {
		got = append(got, f.Show(state))
	}
	if want := "255,-1,65534,-2,4294967295,-1,1.5,0a0b,1 0 0 -0.5"; strings.Join(got, ",") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func FuzzLayout(f *testing.F) {
	for _, v := range vectors(f) {
		f.Add(v.text, bytes.Repeat([]byte{0x3f, 0, 0x80}, 30))
	}
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		l, err := layout.Parse(text)
		if err != nil || !l.Holds(len(data)) {
			return
		}
		if again := layouttest.Must(l.String()); !slices.Equal(again.Fields(), l.Fields()) {
			t.Errorf("%q is another layout than %q", l, text)
		}
		state := padded(data)
		if l.Round(state) {
			if err := layouttest.Compare(l, layouttest.Restore(l, state), data); err != nil {
				t.Error(err)
			}
		}
		state, _ = layouttest.ApplyDelta(l, data, data)
		layouttest.Restore(l, state)
	})
}

func BenchmarkDelta(b *testing.B) {
	l := layouttest.Must("x:f32/0.01 y:f32/0.01 z:f32/0.01 u:f32/0.1 v:f32/0.1 w:f32/0.1 yaw:deg/256 pitch:deg/256 a:u8 b:u8 c:u8 d:u8")
	r := rand.New(rand.NewPCG(1, 0))
	var states, deltas [1024][]byte
	var state []byte
	for i := range states {
		state = layouttest.Next(r, l, state, l.Size())
		states[i] = slices.Grow(bytes.Clone(state), len(layout.StateWindow{}))
		l.Round(states[i])
		deltas[i] = l.AppendDelta(make([]byte, 0, len(layout.DeltaWindow{})), states[i], states[max(i-1, 0)])
	}
	out := make([]byte, l.Size(), 256)
	b.Run("code", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			l.AppendDelta(out[:0], states[i%1023+1], states[i%1023])
		}
	})
	b.Run("decode", func(b *testing.B) {
		var rounded, restored layout.StateWindow
		for i := 0; b.Loop(); i++ {
			baseline, delta := states[i%1023], deltas[i%1023+1]
			l.ApplyDelta(&rounded, (*layout.StateWindow)(baseline[:cap(baseline)]), l.Size(), (*layout.DeltaWindow)(delta[:cap(delta)]))
			l.Restore(&restored, &rounded, l.Size())
		}
	})
}
