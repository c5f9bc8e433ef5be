package timeline

import (
	"encoding/binary"
	"encoding/hex"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

const vectorsFile = "../../testdata/timeline.txt"

var update = flag.Bool("update", false, "rewrite the results in "+vectorsFile)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A script is what the lines of the vectors act on.
type script struct {
	clock Clock
	track Track
	pace  Pace
	limit int
	words []string
}

func (s *script) word() (word string) {
	word, s.words = s.words[0], s.words[1:]
	return word
}

func (s *script) number() float64     { return must(strconv.ParseFloat(s.word(), 64)) }
func (s *script) whole() uint32       { return uint32(s.number()) }
func (s *script) tick() wire.Tick     { return wire.Tick(s.whole()) }
func (s *script) span() time.Duration { return time.Duration(s.number()) * time.Microsecond }
func (s *script) now() time.Time      { return time.Unix(1e9, 0).Add(s.span()) }
func (s *script) at() wire.Time       { return wire.Time{Tick: s.tick(), Fraction: s.number()} }
func (s *script) state() []byte       { return must(hex.DecodeString(s.word())) }

func spell(t wire.Time) string { return fmt.Sprintf("%d %.5f", t.Tick, t.Fraction) }

func bit(on bool) string { return map[bool]string{false: "0", true: "1"}[on] }

func spellSample(s Sample) string {
	return fmt.Sprintf("%x %x %.5f %s %s", s.From, s.To, s.Fraction, spell(s.At), bit(s.Starved))
}

func (s *script) onClock(verb string) (result string) {
	switch c := &s.clock; verb {
	case "clock":
		*c = Clock{Pings: s.word() == "1"}
	case "restart":
		c.Restart()
	case "interval":
		now := s.now()
		c.SetInterval(s.span(), now)
	case "sendrate":
		c.SetSendrate(s.number())
	case "rtt":
		c.SetRTT(s.span())
	case "hear":
		now := s.now()
		c.Hear(s.tick(), now)
	case "ping":
		now := s.now()
		return bit(c.PingDue(s.word() == "1", now))
	case "pong":
		now, elapsed := s.now(), s.span()
		c.Pong(&wire.Pong{Tick: s.tick(), HeldUS: s.whole(), AgeUS: s.whole(), TickUS: s.whole(), UpstreamUS: s.whole()}, elapsed, now)
	case "read":
		r := c.Read(s.now())
		return fmt.Sprintf("%s %s %s %.5f %.5f", spell(r.Now), spell(r.Arrival), spell(r.Render), 1000*r.RTT.Seconds(), 1000*r.Jitter.Seconds())
	default:
		return s.onTrack(verb)
	}
	return ""
}

func (s *script) onTrack(verb string) (result string) {
	switch t := &s.track; verb {
	case "track":
		*t, s.limit, s.pace = Track{}, int(s.whole()), NewPace(s.span().Seconds(), s.number())
		return fmt.Sprint(s.pace.Least, s.pace.Most)
	case "add":
		t.Add(s.tick(), s.state(), s.pace, s.limit)
	case "teleport":
		t.Teleport(s.tick())
	case "rest":
		t.Rest(s.tick())
	case "sample":
		return spellSample(t.Sample(s.at(), s.number()))
	case "play":
		return spellSample(t.Play(s.at(), s.pace, s.number()))
	case "blend":
		l, state := must(layout.Parse(strings.ReplaceAll(s.word(), ",", " "))), s.state()
		l.Blend(state, s.state(), s.number())
		for value := range slices.Chunk(state, 4) {
			result += fmt.Sprintf(" %.5f", math.Float32frombits(binary.LittleEndian.Uint32(value)))
		}
	default:
		return "unknown"
	}
	return strings.TrimSpace(result)
}

func matches(got, want string) bool {
	return got == want || strings.Contains(got, ".") && math.Abs(must(strconv.ParseFloat(got, 64))-must(strconv.ParseFloat(want, 64))) <= 0.001
}

func TestVectors(t *testing.T) {
	var s script
	lines := strings.Split(string(must(os.ReadFile(vectorsFile))), "\n")
	for i, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		call, want, _ := strings.Cut(line, " =")
		s.words = strings.Fields(call)
		got := s.onClock(s.word())
		if got != "" {
			lines[i] = call + " = " + got
		}
		if !*update && !slices.EqualFunc(strings.Fields(got), strings.Fields(want), matches) {
			t.Errorf("line %d: %s: got %s", i+1, line, got)
		}
	}
	if *update {
		if err := os.WriteFile(vectorsFile, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
