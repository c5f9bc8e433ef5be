package rules

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

var update = flag.Bool("update", false, "write testdata/moves.txt")

// The page's own Move is held to the same file by web/rules.test.mjs.
func TestMovesAreThoseOfTheVectors(t *testing.T) {
	const file = "testdata/moves.txt"
	text := []byte("# The movement rule: field, runner, command, the runner after it, and whether it fires. Bytes are in hex.\n")
	random, field := rand.New(rand.NewPCG(1, 2)), Field{Radius: 77.5}
	for i := range 200 {
		runner := Runner{Health: uint8(random.IntN(101)), Reload: uint8(random.IntN(3)), Aboard: i%3 == 0}
		distance := field.Edge(runner) - random.Float64()/4 // within a step of the edge
		if i%2 == 0 {
			distance *= random.Float64()
		}
		runner.At = Polar(float32(random.IntN(3600))/10, distance)
		command := Command{float32(random.IntN(7200)-3600) / 10, float32(random.IntN(3600)) / 10, random.Uint32N(1000), uint8(random.IntN(8))}
		before := runner.Append(nil)
		fires := field.Move(&runner, command)
		text = fmt.Appendf(text, "%x %x %x %x %t\n", field.Append(nil), before, command.Append(nil), runner.Append(nil), fires)
	}
	if *update {
		if err := os.WriteFile(file, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); err != nil || string(want) != string(text) {
		t.Errorf("the rule is not that of %s (%v); change web/src/rules.ts with it, and run this test with -update", file, err)
	}
}

func TestTidy(t *testing.T) {
	for sent, want := range map[string]string{
		"  Ada\t":               "Ada",
		"a\nb\x00\x1b\xffc":     "a bc",
		"\u202eadA":             "adA",
		"<b>&amp;":              "<b>&amp;",
		"👩\u200d🚀":              "👩\u200d🚀",
		"\u200d \u200b":         "",
		strings.Repeat("é", 99): strings.Repeat("é", MaxName),
	} {
		if got := Tidy([]byte(sent), MaxName); got != want {
			t.Errorf("%q became %q, want %q", sent, got, want)
		}
	}
}

func FuzzTidy(f *testing.F) {
	f.Add([]byte(" a\n\xff👩\u200d🚀"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		got := Tidy(sent, MaxName)
		if !utf8.ValidString(got) || utf8.RuneCountInString(got) > MaxName || strings.ContainsAny(got, "\r\n\x1b") || Tidy([]byte(got), MaxName) != got {
			t.Errorf("%q became %q", sent, got)
		}
	})
}
