package enet

import (
	"math"
	"time"
)

const (
	never = time.Duration(math.MaxInt64)

	connectInterval = 250 * time.Millisecond
	trimInterval    = 2 * time.Second
	keptBytes       = 2048 // the most that an idle buffer keeps
)

// Peer is one end of a connection. It is not safe for concurrent use.
type Peer struct {
	// Read or written for every datagram. Times count from epoch.
	cfg     *Config
	epoch   time.Time
	heardAt time.Duration
	framer
	inAddress uint16
	state     State
	channels  uint8
	leaving   bool // DISCONNECT is all that is left to send
	farewell  bool // closed, and owes the peer a DISCONNECT that will not be repeated
	unproven  bool // the server has not shown that it got the echo of its cookie
	paused    bool
	table     channelTable

	// Read for every Flush and Deadline.
	trimAt time.Duration
	acks   ackQueue
	out    sender
	probe  prober

	// Touched by reliable or unsequenced traffic only.
	path       path
	advancedAt time.Duration // when the peer last pinged, or sent reliable data that was not early
	groups     groupWindow

	// Rarely touched.
	pending     *pending // made on first use
	cookie      ack
	connectData uint32
	code        uint32
	cause       Cause
}

func newPeer(cfg *Config, now time.Time, f framing) *Peer {
	return &Peer{
		cfg: cfg, epoch: now, framer: framer{framing: f, overhead: uint16(cfg.Overhead)},
		acks: ackQueue{dueAt: never}, out: sender{window: maxWindow, resendAt: never},
	}
}

// Dial starts a connection, whose first Flush sends CONNECT. The server addresses it as
// localID, which is below NoPeer, and connectID should be random. Packets may be sent at
// once: they wait for the handshake.
func Dial(cfg *Config, now time.Time, localID uint16, connectID, data uint32, channels int) *Peer {
	p := newPeer(cfg, now, framing{connectID, stock, cfg.checksum()})
	p.inAddress, p.outAddress = localID%NoPeer, NoPeer
	p.mtu, p.agreedMTU = MinMTU, MinMTU // until the server states its own
	p.channels = uint8(min(max(channels, 1), MaxChannels))
	p.connectData = data
	p.table.control.outSeq = 1 // taken by CONNECT
	p.out.resendAt = 0
	return p
}

func (p *Peer) sendConnect(b *Batch) {
	if p.now < p.out.resendAt {
		return
	}
	const anySession = 0xFF
	b.reserve(&p.framer, kindConnect.size(), true)
	b.Data = appendCommand(b.Data, kindConnect, flagAcknowledge, controlChannel, 1)
	b.Data = handshake{
		id: p.LocalID(), toClient: anySession, toServer: anySession,
		mtu: uint32(p.cfg.mtu()), channels: uint32(p.channels),
		throttle: throttleOff(), connectID: p.framing.connectID,
	}.append(b.Data)
	b.Data = append32(b.Data, p.connectData)
	p.path.count(p.path.Sent > 0)
	p.out.reliableAt, p.out.resendAt = p.now, p.now+connectInterval
}

func (p *Peer) receiveVerify(c command, h header) error {
	offer, ok := c.handshake()
	if !ok {
		return ErrMalformed
	}
	if offer.connectID != p.framing.connectID {
		return ErrForeign
	}
	if p.state != Connecting {
		return nil
	}
	p.state = Connected
	p.inAddress = address(p.LocalID(), offer.toClient)
	p.outAddress = address(offer.id, offer.toServer)
	p.agree(uint16(min(p.cfg.mtu(), int(offer.mtu))))
	p.channels = min(p.channels, uint8(offer.channels))
	if p.path.Sent == 1 {
		p.path.measure(p.now - p.out.reliableAt)
	}
	p.path.Loss = 0 // a server that was not up yet says nothing about the path
	p.out.resendAt = never
	// The ping is repeated, and the cookie with it, until the server answers.
	p.cookie, p.unproven = ack{c.seq(), h.sentTime, controlChannel}, true
	p.out.queueControl(&p.table.control, kindPing)
	return nil
}

// Disconnect ends the connection once all reliable packets are acknowledged. Send fails
// from now on. DISCONNECT is repeated until it is acknowledged or the time-out passes.
func (p *Peer) Disconnect(code uint32) {
	switch p.state {
	case Connecting:
		p.close(CauseLocal, code)
	case Connected:
		p.state, p.cause, p.code = Disconnecting, CauseLocal, code
	}
}

// DisconnectNow is Disconnect after dropping all that is queued. No more packets are delivered.
func (p *Peer) DisconnectNow(code uint32) {
	p.Disconnect(code)
	if p.state == Disconnecting && !p.leaving {
		p.code = code
		p.leave()
	}
}

func (p *Peer) leave() {
	p.leaving, p.probe.search = true, nil
	p.out.dropQueue(&p.table)
	p.out.queueControl(&p.table.control, kindDisconnect)
}

// close keeps the reliable queue, for Unconfirmed. A connection that had nothing left to
// do but say DISCONNECT keeps its cause.
func (p *Peer) close(cause Cause, code uint32) {
	if !p.leaving {
		p.cause, p.code = cause, code
	}
	p.state = Closed
	p.acks.clear()
	p.acks.dueAt = never
}

// trim releases the buffers that a burst has left behind.
func (p *Peer) trim() {
	p.trimAt = p.now + trimInterval
	p.acks.trim(keptBytes / 16)
	p.out.queue.trim(keptBytes / 64)
	p.out.payloads.trim(keptBytes)
	p.out.loose.trim(keptBytes)
	if p.pending != nil && p.pending.trim(p.now) {
		p.pending = nil
	}
}

// SetPaused is back-pressure. While paused, new reliable packets are left unacknowledged, so the
// sender holds on to them, and gives up after its time-out. Unsequenced packets still arrive, and
// so do unreliable ones that follow no such reliable packet on their channel.
func (p *Peer) SetPaused(paused bool) { p.paused = paused }

// SetConfig changes the limits and times. The MTU, the overhead and the checksum stay as they were agreed.
func (p *Peer) SetConfig(cfg *Config) {
	p.cfg = cfg
	if p.pending != nil {
		p.pending.limit = cfg.maxPending()
	}
}

// Excuse keeps time that the caller itself has lost from counting as the peer's silence, or as
// its lack of progress. It moves LastHeard on by as much, even past the present.
func (p *Peer) Excuse(lost time.Duration) {
	lost = max(lost, 0)
	p.heardAt += lost
	p.advancedAt += lost
	p.out.progressAt += lost
}

// State returns the stage that the connection has reached.
func (p *Peer) State() State { return p.state }

// Cause returns why the connection is ending or has ended, and the code of its DISCONNECT.
func (p *Peer) Cause() (Cause, uint32) { return p.cause, p.code }

// Stats returns what has been measured of the path.
func (p *Peer) Stats() Stats { return p.path.Stats }

// LastHeard returns when the last valid datagram came, or else when the Peer was made.
func (p *Peer) LastHeard() time.Time { return p.epoch.Add(p.heardAt) }

// LocalID returns what PeerID finds in this connection's incoming datagrams.
func (p *Peer) LocalID() uint16 { return p.inAddress & NoPeer }

// ConnectID returns the number that the client chose for this connection.
func (p *Peer) ConnectID() uint32 { return p.framing.connectID }

// ConnectData returns the 32 bits that the client sent with CONNECT.
func (p *Peer) ConnectData() uint32 { return p.connectData }

// Channels returns the number of channels.
func (p *Peer) Channels() int { return int(p.channels) }

// MTU returns the largest datagram that is sent. It is MinMTU while Connecting, and with
// Config.Probe it may change at any Receive or Flush.
func (p *Peer) MTU() int { return int(p.mtu) }

// MaxUnfragmented returns the largest packet that fits one datagram in every mode.
func (p *Peer) MaxUnfragmented() int {
	return p.room(p.mtu) - p.framing.headerSize(true) - kindUnsequenced.size()
}
