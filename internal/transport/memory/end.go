package memory

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/transport"
)

const (
	maxPacket = 1180
	// window is the reliable data that may be on its way, but for the packet that fills it.
	window = 64 << 10
	// packetOverhead keeps empty packets from being free.
	packetOverhead = 16
	pingEvery      = 250 * time.Millisecond
	// maxEarly bounds the unreliable packets that wait for the reliable ones before them.
	maxEarly = 64
	// A packet that this many later ones have overtaken may be taken for a duplicate.
	duplicateWindow = 256
)

// An end is the protocol of one side of a connection. It has no clock and no lock.
type end struct {
	timeout time.Duration
	stage   transport.Stage
	why     transport.End
	code    uint32 // of whichever side has disconnected

	// Sending.
	queue             []frame // what has not gone yet
	flying            []frame // reliable packets that have gone, and are not confirmed
	unsent, inFlight  int     // bytes of queue and of flying
	queued, confirmed uint64  // reliable packets
	serial            uint64

	// Receiving.
	received, reported uint64 // reliable packets
	early              []frame
	lastUnreliable     uint64
	seen               [duplicateWindow]uint64

	pingAt, echo time.Time
	path         transport.Path
}

func newEnd(stage transport.Stage, timeout time.Duration, now time.Time) end {
	return end{stage: stage, timeout: timeout, pingAt: now, path: transport.Path{HeardAt: now}, queue: []frame{{kind: frameOpen}}, unsent: packetOverhead}
}

func (e *end) send(channel uint8, mode transport.Mode, packet []byte) {
	if e.stage > transport.Connected {
		return
	}
	if len(packet) > maxPacket {
		mode = transport.Reliable
	}
	e.queue = append(e.queue, e.packet(channel, mode, packet))
	e.unsent += len(packet) + packetOverhead
}

func (e *end) packet(channel uint8, mode transport.Mode, data []byte) frame {
	f := frame{kind: framePacket, channel: channel, mode: mode, data: bytes.Clone(data), count: e.queued}
	if mode == transport.Reliable {
		e.queued++
	} else {
		e.serial++
		f.serial = e.serial
	}
	return f
}

func (e *end) disconnect(code uint32, abrupt bool) {
	if e.stage == transport.Closed {
		return
	}
	e.stage, e.code = transport.Disconnecting, code
	if abrupt {
		e.queue, e.flying, e.unsent, e.inFlight = nil, nil, 0, 0
	}
}

func (e *end) close(why transport.End) { e.stage, e.why = transport.Closed, why }

func (e *end) canSend() bool { return len(e.queue) > 0 && e.inFlight < window }

func (e *end) canClose() bool {
	return e.stage == transport.Disconnecting && len(e.queue)+len(e.flying) == 0
}

func (e *end) owesReport() bool { return e.received != e.reported || !e.echo.IsZero() }

// flush appends the frames that are due.
func (e *end) flush(out []frame, now time.Time) []frame {
	if e.stage != transport.Closed && now.Sub(e.path.HeardAt) >= e.timeout {
		e.close(transport.TimedOut)
	}
	if e.stage == transport.Closed {
		return out
	}
	for e.canSend() {
		f := e.queue[0]
		e.queue = e.queue[1:]
		e.unsent -= len(f.data) + packetOverhead
		if f.kind == framePacket && f.mode == transport.Reliable {
			e.flying = append(e.flying, f)
			e.inFlight += len(f.data) + packetOverhead
		}
		out = append(out, f)
	}
	if ping := !now.Before(e.pingAt); ping || e.owesReport() {
		report := frame{kind: frameReport, count: e.received, echo: e.echo}
		e.reported, e.echo = e.received, time.Time{}
		if ping {
			report.ping, e.pingAt = now, now.Add(pingEvery)
		}
		out = append(out, report)
	}
	if e.canClose() {
		e.close(transport.Disconnected)
		out = append(out, frame{kind: frameClose, code: e.code})
	}
	return out
}

func (e *end) deadline() time.Time {
	switch {
	case e.stage == transport.Closed:
		return time.Time{}
	case e.canSend() || e.canClose() || e.owesReport():
		return e.path.HeardAt
	}
	return e.pingAt
}

// receive takes a frame, and hands over the packets that it makes due.
func (e *end) receive(f frame, now time.Time, take func(frame)) {
	if e.stage == transport.Closed {
		return
	}
	e.path.HeardAt = now
	switch {
	case f.kind == frameOpen:
		e.stage = max(e.stage, transport.Connected)
	case f.kind == frameReport:
		e.takeReport(f, now)
	case f.kind == frameClose:
		e.code = f.code
		e.close(transport.Left)
	case f.mode == transport.Reliable:
		e.received++
		take(f)
		early := e.early
		e.early = nil
		slices.SortFunc(early, func(a, b frame) int { return cmp.Compare(a.serial, b.serial) })
		for _, f := range early {
			e.takeUnreliable(f, take)
		}
	case f.mode == transport.Unreliable:
		e.takeUnreliable(f, take)
	case f.serial > e.seen[f.serial%duplicateWindow]:
		e.seen[f.serial%duplicateWindow] = f.serial
		take(f)
	}
}

func (e *end) takeUnreliable(f frame, take func(frame)) {
	if f.count > e.received && len(e.early) < maxEarly {
		e.early = append(e.early, f)
	} else if f.count == e.received && f.serial > e.lastUnreliable {
		e.lastUnreliable = f.serial
		take(f)
	}
}

func (e *end) takeReport(f frame, now time.Time) {
	for ; e.confirmed < f.count && len(e.flying) > 0; e.confirmed++ {
		e.inFlight -= len(e.flying[0].data) + packetOverhead
		e.flying = e.flying[1:]
	}
	if !f.ping.IsZero() {
		e.echo = f.ping
	}
	if p := &e.path; !f.echo.IsZero() {
		p.LatestRTT = now.Sub(f.echo)
		p.MinRTT = min(cmp.Or(p.MinRTT, p.LatestRTT), p.LatestRTT)
		p.RTT = (7*cmp.Or(p.RTT, p.LatestRTT) + p.LatestRTT) / 8
	}
}

// unconfirmed counts the reliable packets of channel 0.
func (e *end) unconfirmed() (count int) {
	for _, frames := range [][]frame{e.flying, e.queue} {
		for i := range frames {
			if f := &frames[i]; f.kind == framePacket && f.mode == transport.Reliable && f.channel == 0 {
				count++
			}
		}
	}
	return count
}
