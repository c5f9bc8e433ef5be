package cell

import (
	"context"
	"errors"
	"math"
	"net/netip"
	"reflect"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

func join(id PlayerID) wire.Event { return wire.Event{Kind: wire.EventJoin, Player: id} }

func TestEveryMethodWritesItsOp(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.send(join(7))
		r.poll()
		b, at := []byte("b"), Position{X: 1, Y: 2, Height: 3}
		r.ok(l.Accept(7, b), l.Spawn(Object{1, 2, Local, 7, 3, at, b, b, b}), l.SetOwner(1, 0), l.Hide(1, 7, true),
			l.Focus(7, 1), l.FocusAt(7, at), l.Focus(7, 0), l.Tune(7, Budget, 9), l.SetPlayerRoom(7, 3), l.SetMember(7, 4, true),
			l.CallTo(ToList(7, 8), "b", 1, b, Unreliable), l.Unbuffer("b", 0, 3), l.Send(ToOwner(), 2, 1, b, InView),
			l.Resync(7), l.Transfer(7, "b", b), l.CallZone("b", "b", b), l.Refuse(7, 5, "b"), l.Kick(7, 6, "b"),
			l.SetState(1, Position{}, nil), l.SetState(1, at, b), l.Destroy(1))
		l.EndTick()
		r.expectTick(1, []wire.Op{
			{Kind: wire.OpAccept, Player: 7, Data: b},
			{Kind: wire.OpSpawn, Object: 1, Type: 2, Scope: Local, Owner: 7, Room: 3, At: at, Data: b, State: b, Leave: b},
			{Kind: wire.OpOwner, Object: 1},
			{Kind: wire.OpHide, Object: 1, Player: 7, On: true},
			{Kind: wire.OpFocus, Player: 7, Focus: wire.FocusObject, Object: 1},
			{Kind: wire.OpFocus, Player: 7, Focus: wire.FocusPoint, At: at},
			{Kind: wire.OpFocus, Player: 7},
			{Kind: wire.OpTune, Player: 7, Setting: wire.SettingBudget, Value: 9},
			{Kind: wire.OpPlayerRoom, Player: 7, Room: 3},
			{Kind: wire.OpMember, Player: 7, Group: 4, On: true},
			{Kind: wire.OpName, Text: b},
			{Kind: wire.OpCall, Flags: wire.FlagUnreliable, Object: 1, To: ToList(7).to, Payload: b},
			{Kind: wire.OpUnbuffer, Room: 3},
			{Kind: wire.OpSend, Channel: 2, Flags: wire.FlagInView, Object: 1, To: ToOwner().to, Payload: b},
			{Kind: wire.OpResync, Player: 7},
			{Kind: wire.OpTransfer, Player: 7, Text: b, Data: b},
			{Kind: wire.OpZoneCall, Zone: b, Text: b, Payload: b},
			{Kind: wire.OpRefuse, Player: 7, Code: 5, Text: b},
			{Kind: wire.OpKick, Player: 7, Code: 6, Text: b},
			{Kind: wire.OpState, Object: 1, At: at, State: b},
			{Kind: wire.OpDestroy, Object: 1},
		}...)
	})
}

func TestEventsSurviveABrokenLoop(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		from, b := netip.MustParseAddrPort("192.0.2.7:9"), []byte("b")
		r.write([]byte{2, 200, 0}) // a kind of the future
		r.send(wire.Event{Kind: wire.EventJoin, Player: 7, From: from, RTTMS: 30, Data: b, Claims: b, Handover: b},
			wire.Event{Kind: wire.EventName, Player: 7, Text: []byte("jump")},
			wire.Event{Kind: wire.EventInput, Player: 7, Tick: 9, Payload: b},
			wire.Event{Kind: wire.EventDensity, Spots: []wire.Spot{{Room: 1, X: 2, Y: 3, Players: 4, Objects: 5}}})
		synctest.Wait()
		for _, want := range []Event{
			{Kind: EventJoin, Player: 7, Address: from, RTT: 30 * time.Millisecond, Data: b, Claims: b, Handover: b},
			{Kind: EventInput, Player: 7, Name: "jump", Tick: 9, Payload: b, Flags: Unreliable},
			{Kind: EventDensity, Spots: []Spot{{1, 2, 3, 4, 5}}},
		} {
			r.ok(l.Wait(r.t.Context()))
			var got Event
			for got = range l.Poll() {
				break
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
		}
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		if err := l.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Wait with nothing to read: %v", err)
		}
	})
}

func TestWorldIsReplayedWithoutOldPlayers(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.send(join(7))
		r.poll()
		b := []byte("b")
		r.ok(l.Spawn(Object{ID: 9, Owner: 7}), l.Spawn(Object{ID: 2}), l.Spawn(Object{ID: 3}), l.Destroy(3),
			l.Hide(2, 7, true), l.HideFromGroup(9, 4, true), l.Share(9, 5, true), l.Share(9, 6, true), l.Share(9, 6, false),
			l.SetImportance(9, 2), l.SetOwnerState(9, b), l.SetObjectRoom(2, 8), l.SetState(9, Position{X: 1}, b),
			l.CallTo(ToAllBut(1, 7), "b", 0, b, Buffered), l.CallTo(ToPlayer(7), "b", 9, b, Buffered),
			l.CallTo(ToAll(0), "b", 2, b, Buffered), l.Unbuffer("b", 2, 0),
			l.TuneAll(Radius, 10), l.TuneAll(Radius, 20), l.Tune(7, Radius, 5), l.Subscribe(true, time.Second), l.Format(1, true, b))
		l.EndTick()
		r.readTick()
		r.send(wire.Event{Kind: wire.EventClose, Reason: ReasonDraining})
		r.expectEvents("detached 0 draining", "leave 7 relay_lost")
		r.attach()
		r.expectTick(1, []wire.Op{
			{Kind: wire.OpTune, Value: 20},
			{Kind: wire.OpSubscribe, Views: true, DensityMS: 1000},
			{Kind: wire.OpFormat, Channel: 1, Concatenate: true, Data: b},
			{Kind: wire.OpName, Text: b},
			{Kind: wire.OpSpawn, Object: 9, At: Position{X: 1}, State: b},
			{Kind: wire.OpHide, Object: 9, FromGroup: true, Group: 4, On: true},
			{Kind: wire.OpShare, Object: 9, Group: 5, On: true},
			{Kind: wire.OpImportance, Object: 9, Value: 2},
			{Kind: wire.OpOwnerState, Object: 9, State: b},
			{Kind: wire.OpSpawn, Object: 2, Room: 8},
			{Kind: wire.OpCall, Flags: wire.FlagBuffered, To: ToAll(1).to, Payload: b},
		}...)
	})
}

func TestAttachingInMidTickSendsAWholeTick(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.ok(l.Spawn(Object{ID: 1}))
		r.attach()
		r.ok(l.Spawn(Object{ID: 2}))
		l.EndTick()
		r.expectTick(1, wire.Op{Kind: wire.OpSpawn, Object: 1}, wire.Op{Kind: wire.OpSpawn, Object: 2})
	})
}

func TestStatesFindTheirObjectAfterAnIDIsReused(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.ok(l.Spawn(Object{ID: 1}), l.SetState(1, Position{}, []byte{1}))
		l.EndTick()
		r.readTick()
		r.ok(l.Destroy(1))
		for id := range ObjectID(2) {
			if err := l.SetState(id, Position{}, nil); !errors.Is(err, ErrUnknownObject) {
				t.Errorf("object %d: %v", id, err)
			}
		}
		r.ok(l.Spawn(Object{ID: 1}), l.SetState(1, Position{}, []byte{2}))
		l.EndTick()
		r.expectTick(2, wire.Op{Kind: wire.OpDestroy, Object: 1}, wire.Op{Kind: wire.OpSpawn, Object: 1}, wire.Op{Kind: wire.OpState, Object: 1, State: []byte{2}})
	})
}

func TestTicksMergeWhileBackedUp(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.ok(l.Spawn(Object{ID: 1}))
		ticks := r.backUp()
		var want []wire.Op
		for i := range byte(5) {
			r.ok(l.SetState(1, Position{}, []byte{i}), l.Call("fill", 0, []byte{i}))
			want = append(want, wire.Op{Kind: wire.OpCall, Payload: []byte{i}})
			l.EndTick()
		}
		for range ticks {
			r.readTick()
		}
		r.poll()
		r.expectTick(l.Tick()-1, append(want, wire.Op{Kind: wire.OpState, Object: 1, State: []byte{4}})...)
	})
}

func TestLinkEndsPastItsBound(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.backUp()
		for payload := make([]byte, wire.MaxPayload); l.out.sending; l.EndTick() {
			r.ok(l.Call("fill", 0, payload))
		}
		r.expectEvents("detached 0 too_slow")
		r.attach()
	})
}

func TestReaderStopsWhileTheGameIsBehind(t *testing.T) {
	withRelay(t, "", func(r *relay, _ *Link) {
		r.attach()
		const count = 12
		var sent atomic.Int32
		go func() {
			for range count {
				r.send(wire.Event{Kind: wire.EventPacket, Payload: make([]byte, wire.MaxPayload)})
				sent.Add(1)
			}
		}()
		if synctest.Wait(); sent.Load() > maxReceived/wire.MaxPayload {
			t.Errorf("%d MiB were read", sent.Load())
		}
		got := 0
		for range count {
			got += len(r.poll())
		}
		if got != count {
			t.Errorf("%d events, want %d", got, count)
		}
	})
}

func TestBothEndsProveTheSecret(t *testing.T) {
	withRelay(t, "sesame", func(r *relay, _ *Link) {
		r.handshake("other")
		r.handshake("")
		r.expectEvents("detached 0 wrong_secret")
		if !r.handshake("sesame") {
			t.Error("the cell's proof is wrong")
		}
		r.expectEvents("attached 0 left")
		r.send(wire.Event{Kind: wire.EventInput, Player: 1}, join(2))
		r.expectEvents("detached 0 protocol_error")
		time.Sleep(time.Minute)
		r.expectEvents("detached 0 unreachable")
	})
}

func TestCloseSendsEndedTicksOnly(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.ok(l.Spawn(Object{ID: 1}))
		l.EndTick()
		r.ok(l.Destroy(1))
		closed := make(chan error)
		go func() { closed <- l.Close() }()
		r.expectTick(1, wire.Op{Kind: wire.OpSpawn, Object: 1})
		if n, _ := r.conn.Read(make([]byte, 1)); n+len(r.input) > 0 {
			t.Error("part of a tick was sent")
		}
		r.ok(<-closed)
		if err := l.Spawn(Object{ID: 2}); !errors.Is(err, ErrClosed) {
			t.Errorf("Spawn after Close: %v", err)
		}
	})
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		if r.backUp(); l.Close() == nil {
			t.Error("Close did not tell of lost ticks")
		}
	})
}

func TestMistakesAreRefusedBeforeTheWire(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.ok(l.Spawn(Object{ID: 1}))
		for i := range wire.MaxBufferedPerObject {
			r.ok(l.CallTo(ToAll(0), strconv.Itoa(i), 1, nil, Buffered), l.Share(1, GroupID(1+i%wire.MaxGroups), true))
		}
		l.EndTick()
		r.readTick()
		nan, big := float32(math.NaN()), make([]byte, wire.MaxPayload+1)
		for want, errs := range map[error][]error{
			ErrUnknownObject:   {l.SetState(2, Position{}, nil), l.Destroy(2), l.Call("a", 2, nil), l.Unbuffer("a", 2, 0)},
			ErrUnknownPlayer:   {l.Accept(7, nil), l.SetOwner(1, 7), l.Spawn(Object{ID: 2, Owner: 7}), l.CallTo(ToPlayer(7), "a", 0, nil, 0)},
			ErrDuplicateObject: {l.Spawn(Object{ID: 1})},
			ErrTooLarge:        {l.SetState(1, Position{}, big), l.Call("a", 0, big), l.CallTo(ToAll(0), "a", 1, nil, Buffered), l.Share(1, 99, true)},
			ErrInvalid: {
				l.Spawn(Object{}), l.SetState(1, Position{Y: nan}, nil), l.TuneAll(Radius, nan), l.SetImportance(1, 0), l.Call("", 0, nil),
				l.Call("+a", 0, nil), l.CallTo(ToAll(0), "+a", 1, nil, Buffered), l.CallTo(ToAll(0), "a", 0, nil, InView), l.Subscribe(false, 1),
			},
		} {
			for i, err := range errs {
				if !errors.Is(err, want) {
					t.Errorf("case %d of %q: %v", i, want, err)
				}
			}
		}
		l.EndTick()
		r.expectTick(2)
	})
	if _, err := Dial("127.0.0.1:4002", Options{}); err == nil {
		t.Error("a URL without a scheme was taken")
	}
}
