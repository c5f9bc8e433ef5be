package engine

import (
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A player is a session. Its fields are its goroutine's during its turn, and otherwise the loop's.
type player struct {
	e    *Engine
	wake chan *lane // a turn; closed when the session ends

	// What every turn reads comes first.
	conn     *conn
	viewer   *world.Viewer // nil while no cell knows of it
	inRound  bool          // this turn includes the world's round
	hasMail  bool
	doomed   bool
	epoch    uint8
	phase    phase
	link     world.Link // as of its last turn
	told     toldSettings
	sent     uint32 // Stream packets
	reviewAt time.Time

	id          wire.PlayerID
	in          *inbound
	secret      secret
	attempt     uint32
	source      netip.Addr
	data        []byte // from its Hello
	claims      []byte
	handover    []byte
	since       time.Time // when its phase began
	index       int       // in the roster
	place       uint64    // orders the roster
	seated      bool
	wasAccepted bool
	starting    bool
	queuePlace  int
	offer       *offer
	transfer    *transfer
	passing     bool // a newcomer on its way to another relay
	ending      ending
	names       []bool // by id: the call names that it has been told
	health      health

	confirmedRound uint64 // it has all that the rounds before this one told it
}

type phase uint8

const (
	waiting phase = iota // for a seat, or for a cell
	joining              // the cell has been asked
	playing
	ended
)

func (p phase) String() string { return [...]string{"waiting", "joining", "playing", "ended"}[p] }

// congestion is the unsent reliable data past which whatever can wait, or may be lost, is not added.
const congestion = 64 << 10

func (p *player) run() {
	for l := range p.wake {
		l.prefetchPlayers()
		p.takeTurn(l)
		l.release()
	}
}

// takeTurn works out what the player must be told, and writes it with one system call.
func (p *player) takeTurn(l *lane) {
	defer p.survive(l)
	if p.e.beforeServe != nil {
		p.e.beforeServe(p.id)
	}
	if p.inRound {
		l.update.Update(p.e.world, p.viewer, p.link)
		p.reportView(l)
	}
	p.compose(l)
	l.prefetchDetails()
	bytes := p.conn.write(l)
	if p.viewer != nil {
		p.viewer.Spend(bytes)
		l.pending = l.pending || p.viewer.Pending()
	}
	p.inRound, p.hasMail = false, false
}

func (p *player) survive(l *lane) {
	if cause := recover(); cause != nil {
		p.e.reportPanic(cause, p.conn.remote)
		l.update, l.batch, l.packet = world.Update{}, enet.Batch{}, nil
		p.inRound = false
		p.doom(l, ending{reason: wire.ReasonInternalError, abrupt: true})
	}
}

func (p *player) doom(l *lane, why ending) {
	if !p.doomed {
		p.doomed = true
		l.doomed = append(l.doomed, p)
	} else if !why.abrupt {
		return
	}
	p.ending = why
}

// compose puts all of the turn's datagrams in the lane's batch.
func (p *player) compose(l *lane) {
	c := p.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	l.packet = l.packet[:0]
	if !l.now.Before(p.reviewAt) {
		p.review(l)
	}
	switch {
	case !p.inRound:
		p.endPacket(l)
		c.peer.Flush(&l.batch, l.now)
	case p.e.plain:
		p.composePlain(l)
	default:
		p.composeNative(l)
	}
	c.peer.Seal(&l.batch)
	c.reschedule()
	l.tally.received.take(&c.received)

	unsent := c.peer.Waiting()
	p.link.Congested, p.link.Blocked = unsent > congestion, unsent > 0 && p.e.plain
	if why, over := p.verdict(); over {
		p.doom(l, why)
	}
}

// verdict says whether the session must end.
func (p *player) verdict() (why ending, over bool) {
	c, backlog := p.conn, p.conn.peer.Backlog()
	if p.viewer != nil {
		backlog += p.viewer.Held()
	}
	switch cause, code := c.peer.Cause(); {
	case c.doomed:
		return c.fault, true
	case cause == enet.CauseRemote:
		return ending{reason: wire.ReasonLeft, code: code, abrupt: true}, true
	case cause == enet.CauseTimeout:
		return ending{reason: wire.ReasonTimeout, abrupt: true}, true
	case cause == enet.CauseTooLarge:
		return ending{reason: wire.ReasonTooLarge, abrupt: true}, true
	case backlog > p.e.config.Players.Backlog+2*p.e.cellState.worldBytes: // nobody is slow for being sent the world
		return ending{reason: wire.ReasonTooSlow, abrupt: true}, true
	}
	return ending{}, false
}

// reportView tells the cell, if it has asked, of the objects that entered and left the view.
func (p *player) reportView(l *lane) {
	if !p.e.cellState.views {
		return
	}
	l.events = l.events[:0]
	for _, item := range l.update.Items {
		switch {
		case item.Kind == world.Enter:
			l.events = wire.AppendEvent(l.events, &wire.Event{Kind: wire.EventEnter, Player: p.id, Object: item.Object.ID})
		case item.Object != nil && item.InView:
			l.events = wire.AppendEvent(l.events, &wire.Event{Kind: wire.EventExit, Player: p.id, Object: item.Object.ID})
		}
	}
	if len(l.events) > 0 {
		p.e.cell.uplink.put(p.in.queue, l.events)
	}
}
