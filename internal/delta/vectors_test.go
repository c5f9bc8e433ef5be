package delta

import (
	"encoding/hex"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A player is what the lines of testdata/deltas.txt act on.
type player struct {
	decoder  Decoder
	receipts Receipts
}

// take returns what follows the bytes on a packet's line.
func (p *player) take(packet []byte) string {
	h, entries, err := wire.ParseDeltasHeader(packet)
	if err != nil {
		return "malformed"
	}
	var decoded Packet
	if err := p.decoder.Decode(&decoded, h, entries); err != nil {
		return "malformed"
	}
	outcome := "incomplete"
	if decoded.Complete {
		outcome = "complete"
		p.receipts.Add(h, time.Time{})
	}
	for _, e := range decoded.Entries {
		outcome += spell(e.Slot, decoded.State(e))
	}
	return outcome
}

func spell(slot wire.Slot, state []byte) string { return fmt.Sprintf(" %d=%x", slot, state) }

func vectorLines(t testing.TB) (lines [][3]string) {
	file, err := os.ReadFile("../../testdata/deltas.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		var words [3]string
		copy(words[:], strings.SplitN(strings.TrimSpace(line), " ", 3))
		lines = append(lines, words)
	}
	return lines
}

func TestVectors(t *testing.T) {
	var p player
	for i, words := range vectorLines(t) {
		got := words[2]
		switch words[0] {
		case "start":
			p = player{}
		case "define":
			id, _ := strconv.Atoi(words[1])
			if err := p.decoder.Define(uint32(id), words[2]); err != nil {
				t.Fatal(err)
			}
		case "deltas":
			packet, _ := hex.DecodeString(words[1])
			got = p.take(packet)
		case "confirm":
			r := p.receipts.Take()
			got, words[2] = fmt.Sprint(r.Sequence, r.Missing), words[1]+" "+words[2]
		}
		if got != words[2] {
			t.Errorf("line %d: got %s\nwant %s", i+1, got, words[2])
		}
	}
}

func TestConfirmationsWaitForAnInputButNotForLong(t *testing.T) {
	var r Receipts
	start := time.Unix(1, 0)
	r.Add(wire.DeltasHeader{Tick: 100}, start)
	r.Add(wire.DeltasHeader{Tick: 100 + maxTicks - 1, Sequence: 1}, start)
	if !r.Waiting() || r.Overdue(start.Add(maxWait-1)) || !r.Overdue(start.Add(maxWait)) {
		t.Error("a confirmation does not wait for its time")
	}
	r.Add(wire.DeltasHeader{Tick: 100 + maxTicks, Sequence: 2}, start)
	if !r.Overdue(start) {
		t.Error("a fast cell's ticks do not make a confirmation due")
	}
	r.Take()
	if r.Waiting() || r.Overdue(start.Add(time.Hour)) {
		t.Error("a confirmation is due with no news")
	}
}

func TestBaselinesAreLetGo(t *testing.T) {
	var p player
	for i := range 1000 {
		packet := wire.AppendDeltasHeader(nil, wire.DeltasHeader{Tick: wire.Tick(i), Sequence: uint32(i), Keep: 3})
		p.take(wire.AppendFull(append(packet, 0), 0, make([]byte, 100)))
	}
	if ticks, bytes := p.held(t); ticks != 4 || bytes != 4*(100+entrySize) {
		t.Errorf("%d ticks are kept, in %d bytes", ticks, bytes)
	}
}

// held checks that the frames are all in the window, and are what has been counted.
func (p *player) held(t *testing.T) (ticks, bytes int) {
	b := &p.decoder.baselines
	for _, f := range b.frames {
		if f != nil {
			ticks, bytes = ticks+1, bytes+len(f.rounded)+entrySize*len(f.entries)
			if b.find(f.tick) != f {
				t.Errorf("tick %d is kept, outside the window", f.tick)
			}
		}
	}
	if bytes != b.bytes {
		t.Errorf("%d bytes are kept, and %d counted", bytes, b.bytes)
	}
	return ticks, bytes
}

func FuzzDecoder(f *testing.F) {
	var text string
	var packets [3][]byte
	for _, words := range vectorLines(f) {
		switch words[0] {
		case "define":
			text = words[2]
		case "deltas":
			copy(packets[:], packets[1:])
			packets[2], _ = hex.DecodeString(words[1])
			f.Add(text, packets[0], packets[1], packets[2])
		}
	}
	f.Fuzz(func(t *testing.T, text string, a, b, c []byte) {
		p, slow := player{}, player{decoder: Decoder{noRuns: true}}
		_, _ = p.decoder.Define(1, text), slow.decoder.Define(1, text) // without it, states of layout 1 are skipped
		for _, packet := range [][]byte{a, b, c, b} {
			if got, want := p.take(packet), slow.take(packet); got != want {
				t.Errorf("with runs: %s\nwithout: %s", got, want)
			}
		}
		p.held(t)
	})
}
