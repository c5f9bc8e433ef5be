package webconn

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/transport"
)

var epoch = time.Unix(1000, 0)

func newEnd() *End {
	return &End{Stage: transport.Connected, MaxFrame: 128 << 10, Path: transport.Path{HeardAt: epoch}}
}

func discard(transport.Mode, []byte) {}

// carry flushes one end, and gives the other all that it has written.
func carry(t *testing.T, from, to *End, now time.Time, take Taker) {
	t.Helper()
	from.Flush(now)
	if err := to.Receive(from.Out.Stream, now, take); err != nil {
		t.Fatal(err)
	}
	from.Out.Stream = nil
}

// These are the bytes in docs/protocol.md.
func TestByteExample(t *testing.T) {
	a, b := newEnd(), newEnd()
	a.Send(transport.Reliable, []byte{3, 7})
	a.Flush(epoch)
	a.Send(transport.Unsequenced, []byte{0x80, 7})
	if got := hex.EncodeToString(a.Out.Stream); got != "01020307"+"030101"+"02028007" {
		t.Errorf("the stream is %s", got)
	}
	carry(t, a, b, epoch, discard)
	b.Disconnect(300, true)
	b.Flush(epoch)
	if got := hex.EncodeToString(b.Out.Stream); got != "040101"+"0502ac02" {
		t.Errorf("the answer is %s", got)
	}
	carry(t, b, a, epoch, discard)
	if a.Why != transport.Left || a.Code != 300 || a.Unconfirmed() != 0 {
		t.Errorf("ended as %d with code %d, and %d unconfirmed", a.Why, a.Code, a.Unconfirmed())
	}
}

func TestReliableOnceAndInOrderThroughCutsAndPauses(t *testing.T) {
	for seed := range uint64(20) {
		random, a, b, now := rand.New(rand.NewPCG(seed, 0)), newEnd(), newEnd(), epoch
		var sent, got [][]byte
		take := func(_ transport.Mode, packet []byte) { got = append(got, slices.Clone(packet)) }
		for step := 0; b.Stage != transport.Closed; step++ {
			now = now.Add(30 * time.Millisecond)
			if step < 100 {
				sent = append(sent, bytes.Repeat([]byte{byte(step)}, 1+random.IntN(1<<random.IntN(17))))
				a.Send(transport.Reliable, sent[step])
			} else if a.Disconnect(9, false); step > 10000 {
				t.Fatalf("seed %d: it never ends", seed)
			}
			b.Pause(random.IntN(3) == 0)
			b.Resume(take)
			a.Flush(now)
			cut := random.IntN(len(a.Out.Stream) + 1)
			if err := b.Receive(a.Out.Stream[:cut], now, take); err != nil {
				t.Fatal(err)
			}
			a.Out.Stream = a.Out.Stream[cut:]
			carry(t, b, a, now, discard)
			if confirmed := len(sent) - a.Unconfirmed(); confirmed > len(got) {
				t.Fatalf("seed %d: %d packets are confirmed, but %d were handed over", seed, confirmed, len(got))
			}
		}
		if !slices.EqualFunc(sent, got, bytes.Equal) || b.Why != transport.Left || b.Code != 9 {
			t.Fatalf("seed %d: %d of %d packets came, and the end is %d with code %d", seed, len(got), len(sent), b.Why, b.Code)
		}
	}
}

// A hidden tab's timers may not fire for a minute, but its messages are handled.
func TestAPeerThatOnlyAnswersStaysAndASilentOneTimesOut(t *testing.T) {
	relay, tab, now := newEnd(), newEnd(), epoch
	relay.Timeout = time.Second
	for now.Sub(epoch) < time.Minute {
		now = relay.Deadline()
		carry(t, relay, tab, now, discard)
		if !tab.pongBy.IsZero() {
			tab.pongBy = time.Time{}
			_ = relay.Receive(appendNumber(nil, kindPong, tab.pong), now, discard)
		}
		if relay.Stage != transport.Connected {
			t.Fatalf("ended as %d after %v", relay.Why, now.Sub(epoch))
		}
	}
	silent := now
	for relay.Stage != transport.Closed {
		now = relay.Deadline()
		relay.Flush(now)
	}
	if relay.Why != transport.TimedOut || now.Sub(silent) != time.Second {
		t.Errorf("ended as %d after %v of silence", relay.Why, now.Sub(silent))
	}
}

func TestAStreamIsBackedUpUntilItsPingIsAnswered(t *testing.T) {
	a, b := newEnd(), newEnd()
	a.Flush(epoch)
	late := epoch.Add(maxDelay + 1)
	if a.BackedUp(epoch.Add(maxDelay)) || !a.BackedUp(late) {
		t.Error("it does not back up at maxDelay")
	}
	carry(t, a, b, late, discard)
	carry(t, b, a, late, discard)
	if a.BackedUp(late) {
		t.Error("it is still backed up")
	}
}

func TestBadFramesEndTheConnection(t *testing.T) {
	for text, want := range map[string]error{
		"01818008": errTooLarge, "01ffffffffff": errMalformed, "0300": errMalformed, "03020101": errMalformed,
		"040101": errMalformed, "0505ffffffff7f": errMalformed, "7f02aabb": nil,
	} {
		data, _ := hex.DecodeString(text)
		e := newEnd()
		if err := e.Receive(data, epoch, discard); !errors.Is(err, want) || (e.Stage == transport.Closed) != (want != nil) {
			t.Errorf("%s: %v at stage %d, want %v", text, err, e.Stage, want)
		}
	}
}

// FuzzReceive holds that where the stream is cut makes no difference, and that what is kept has a bound.
func FuzzReceive(f *testing.F) {
	f.Add([]byte("\x01\x02\x03\x07\x03\x01\x01\x02\x02\x80\x07\x04\x01\x01\x05\x02\xac\x02"), uint8(2), false)
	f.Add([]byte("\x01\x01a\x02\x01b\x01\xff\xff\x7f"), uint8(0), true)
	f.Fuzz(func(t *testing.T, data []byte, piece uint8, paused bool) {
		run := func(size int) (taken []byte) {
			e := newEnd()
			e.MaxFrame = 200
			e.Flush(epoch)
			e.Pause(paused)
			take := func(mode transport.Mode, packet []byte) { taken = appendFrame(taken, uint8(mode), packet) }
			for part := range slices.Chunk(data, size) {
				if e.Receive(part, epoch, take) == nil && e.Stage != transport.Closed && len(e.partial) > e.MaxFrame+maxVar {
					t.Fatalf("%d bytes are kept", len(e.partial))
				}
			}
			e.Pause(false)
			e.Resume(take)
			e.Flush(epoch)
			return append(append(taken, uint8(e.Why)), e.Out.Stream...)
		}
		if whole, cut := run(len(data)+1), run(int(piece)+1); !bytes.Equal(whole, cut) {
			t.Errorf("whole gives %x, and in pieces %x", whole, cut)
		}
	})
}
