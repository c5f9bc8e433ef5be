package sim

import (
	"bytes"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/wire"
)

// A peer is a bare ENet client: a plain player, or a native one that does not keep to the protocol.
type peer struct {
	*enet.Peer
	rig     *rig
	socket  *netsim.Endpoint
	to      netip.AddrPort
	tunnel  *seal.Tunnel // nil in clear
	packets []packet
	batch   enet.Batch
	frozen  bool // it does not poll
}

type packet struct {
	channel uint8
	mode    enet.Mode
	data    string
}

const peerCode, peerChannels = 77, 3

func (r *rig) connect(to netip.AddrPort, cfg enet.Config) *peer {
	return r.connectFrom(r.newAddress(), to, cfg)
}

func (r *rig) connectFrom(from, to netip.AddrPort, cfg enet.Config) *peer {
	p := &peer{rig: r, socket: r.net.Endpoint(from, clean()), to: to}
	p.Peer = enet.Dial(&cfg, time.Now(), 1, uint32(r.hosts), peerCode, peerChannels)
	r.peers = append(r.peers, p)
	return p
}

func (r *rig) greet(to netip.AddrPort, hello wire.Hello) *peer {
	p := r.connect(to, enet.Config{})
	p.send(wire.AppendHello(nil, &hello))
	return p
}

func (p *peer) send(data []byte) { p.rig.must(p.Send(0, enet.Reliable, data)) }

func (p *peer) Packet(channel uint8, mode enet.Mode, data []byte) {
	p.packets = append(p.packets, packet{channel, mode, string(data)})
}

func (p *peer) poll() {
	if p.frozen {
		return
	}
	var buffer [enet.MaxDatagram]byte
	for {
		n, _, _ := p.socket.ReadFrom(buffer[:])
		if n == 0 {
			break
		}
		datagram := buffer[:n]
		if p.tunnel != nil {
			datagram, _ = p.tunnel.Open(nil, datagram)
		}
		_ = p.Receive(datagram, time.Now(), p) // a late duplicate may be refused
	}
	p.batch.Reset()
	p.Flush(&p.batch, time.Now())
	p.Seal(&p.batch)
	data := p.batch.Data
	for _, size := range p.batch.Sizes {
		datagram := data[:size]
		if p.tunnel != nil {
			datagram = p.tunnel.Seal(nil, datagram)
		}
		p.rig.must(p.socket.WriteTo(datagram, p.to))
		data = data[size:]
	}
}

func (p *peer) awaitCode(want uint32) {
	p.rig.t.Helper()
	p.rig.until("the connection ends", func() bool { return p.State() == enet.Closed })
	if cause, code := p.Cause(); cause != enet.CauseRemote || code != want {
		p.rig.t.Errorf("the connection ended as %v with code %#x, want %#x from the relay", cause, code, want)
	}
}

// awaitRecord returns the first record of a kind that a native session is sent.
func (p *peer) awaitRecord(kind wire.RecordKind) (record wire.Record) {
	p.rig.t.Helper()
	p.rig.until("a record arrives", func() bool {
		for _, packet := range p.packets {
			if packet.data[0] != wire.PacketStream {
				continue
			}
			_, _, rest, err := wire.ParseHeader([]byte(packet.data))
			for p.rig.must(err); len(rest) > 0; {
				rest, err = wire.ParseRecord(rest, &record)
				if p.rig.must(err); record.Kind == kind {
					return true
				}
			}
		}
		return false
	})
	return record
}

func secret(n byte) [16]byte { return [16]byte(bytes.Repeat([]byte{n}, 16)) }
