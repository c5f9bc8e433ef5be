package sim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/wire"
)

func (r *rig) readyPeer(capabilities uint32) *peer {
	p := r.greet(welcome(), wire.Hello{Capabilities: capabilities, Attempt: 1, Secret: secret(byte(1 + len(r.peers)))})
	id := p.awaitRecord(wire.RecordWelcome).Player
	p.send([]byte{wire.PacketStream, byte(wire.RequestReady)})
	r.until("it is ready", func() bool { return r.cell.ready[id] })
	return p
}

// A player of the first release counts on from the newest tick that it has heard, at the interval in Settings.
func TestFirstReleasesCountFollowsAStall(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.readyPeer(0)
		var newest cell.Tick
		var heardAt time.Time
		var interval time.Duration
		packets := 0
		r.onFrame = func() {
			for _, packet := range p.packets {
				kind, tick, rest, err := wire.ParseHeader([]byte(packet.data))
				if packets++; err == nil && tick.After(newest) {
					newest, heardAt = tick, time.Now()
				}
				for record := new(wire.Record); kind == wire.PacketStream && err == nil && len(rest) > 0; {
					if rest, err = wire.ParseRecord(rest, record); record.Kind == wire.RecordSettings {
						interval = time.Duration(record.TickUS) * time.Microsecond
					}
				}
			}
			p.packets = nil
		}
		for _, stall := range []time.Duration{0, 1500 * time.Millisecond, 3 * time.Second, 2 * tick} {
			r.stall(stall)
			r.run(5 * time.Second)
			packets = 0
			r.run(20 * time.Second)
			equal(t, "packets while the cell keeps time", packets, 0)
			equal(t, "the interval", interval, tick)
			between(t, "ticks ahead", int(newest)+int(time.Since(heardAt)/interval)-int(r.cell.Tick()-1), -1, 1)
		}
	})
}

func TestTimeMessagesNeedTheBit(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		old, current := r.readyPeer(0), r.readyPeer(wire.PlayerTime)
		r.cell.spawnMany(1)
		r.run(time.Second)
		r.must(r.cell.Teleport(1))
		r.run(time.Second)
		named := func(p packet) bool { return strings.Contains(p.data, wire.TeleportName) }
		equal(t, "told without the bit", slices.ContainsFunc(old.packets, named), false)
		equal(t, "told with the bit", slices.ContainsFunc(current.packets, named), true)

		flood := []byte{wire.PacketStream}
		for stamp := range uint32(5000) {
			flood = wire.AppendRequest(flood, &wire.Request{Kind: wire.RequestPing, Stamp: stamp})
		}
		current.packets = nil
		current.send(flood)
		old.send(flood)
		old.awaitCode(wire.ReasonProtocolError.Code())
		r.run(time.Second)
		var stamps []uint32
		for _, packet := range current.packets {
			if pong, err := wire.ParsePong([]byte(packet.data)); err == nil {
				stamps = append(stamps, pong.Stamp)
			}
		}
		equal(t, "only the latest ping is answered", slices.Equal(stamps, []uint32{4999}), true)
	})
}
