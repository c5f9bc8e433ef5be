package celllink

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/throng-relay/throng/internal/wire"
)

func numberedInput(player, n, size int) []byte {
	return wire.AppendInput(nil, wire.PlayerID(player), 0, true, wire.Tick(n), make([]byte, size))
}

func parseEvents(t interface{ Fatalf(string, ...any) }, stream []byte) (events []wire.Event) {
	for len(stream) > 0 {
		body, rest, err := wire.NextMessage(stream)
		var e wire.Event
		if err != nil || body == nil || wire.ParseEvent(body, &e) != nil {
			t.Fatalf("a batch ends in %d bytes that are no event", len(stream))
		}
		events, stream = append(events, e), rest
	}
	return events
}

func TestUplinkKeepsEachPlayersOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u := NewUplink(1 << 30)
		var queues [5]Queue
		var offered, collected [5]int
		collect := func() bool {
			batch, _ := u.collect(nil, true)
			for _, e := range parseEvents(t, batch) {
				if int(e.Tick) != collected[e.Player] {
					t.Fatalf("input %d of player %d came in place %d", e.Tick, e.Player, collected[e.Player])
				}
				collected[e.Player]++
			}
			return len(batch) > 0
		}
		for range rapid.IntRange(1, 100).Draw(t, "steps") {
			player := rapid.IntRange(0, 4).Draw(t, "player")
			if player == 0 {
				collect()
				continue
			}
			input := numberedInput(player, offered[player], rapid.SampledFrom([]int{0, 100, 9000, 40_000}).Draw(t, "size"))
			if u.Offer(&queues[player], input, 100_000, rapid.Bool().Draw(t, "urgent")) {
				offered[player]++
			}
		}
		for collect() {
		}
		if offered != collected || u.total != 0 {
			t.Fatalf("offered %v, collected %v, and %d bytes remain", offered, collected, u.total)
		}
	})
}

func TestUplinkTakesTurnsAndUrgentGoesFirst(t *testing.T) {
	u := NewUplink(1 << 30)
	var hog, modest, urgent Queue
	for n := range 1000 {
		u.Put(&hog, numberedInput(1, n, 1000))
	}
	u.Put(&modest, numberedInput(2, 0, 0))
	u.Put(&urgent, numberedInput(3, 0, 0))
	u.Offer(&urgent, numberedInput(3, 1, 0), 1000, true)
	batch, _ := u.collect(nil, true)
	events := parseEvents(t, batch)
	if events[0].Player != 3 || events[1].Player != 3 {
		t.Errorf("players %d and %d went first", events[0].Player, events[1].Player)
	}
	if !bytes.Contains(batch[:2*turnSize], numberedInput(2, 0, 0)) || len(batch) > batchSize+2*turnSize {
		t.Errorf("one player took more than its turn, in a batch of %d bytes", len(batch))
	}
}

func TestUplinkBounds(t *testing.T) {
	u := NewUplink(10_000)
	var first, second, third Queue
	if !u.Offer(&first, numberedInput(1, 0, 3000), 100, false) {
		t.Error("an empty queue refused one large message")
	}
	if u.Offer(&first, numberedInput(1, 1, 0), 100, false) {
		t.Error("a queue went past its bound")
	}
	if !u.Offer(&second, numberedInput(2, 0, 3000), 100, false) || u.Offer(&third, numberedInput(3, 0, 0), 100, false) {
		t.Error("inputs do not stop at half of the limit")
	}
	if u.Put(&third, numberedInput(3, 0, 5000)); u.hasOverflowed() {
		t.Error("the other half was not there for what cannot be refused")
	}
	if u.Put(&third, numberedInput(3, 1, 0)); !u.hasOverflowed() {
		t.Error("the limit was passed without an overflow")
	}
}

func TestUplinkClosesAfterWhatIsQueued(t *testing.T) {
	u := NewUplink(1 << 30)
	var q Queue
	for n := range 200 {
		u.Put(&q, numberedInput(1, n, 1000))
	}
	u.close(wire.ReasonDraining, "")
	var stream bytes.Buffer
	if err := u.write(&stream, nil); err != nil {
		t.Fatal(err)
	}
	if events := parseEvents(t, stream.Bytes()); len(events) != 201 || events[200].Reason != wire.ReasonDraining {
		t.Errorf("%d events, the last %+v", len(events), events[len(events)-1].Kind)
	}
}

func TestUplinkPushesBackOnlyOnThoseWhoFillIt(t *testing.T) {
	u := NewUplink(10_000)
	var hog, modest Queue
	if taken, pushBack := u.Forward(&hog, numberedInput(1, 0, 20_000), 30_000, false); !taken || !pushBack {
		t.Errorf("a large input: taken %v, pushed back %v", taken, pushBack)
	}
	if taken, pushBack := u.Forward(&modest, numberedInput(2, 0, 10), 30_000, false); !taken || pushBack {
		t.Errorf("a small input behind it: taken %v, pushed back %v", taken, pushBack)
	}
	if taken, _ := u.Forward(&hog, numberedInput(1, 1, 20_000), 30_000, false); taken {
		t.Error("a queue went past its own bound")
	}
	u.Put(&modest, numberedInput(2, 1, 0))
	if u.hasOverflowed() {
		t.Error("players' inputs have ended the link")
	}
	u.collect(nil, true)
	if u.PushesBack(&hog) || u.overdraft != 0 {
		t.Errorf("an empty uplink pushes back, or keeps an overdraft of %d", u.overdraft)
	}
}
