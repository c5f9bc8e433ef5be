package webconn

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/transport"
)

const (
	// MaxDown and MaxUp are the largest datagrams to and from a player. Browsers lose larger ones without an error.
	MaxDown, MaxUp = 1150, 1024
	// window is the queued data that may be unconfirmed, but for the packet that fills it.
	window = 64 << 10
	// A Ping follows data within busyPing, and silence within idlePing.
	busyPing, idlePing = 100 * time.Millisecond, 400 * time.Millisecond
	maxPings           = 32
	// A stream is backed up when a Ping is this much later than the least round trip, or this much is unconfirmed.
	maxDelay, maxUnconfirmed = 250 * time.Millisecond, 1 << 20
	// keptBuffer is the most room that an empty buffer keeps.
	keptBuffer = 16 << 10
)

// A position counts what has been put on the stream.
type position struct {
	reliable int64 // packets
	windowed int64 // bytes that came through the queue
	bytes    int64
}

type ping struct {
	position
	sentAt time.Time
}

// Output is what is ready for a Link. Datagrams are framed as the stream is.
type Output struct{ Stream, Datagrams []byte }

// An End is the protocol of one side of a connection. It has no I/O, clock or lock.
type End struct {
	// Set before use.
	Timeout     time.Duration // of the peer's silence; 0 is none
	PongDelay   time.Duration // for which a Pong may wait for other data
	MaxFrame    int           // the largest body that it takes
	MaxDatagram int           // the largest that it sends; 0 without datagrams

	Stage transport.Stage
	Why   transport.End
	Code  uint32 // of whichever side has disconnected
	Path  transport.Path
	Out   Output

	queue                   []byte // frames that wait for the window
	queued                  int64  // reliable packets, ever
	sent, pinged, confirmed position
	pings                   []ping // unanswered, oldest first
	lastPing                uint32
	pingedAt                time.Time
	saidClose               bool

	partial []byte // the start of a frame
	paused  bool
	held    []byte // reliable frames that came during a pause
	pong    uint32
	pongBy  time.Time // zero if none is owed
}

// Send queues a copy of a packet.
func (e *End) Send(mode transport.Mode, packet []byte) {
	switch {
	case e.Stage != transport.Connected:
	case mode == transport.Reliable:
		e.queue = appendFrame(e.queue, kindReliable, packet)
		e.queued++
	case mode == transport.Unreliable || len(packet) > MaxDown: // it keeps its place among the reliable ones
		e.queue = appendFrame(e.queue, kindUnreliable, packet)
	case len(packet) <= e.MaxDatagram:
		e.Out.Datagrams = appendFrame(e.Out.Datagrams, kindUnreliable, packet)
	default:
		before := len(e.Out.Stream)
		e.Out.Stream = appendFrame(e.Out.Stream, kindUnreliable, packet)
		e.sent.bytes += int64(len(e.Out.Stream) - before)
	}
}

// Disconnect ends the connection once its reliable packets are confirmed or, if abrupt, at the next Flush.
func (e *End) Disconnect(code uint32, abrupt bool) {
	if e.Stage == transport.Closed {
		return
	}
	e.Stage, e.Code = transport.Disconnecting, code
	if abrupt {
		e.queue, e.queued = nil, e.confirmed.reliable
	}
}

// Close ends the connection without a word, unless it has ended.
func (e *End) Close(why transport.End) {
	if e.Stage != transport.Closed {
		e.Stage, e.Why = transport.Closed, why
	}
}

// SayWhy sends the Close frame, unless it has gone.
func (e *End) SayWhy(code uint32) {
	if !e.saidClose {
		e.Out.Stream, e.saidClose = appendNumber(e.Out.Stream, kindClose, code), true
	}
}

// SaidClose says whether the peer has a Close frame to read.
func (e *End) SaidClose() bool { return e.saidClose }

func (e *End) canSend() bool {
	return len(e.queue) > 0 && e.sent.windowed-e.confirmed.windowed < window
}

func (e *End) canClose() bool { return e.Stage == transport.Disconnecting && e.Unconfirmed() == 0 }

func (e *End) owesPong() bool { return !e.pongBy.IsZero() && len(e.held) == 0 }

// Flush moves what is due to Out.
func (e *End) Flush(now time.Time) {
	if e.Timeout > 0 && now.Sub(e.Path.HeardAt) >= e.Timeout {
		e.Close(transport.TimedOut)
	}
	if e.Stage == transport.Closed || e.Stage == transport.Connecting {
		return
	}
	for e.canSend() {
		f, size, _ := parseFrame(e.queue, len(e.queue)) // Send made it
		e.Out.Stream, e.queue = append(e.Out.Stream, e.queue[:size]...), e.queue[size:]
		e.sent.windowed += int64(size)
		e.sent.bytes += int64(size)
		if f.kind == kindReliable {
			e.sent.reliable++
		}
		if len(e.queue) == 0 {
			e.queue = nil
		}
	}
	if e.owesPong() {
		e.Out.Stream, e.pongBy = appendNumber(e.Out.Stream, kindPong, e.pong), time.Time{}
	}
	if e.canClose() {
		e.SayWhy(e.Code)
		e.Close(transport.Disconnected)
	} else if len(e.pings) < maxPings && !now.Before(e.pingAt(e.sent != e.pinged)) {
		e.lastPing++
		e.pings, e.pinged, e.pingedAt = append(e.pings, ping{e.sent, now}), e.sent, now
		e.Out.Stream = appendNumber(e.Out.Stream, kindPing, e.lastPing)
	}
}

func (e *End) pingAt(busy bool) time.Time {
	switch unpinged := e.sent.windowed - e.pinged.windowed; {
	case unpinged >= window/4, unpinged > 0 && e.Stage == transport.Disconnecting:
		return e.pingedAt
	case busy:
		return e.pingedAt.Add(busyPing)
	}
	return e.pingedAt.Add(idlePing)
}

// Deadline returns when Flush is next needed. It is zero once the connection has ended.
func (e *End) Deadline() time.Time {
	switch {
	case e.Stage == transport.Closed:
		return time.Time{}
	case e.canSend() || e.canClose():
		return e.Path.HeardAt
	}
	at := e.Path.HeardAt.Add(cmp.Or(e.Timeout, time.Hour))
	if e.Stage == transport.Connecting {
		return at
	}
	// States alone need no Flush of their own: the next ones bring the Ping.
	if next := e.pingAt(e.sent.windowed != e.pinged.windowed); len(e.pings) < maxPings && next.Before(at) {
		at = next
	}
	if e.owesPong() && e.pongBy.Before(at) {
		at = e.pongBy
	}
	if at.Before(e.Path.HeardAt) { // as for the first Ping
		return e.Path.HeardAt
	}
	return at
}

// Backlog returns the bytes that are queued or unconfirmed, and the part of them that has not gone.
func (e *End) Backlog() (all, unsent int) {
	return len(e.queue) + int(e.sent.windowed-e.confirmed.windowed), len(e.queue)
}

// Unconfirmed counts the reliable packets that the peer has not confirmed.
func (e *End) Unconfirmed() int { return int(max(e.queued-e.confirmed.reliable, 0)) }

// Progress changes whenever the oldest of the backlog is confirmed.
func (e *End) Progress() uint32 { return uint32(e.confirmed.windowed) }

// BackedUp says whether the stream has a queue, be it in either kernel, a proxy or the peer.
func (e *End) BackedUp(now time.Time) bool {
	return e.sent.bytes-e.confirmed.bytes > maxUnconfirmed || len(e.pings) > 0 && now.Sub(e.pings[0].sentAt) > e.Path.MinRTT+maxDelay
}

// A Taker is handed packets, which it must not keep.
type Taker func(mode transport.Mode, packet []byte)

// Receive takes the next bytes of the stream. After an error the connection has ended.
func (e *End) Receive(data []byte, now time.Time, take Taker) error {
	if e.Stage == transport.Closed {
		return nil
	}
	e.Path.HeardAt = now
	if len(e.partial) > 0 {
		e.partial = append(e.partial, data...)
		data = e.partial
	}
	for e.Stage != transport.Closed {
		f, size, err := parseFrame(data, e.MaxFrame)
		if err == nil && size > 0 {
			err = e.apply(f, now, take)
		}
		switch {
		case errors.Is(err, errTooLarge):
			e.Close(transport.TooLarge)
			return err
		case err != nil:
			e.Close(transport.Malformed)
			return err
		case size == 0:
			if len(data) == 0 {
				e.partial = nil
			} else if len(data) != len(e.partial) {
				e.partial = slices.Clone(data)
			}
			return nil
		}
		data = data[size:]
	}
	return nil
}

// ReceiveDatagram takes one datagram.
func (e *End) ReceiveDatagram(packet []byte, now time.Time, take Taker) {
	if e.Stage != transport.Closed {
		e.Path.HeardAt = now
		take(transport.Unsequenced, packet)
	}
}

func (e *End) apply(f frame, now time.Time, take Taker) error {
	switch f.kind {
	case kindReliable:
		if e.paused || len(e.held) > 0 {
			e.held = appendFrame(e.held, f.kind, f.body)
			e.Resume(take)
		} else {
			take(transport.Reliable, f.body)
		}
	case kindUnreliable:
		if len(e.held) == 0 { // or it would overtake them
			take(transport.Unreliable, f.body)
		}
	case kindPing, kindPong, kindClose:
		number, err := f.number()
		if err != nil {
			return err
		}
		return e.control(f.kind, number, now)
	}
	return nil
}

func (e *End) control(kind uint8, number uint32, now time.Time) error {
	switch kind {
	case kindPing:
		e.pong = number
		if e.pongBy.IsZero() {
			e.pongBy = now.Add(e.PongDelay)
		}
	case kindClose:
		e.Code = number
		e.Close(transport.Left)
	case kindPong:
		later := e.lastPing - number
		if later >= uint32(len(e.pings)) {
			return errMalformed
		}
		answered := len(e.pings) - int(later)
		p, last := &e.Path, e.pings[answered-1]
		e.confirmed, p.LatestRTT = last.position, now.Sub(last.sentAt)
		p.MinRTT = min(cmp.Or(p.MinRTT, p.LatestRTT), p.LatestRTT)
		p.RTT = (7*cmp.Or(p.RTT, p.LatestRTT) + p.LatestRTT) / 8
		e.pings = slices.Delete(e.pings, 0, answered)
	}
	return nil
}

// Pause holds reliable packets back and does not confirm them, so that the peer's window closes. The stream is still
// read, since the peer's Pongs are in it.
func (e *End) Pause(on bool) { e.paused = on }

// Holding says whether Resume has something to hand over.
func (e *End) Holding() bool { return len(e.held) > 0 && !e.paused }

// Resume hands over what a pause has held back. A peer that ignores its window gets no pause.
func (e *End) Resume(take Taker) {
	for len(e.held) > 0 && (!e.paused || len(e.held) > 2*window+e.MaxFrame) {
		f, size, _ := parseFrame(e.held, len(e.held)) // apply made it
		e.held = e.held[size:]
		take(transport.Reliable, f.body)
	}
	if len(e.held) == 0 {
		e.held = nil
	}
}
