package samplewire

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestStateSurvivesAndAnyChangedByteIsCaught(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := State{
			Tick: rapid.Uint32().Draw(t, "tick"), X: rapid.Float32Range(0, 1e6).Draw(t, "x"),
			Owner: rapid.Uint32Max(jumpedBit-1).Draw(t, "owner"), Jumped: rapid.Bool().Draw(t, "jumped"),
		}
		b := AppendState(nil, 5, want, rapid.IntRange(StateSize, 200).Draw(t, "size"))
		if got, ok := ParseState(b, 5); !ok || got != want || StateTick(b) != want.Tick {
			t.Fatalf("got %+v, %t", got, ok)
		}
		b[rapid.IntRange(0, len(b)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if _, ok := ParseState(b, 5); ok {
			t.Fatal("a damaged state passed")
		}
	})
}

func FuzzPayloads(f *testing.F) {
	f.Add(Truth{Objects: []Object{{ID: 1, Known: true}}, Runs: []Run{{1, 2, 3}}}.Bytes())
	f.Add(AppendState(nil, 1, State{Tick: 1}, 24))
	f.Add(AppendNumbered(nil, 9, 12))
	f.Fuzz(func(t *testing.T, b []byte) {
		if truth, ok := ParseTruth(b); ok && len(truth.Bytes()) != len(b) {
			t.Error("the truth changed its size")
		}
		if number, ok := ParseNumbered(b); ok && !bytes.Equal(AppendNumbered(nil, number, len(b)), b) {
			t.Error("a numbered payload changed")
		}
		ParseState(b, 1)
		StateTick(b)
		Parse[Welcome](b)
	})
}
