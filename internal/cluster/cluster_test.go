package cluster

import (
	"bytes"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/wire"
)

// A recorder stands for the engine, and takes whole messages only.
type recorder struct {
	players
	events []byte
}

func (r *recorder) Deliver(events []byte) error {
	for rest := events; len(rest) > 0; {
		var body []byte
		if body, rest, _ = wire.NextMessage(rest); body == nil {
			panic("part of an event was delivered")
		}
	}
	r.events = append(r.events, events...)
	return nil
}

func nextChunk(f *feed, size int) (chunk, uint64) {
	message, end := f.next(nil, size)
	c, _ := parseChunk(message)
	return c, end
}

func TestEventsArriveOnceHoweverChunksAreCutOrRepeated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, got := newFeed(), &recorder{}
		s := &session{edge: got}
		var written []byte
		for writes := rapid.IntRange(0, 20).Draw(t, "writes"); writes > 0 || f.unconfirmed() > 0; writes-- {
			if writes > 0 {
				event := wire.AppendEvent(nil, &wire.Event{Kind: wire.EventInput, Player: 1, Payload: rapid.SliceOfN(rapid.Byte(), 0, 200).Draw(t, "payload")})
				written = append(written, event...)
				f.write(event)
			}
			c, end := nextChunk(f, rapid.IntRange(1, 300).Draw(t, "size"))
			if err := s.take(c); err != nil {
				t.Fatal(err)
			}
			if writes <= 0 || rapid.Bool().Draw(t, "confirmed") {
				f.confirm(end)
			}
		}
		if !bytes.Equal(got.events, written) {
			t.Fatalf("got %x, want %x", got.events, written)
		}
	})
}

func TestHeartbeatShowsALostLastChunk(t *testing.T) {
	f := newFeed()
	f.write([]byte("lost"))
	_, end := nextChunk(f, chunkSize)
	f.confirm(end)
	heartbeat, _ := nextChunk(f, chunkSize)
	if err := (&session{edge: &recorder{}}).take(heartbeat); !errors.Is(err, errGap) {
		t.Errorf("got %v", err)
	}
}

func TestFullFeedMakesAGapAndNotAWait(t *testing.T) {
	f := newFeed()
	f.pending = make([]byte, feedBacklog+1)
	_, inFlight := nextChunk(f, 1)
	f.write([]byte("new"))
	f.confirm(inFlight)
	c, _ := nextChunk(f, chunkSize)
	if _, err := c.from(inFlight); !errors.Is(err, errGap) || string(c.bytes) != "new" {
		t.Errorf("got %d bytes and %v", len(c.bytes), err)
	}
}

func TestMembersAreChosenByRoomAndForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &Node{id: "self", config: config.Config{Cluster: config.Cluster{Zone: "north"}}}
		for id, entry := range map[string]string{
			"self":     `{"zone":"north","ready":true,"players_max":9,"host":"self"}`,
			"roomy":    `{"zone":"north","ready":true,"players_max":9,"host":"roomy"}`,
			"full":     `{"zone":"north","ready":true,"players_max":9,"players":9,"host":"full"}`,
			"draining": `{"zone":"north","players_max":9}`,
			"abroad":   `{"zone":"south","ready":true,"players_max":9}`,
			"garbage":  `{`,
		} {
			n.members.update(id, []byte(entry))
		}
		if peers := n.Peers(); len(peers) != 1 || peers[0].Host != "roomy" {
			t.Errorf("the peers are %+v", peers)
		}
		if all := n.Destinations("north"); len(all) != 3 || all[2].Host != "full" {
			t.Errorf("the destinations are %+v", all)
		}
		if n.members.update("roomy", nil); len(n.Members()) != 4 {
			t.Errorf("after a deletion there are %+v", n.Members())
		}
		if time.Sleep(memberLife + 1); len(n.Members()) != 0 {
			t.Errorf("after a silence there are %+v", n.Members())
		}
	})
}

func FuzzMessages(f *testing.F) {
	call := wire.AppendEvent(nil, &wire.Event{Kind: wire.EventZoneCall, Zone: []byte("north"), Text: []byte("Mail")})
	f.Add(call)
	f.Add(append(make([]byte, chunkHeader), call...))
	f.Add([]byte(`{"zone":"north","ready":true,"players":1,"players_max":9}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		if c, ok := parseChunk(message); ok {
			got := &recorder{}
			s := &session{edge: got}
			if errors.Join(s.take(c), s.take(c)) == nil && !bytes.Equal(append(got.events, s.partial...), c.bytes) {
				t.Errorf("%x became %x and %x", c.bytes, got.events, s.partial)
			}
		}
		if event, err := parseZoneCall(message); err == nil && len(event.Text) == 0 {
			t.Error("a call has no name")
		}
		var n Node
		n.members.update("id", message)
		for _, m := range n.Members() {
			if got := len(n.Destinations(m.Zone)); (got == 1) != m.Ready {
				t.Errorf("%+v gave %d destinations", m, got)
			}
		}
	})
}
