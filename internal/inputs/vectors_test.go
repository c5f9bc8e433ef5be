package inputs

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
)

type parts struct {
	pacer  Pacer
	buffer Buffer
	sender Sender
}

// play acts on a line of the vectors, and returns the line that its results make.
func (p *parts) play(words []string) []any {
	n := func(i int) uint32 {
		value, _ := strconv.Atoi(words[i]) // what is no number spoils the result
		return uint32(value)
	}
	bit := map[bool]int{true: 1}
	switch words[0] {
	case "new":
		*p = parts{pacer: NewPacer(), sender: Sender{Stream: 1}}
		return []any{words[1]}
	case "pace":
		if words[1] != "-" {
			p.pacer.Observe(n(1))
		}
		ticks, _ := strconv.ParseFloat(words[2], 64)
		return []any{words[1], ticks, p.pacer.Due(ticks)}
	case "tick":
		for range n(1) {
			p.buffer.Add(p.buffer.received+1, wire.Command{})
		}
		count, missing := p.buffer.StartTick()
		for range count {
			p.buffer.Take()
		}
		return []any{n(1), count, bit[missing]}
	case "make":
		for range n(1) {
			number := p.sender.made + 1
			p.sender.Add(wire.Command{Tick: wire.Tick(number), Payload: bytes.Repeat([]byte{byte(number)}, int(n(2)))})
		}
		return []any{n(1), n(2), p.sender.Room()}
	case "confirm":
		return []any{n(1), n(2), bit[p.sender.Confirm(n(1), n(2)) == nil]}
	case "replay":
		var firsts []byte
		for payload := range p.sender.Unapplied() {
			firsts = append(firsts, payload[0])
		}
		return []any{firsts[0], len(firsts)}
	}
	var packets []any
	for packet := range p.sender.Packets() {
		header, _, _ := wire.ParseCommandsHeader(packet)
		packets = append(packets, fmt.Sprintf("%d:%d", header.First, len(packet)))
	}
	return packets
}

func TestVectors(t *testing.T) {
	file, err := os.ReadFile("../../testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	var p parts
	for i, line := range strings.Split(string(file), "\n") {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			if got := strings.TrimSpace(words[0] + " " + fmt.Sprintln(p.play(words)...)); got != strings.TrimSpace(line) {
				t.Fatalf("line %d: got %q, want %q", i+1, got, line)
			}
		}
	}
}

func TestBufferRefusesWhatIsOutOfTurn(t *testing.T) {
	var b Buffer
	for number := range uint32(wire.CommandWindow + 2) {
		want := number >= 1 && number <= wire.CommandWindow
		if b.Add(number+2, wire.Command{}) || b.Add(number, wire.Command{}) != want {
			t.Errorf("command %d, or one after a gap, was judged wrongly", number)
		}
	}
}

// A path delays each datagram by 75 to 105 ms, and loses one in twenty.
type path[T any] map[int][]T

func (p path[T]) send(random *rand.Rand, ms int, datagram T) {
	if at := ms + 75 + random.IntN(31); random.IntN(20) > 0 {
		p[at] = append(p[at], datagram)
	}
}

// The relay tells players a tick interval that may be 3% off.
func TestFewCommandsAreMissedAtAnyTickRate(t *testing.T) {
	const ticks, frameMS = 6000, 7
	for _, tickMS := range []int{8, 16, 33, 100} {
		for _, skew := range []float64{0.97, 1, 1.03} {
			random := rand.New(rand.NewPCG(1, uint64(tickMS)))
			up, down := path[uint32]{}, path[uint32]{} // the last command made; the depth
			pacer, buffer := NewPacer(), Buffer{}
			made, missed, depths := uint32(0), 0, 0
			for ms := range ticks * tickMS {
				for _, depth := range down[ms] {
					pacer.Observe(depth)
				}
				if ms%frameMS == 0 {
					if due := pacer.Due(frameMS / (skew * float64(tickMS))); due > 0 {
						made += uint32(due)
						up.send(random, ms, made)
					}
				}
				for _, last := range up[ms] {
					for buffer.received < last && buffer.Add(buffer.received+1, wire.Command{}) {
					}
				}
				if ms%tickMS != 0 || buffer.received == 0 {
					continue
				}
				count, missing := buffer.StartTick()
				for range count {
					buffer.Take()
				}
				if missing {
					missed++
				}
				depths += int(buffer.Depth())
				down.send(random, ms, buffer.Depth())
			}
			depth := float64(depths) / ticks
			t.Logf("%d ms a tick, told as %.2f of that: %d missed, at a mean depth of %.1f", tickMS, skew, missed, depth)
			if missed >= ticks/100 || depth > 4.5 {
				t.Error("that is too many, or too deep")
			}
		}
	}
}

func TestSteadyPlayMakesNoGarbage(t *testing.T) {
	var s Sender
	var b Buffer
	payload := make([]byte, 16)
	play := func() {
		for range wire.CommandWindow {
			s.Add(wire.Command{Payload: payload})
			for packet := range s.Packets() {
				var c wire.Command
				header, rest, _ := wire.ParseCommandsHeader(packet)
				if _, err := wire.ParseCommand(rest, &c); err != nil || !b.Add(header.First, c) {
					t.Fatal("a command was refused")
				}
			}
			b.StartTick()
			b.Take()
			if s.Confirm(b.Taken(), b.Taken()) != nil {
				t.Fatal("a confirmation was refused")
			}
		}
	}
	if allocations := testing.AllocsPerRun(3, play); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
