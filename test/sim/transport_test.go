package sim

import (
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/enetudp"
	"github.com/throng-relay/throng/internal/transport/memory"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
)

type transportKind string

const (
	overENet   transportKind = "enet"
	overMemory transportKind = "memory"
)

func (r *rig) newNetwork(kind transportKind, o *engine.Options) transport.Network {
	if kind == overENet {
		return enetudp.New(o.Config, o.Monitor, r.sockets)
	}
	players := o.Config.Players
	r.memory = memory.New(memory.Options{
		Seed: r.seed, Welcome: welcome(), Timeout: players.Timeout, MaxMessage: players.MaxMessage + wire.MaxHello, BeforeWrite: r.net.Spend,
	})
	return r.memory
}

func (r *rig) sockets(afterReads func()) (udp.Network, error) {
	r.net.SetAfterReads(afterReads)
	return lingering{r.net}, nil
}

// lingering lets what the relay has sent arrive after it has closed, as a real network does.
type lingering struct{ *netsim.Net }

func (l lingering) Close() error {
	time.Sleep(tick)
	return l.Net.Close()
}

// place puts a player on the rig's network.
func (p *player) place(address netip.AddrPort, link netsim.Link) {
	if p.rig.memory != nil {
		p.path = p.rig.memory.Endpoint(address, link)
		return
	}
	p.socket = p.rig.net.Endpoint(address, link)
	p.path = p.socket
}

const marked = "the marked call"

// stallStream keeps a reliable packet that holds the marked text from arriving, and so all after it.
func (p *player) stallStream(on bool) {
	switch endpoint, inMemory := p.path.(*memory.Endpoint); {
	case inMemory:
		endpoint.StallStreams(on)
	case on:
		p.socket.SetFilter(without(marked))
	default:
		p.socket.SetFilter(nil)
	}
}
