package loadtest

import (
	"fmt"
	"time"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/enet"
)

// relayCodes marks the disconnect codes that the relay chooses.
const relayCodes = 0x5448

// A plainSession plays in bare ENet.
type plainSession struct {
	*bot
	socket *socket
	peer   *enet.Peer
	game   PlainBot // nil for the scenario's own inputs, which go on channel 0
	script script
	batch  enet.Batch
	buffer [enet.MaxDatagram]byte
	sent   uint32
}

func dialPlain(b *bot) (session, error) {
	s := b.w.swarm
	socket, err := openSocket(s.Scenario.Network, b.rand.Uint64())
	if err != nil {
		return nil, err
	}
	p := &plainSession{bot: b, socket: socket}
	if s.Plain != nil {
		p.game = s.Plain(b.index, Meter{b.w})
	} else if m := newMimic(b); m != nil {
		p.game = plainMimic{m}
	}
	data := uint32(s.Scenario.Bots.ConnectData)
	if s.playsWorld() {
		data = uint32(b.index)
	}
	config := &enet.Config{MTU: enet.MaxDatagram, Checksum: s.Scenario.Relay.Players.Checksum}
	p.peer = enet.Dial(config, time.Now(), 0, b.rand.Uint32(), data, s.Scenario.Bots.Channels)
	return p, nil
}

func (p *plainSession) wait(time.Duration) { time.Sleep(time.Millisecond) }
func (p *plainSession) leave()             { p.peer.Disconnect(0) }
func (p *plainSession) close()             { p.socket.Close() }

func (p *plainSession) turn(due time.Time) {
	now := time.Now()
	for {
		n, _, _ := p.socket.ReadFrom(p.buffer[:]) // it never fails
		if n == 0 {
			break
		}
		p.w.totals.bytes += int64(n)
		p.w.totals.datagrams++
		_ = p.peer.Receive(p.buffer[:n], now, p) // a stray datagram ends nothing
	}
	if p.stage == joining && p.peer.State() == enet.Connected {
		p.joined()
		p.eager = false
		p.script = newScript(p.w.swarm.Scenario.Inputs, now, p.rand)
	}
	if p.stage == playing && p.peer.State() == enet.Connected {
		p.act(due)
	}
	p.flush(now)
	if p.peer.State() == enet.Closed {
		p.ended(p.reason())
	}
}

// Packet takes a packet from the peer. Without a game to decode it, each counts as one update.
func (p *plainSession) Packet(channel uint8, _ enet.Mode, data []byte) {
	if p.game != nil {
		p.game.Handle(channel, data)
	} else {
		p.w.totals.updates++
	}
}

func (p *plainSession) act(due time.Time) {
	if p.game != nil {
		if p.script.step.next(due, p.w.swarm.Scenario.Tick()) {
			p.game.Step(p.send)
		}
		return
	}
	for input := range p.script.due(due) {
		p.sent++
		if err := p.send(0, input.Reliable, samplewire.AppendNumbered(p.buffer[:0], p.sent, input.Size)); err != nil {
			p.w.swarm.inputError.Store(&err)
		}
	}
}

func (p *plainSession) send(channel uint8, reliable bool, packet []byte) error {
	if reliable {
		return p.peer.Send(channel, enet.Reliable, packet)
	}
	return p.peer.Send(channel, enet.Unreliable, packet)
}

func (p *plainSession) flush(now time.Time) {
	p.batch.Reset()
	p.peer.Flush(&p.batch, now)
	p.peer.Seal(&p.batch)
	data := p.batch.Data
	for _, size := range p.batch.Sizes {
		_ = p.socket.WriteTo(data[:size], p.w.swarm.target) // it never fails
		data = data[size:]
	}
}

func (p *plainSession) reason() string {
	switch cause, code := p.peer.Cause(); {
	case cause == enet.CauseTimeout && p.stage == joining:
		return client.ReasonUnreachable.String()
	case cause != enet.CauseRemote:
		return cause.String()
	case code>>16 == relayCodes:
		return client.Reason(code & 0xFFFF).String()
	default:
		return fmt.Sprintf("code %d", code)
	}
}
