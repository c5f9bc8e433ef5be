package client

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/polled"
	"github.com/throng-relay/throng/internal/wire"
)

func (r *relay) sendDeltas(h wire.DeltasHeader, entries ...[]byte) {
	h.Keep = wire.MaxAge
	_ = r.live.peer.Send(0, enet.Reliable, append(wire.AppendDeltasHeader(nil, h), slices.Concat(entries...)...))
}

// full and change are entries for the next slot.
func full(state string) []byte { return wire.AppendFull([]byte{0}, 0, []byte(state)) }

func change(age uint8, from, to string) []byte {
	padded := func(s string) []byte { return slices.Grow([]byte(s), layout.Slack) }
	return layout.None.AppendDelta([]byte{0, wire.AgeMark(age)}, padded(to), padded(from))
}

func enter(slot wire.Slot) []wire.Record {
	return []wire.Record{{Kind: wire.RecordSpawn, Slot: slot, Object: ObjectID(slot + 1)}, {Kind: wire.RecordEnter, Slot: slot}}
}

func TestBaselinesDoNotDependOnRecords(t *testing.T) {
	for _, onePoll := range []bool{false, true} {
		play(t, 1, Options{}, func(s *scene) {
			s.join()
			s.onePoll = onePoll
			r := s.near
			r.send(1, enter(1)...)
			r.sendDeltas(wire.DeltasHeader{Tick: 2}, full("early"), full("one"))
			r.send(1, enter(0)...)
			r.sendDeltas(wire.DeltasHeader{Tick: 4, Sequence: 2}, change(2, "early", "later"), change(2, "one", "two"))
			r.sendDeltas(wire.DeltasHeader{Tick: 3, Sequence: 1}, change(1, "early", "stale"))
			r.sendDeltas(wire.DeltasHeader{Tick: 5, Sequence: 3, Epoch: 1}, full("of another epoch"))
			r.sendDeltas(wire.DeltasHeader{Tick: 6, Sequence: 4}, change(3, "stale", "fresh"))
			s.expect(time.Second, "spawn 2#0", "enter 2@1 ", "state 2@2 one", "spawn 1#1", "enter 1@1 ", "state 1@4 later", "state 2@4 two", "state 1@6 fresh")

			r.send(7, append([]wire.Record{{Kind: wire.RecordReset, Epoch: 1}}, enter(0)...)...)
			r.sendDeltas(wire.DeltasHeader{Tick: 8, Sequence: 5, Epoch: 1}, change(2, "fresh", "wrong"))
			s.expect(time.Second, "reset", "spawn 1#0", "enter 1@7 ")
		})
	}
}

func TestLongBacklogIsYieldedButNotAllKept(t *testing.T) {
	play(t, 1, Options{}, func(s *scene) {
		s.join()
		r := s.near
		r.send(1, enter(0)...)
		s.expect(time.Second, "spawn 1#0", "enter 1@1 ")
		r.requests = nil

		const last = polled.BatchSize + 3
		var want []string
		for tick := Tick(2); tick <= last; tick++ {
			r.sendDeltas(wire.DeltasHeader{Tick: tick, Sequence: uint32(tick)}, full("a"))
			r.service()
			want = append(want, fmt.Sprintf("state 1@%d a", tick))
		}
		time.Sleep(10 * time.Millisecond)
		s.expect(time.Second, want...)
		s.check(&r.requests, "received 35 fffffffe") // the two ticks of the last read

		r.sendDeltas(wire.DeltasHeader{Tick: last + 1, Sequence: last + 1}, change(1, "a", "b"))
		s.expect(time.Second, "state 1@36 b")
	})
}

func TestConfirmationsRideOnInputs(t *testing.T) {
	play(t, 1, Options{}, func(s *scene) {
		s.join()
		r := s.near
		r.requests = nil
		r.sendDeltas(wire.DeltasHeader{Tick: 1}, full("a"))
		r.sendDeltas(wire.DeltasHeader{Tick: 2, Sequence: 2}, full("b"))
		s.run(100 * time.Millisecond)
		s.check(&r.requests)

		before := s.Stats().DatagramsSent
		s.ok(s.InputUnreliable("Move", []byte("left")))
		s.Flush()
		if sent := s.Stats().DatagramsSent - before; sent != 1 {
			t.Errorf("an input and a confirmation took %d datagrams", sent)
		}
		s.run(50 * time.Millisecond)
		s.check(&r.requests, "Move left", "received 2 fffffffd")

		r.sendDeltas(wire.DeltasHeader{Tick: 3, Sequence: 3}, full("c"))
		s.run(2 * time.Second)
		s.check(&r.requests, "received 3 fffffffa")
	})
}
