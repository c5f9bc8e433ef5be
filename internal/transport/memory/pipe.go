package memory

import (
	"slices"
	"sort"
	"time"

	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/transport"
)

// resendAfter is what each loss adds to the delay of a frame that must arrive, beyond a round trip.
const resendAfter = 20 * time.Millisecond

type frameKind uint8

const (
	frameOpen   frameKind = iota // the first of the stream, each way
	framePacket                  // a packet
	frameReport                  // confirms packets, and asks for or answers a ping
	frameClose                   // overtakes the stream
)

// A frame is what travels between the ends of a connection.
type frame struct {
	kind frameKind
	due  time.Time

	channel uint8
	mode    transport.Mode
	data    []byte
	serial  uint64 // counts the packets that are not reliable, from 1

	// In a report, the reliable packets received. In an unreliable packet, those sent before it.
	count      uint64
	ping, echo time.Time
	code       uint32
}

func (f *frame) inStream() bool {
	return f.kind == frameOpen || f.kind == framePacket && f.mode == transport.Reliable
}

// A pipe is one direction of a connection: a stream that loses nothing, beside frames that may be lost, repeated or
// overtaken. It is guarded by its endpoint's lock.
type pipe struct {
	lane          netsim.Lane
	stream, loose []frame // each in order of arrival
}

// push returns the times at which the frame will arrive.
func (p *pipe) push(f frame, link netsim.Link, now time.Time) []time.Time {
	if f.kind != framePacket {
		link.BytesPerSecond = 0
	}
	if f.inStream() {
		f.due = p.surely(link, len(f.data), now)
		if n := len(p.stream); n > 0 && f.due.Before(p.stream[n-1].due) {
			f.due = p.stream[n-1].due
		}
		p.stream = append(p.stream, f)
		return []time.Time{f.due}
	}
	arrivals := p.lane.Cross(link, len(f.data), now)
	if f.kind == frameClose && link.Loss < 1 {
		arrivals = []time.Time{p.surely(link, 0, now)}
	}
	for _, f.due = range arrivals {
		place := sort.Search(len(p.loose), func(i int) bool { return p.loose[i].due.After(f.due) })
		p.loose = slices.Insert(p.loose, place, f)
	}
	return arrivals
}

// surely returns when a frame arrives that is sent again for as long as it is lost.
func (p *pipe) surely(link netsim.Link, size int, now time.Time) time.Time {
	lossless := link
	lossless.Loss, lossless.Duplicate, lossless.Queue = 0, 0, time.Hour
	due := p.lane.Cross(lossless, size, now)[0]
	for link.Loss < 1 && p.lane.Random.Float64() < link.Loss {
		due = due.Add(2*link.Delay + resendAfter)
	}
	return due
}

// pop returns the next frame that is due.
func (p *pipe) pop(now time.Time, streamFlows bool) (f frame, ok bool) {
	from := &p.loose
	if streamFlows && len(p.stream) > 0 && (len(p.loose) == 0 || !p.stream[0].due.After(p.loose[0].due)) {
		from = &p.stream
	}
	if len(*from) == 0 || (*from)[0].due.After(now) {
		return f, false
	}
	f, (*from)[0] = (*from)[0], frame{}
	*from = (*from)[1:]
	return f, true
}
