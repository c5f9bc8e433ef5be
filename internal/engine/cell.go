package engine

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const (
	handshakeTimeout = 5 * time.Second
	// handshakeLimit is how many cells one listener lets try at once. Past it, the oldest makes way.
	handshakeLimit = 64
	// handshakeSize is more than any message of the handshake takes.
	handshakeSize = 512
	// lastWords is how long a link that is ending has to take what is queued.
	lastWords = time.Second
	// linkBuffer keeps a backlog in the uplink, where urgent inputs can overtake, and not in the kernel.
	linkBuffer = 128 << 10
)

// A linkError ends a cell link with a reason that the cell is told.
type linkError struct {
	reason wire.Reason
	text   string
}

func (e *linkError) Error() string { return e.text }

func malformed(err error) error { return &linkError{wire.ReasonFromError(err), err.Error()} }

func closeMessage(reason wire.Reason, text string) []byte {
	return wire.AppendEvent(nil, &wire.Event{Kind: wire.EventClose, Reason: reason, Text: []byte(text)})
}

func (e *Engine) acceptCells(listener net.Listener) {
	var recent []context.CancelFunc
	for {
		conn, err := listener.Accept()
		if e.ctx.Err() != nil || errors.Is(err, net.ErrClosed) {
			if conn != nil {
				_ = conn.Close()
			}
			return
		}
		if err != nil { // out of descriptors, say
			e.log.cells.Warn().Err(err).Msg("cannot accept a cell")
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if len(recent) == handshakeLimit {
			recent[0]()
			recent = recent[1:]
		}
		trying, cancel := context.WithTimeout(e.ctx, handshakeTimeout)
		recent = append(recent, cancel)
		e.running.Go(func() {
			defer cancel()
			e.serveCell(trying, conn)
		})
	}
}

// serveCell runs a link from its handshake, which ends with trying, to its close.
func (e *Engine) serveCell(trying context.Context, conn net.Conn) {
	defer conn.Close()
	cell := newCellLink(e, conn)
	interrupt := context.AfterFunc(trying, func() { _ = conn.SetDeadline(time.Now()) })
	attached, err := e.challenge(cell)
	if !interrupt() {
		err = &linkError{wire.ReasonTimeout, "the handshake took too long"}
	}
	cell.uplink.put(&cell.uplink.reports, attached) // before anything else can be
	if err == nil && !e.attached.CompareAndSwap(nil, cell) {
		err = &linkError{wire.ReasonCellBusy, "another cell is attached"}
	}
	if err != nil {
		e.refuseCell(conn, err)
		return
	}
	if buffered, ok := conn.(interface{ SetWriteBuffer(int) error }); ok {
		_ = buffered.SetWriteBuffer(linkBuffer) // only a tuning
	}
	e.mailbox.post(func() { e.attach(cell) })
	cell.run()
}

// challenge returns the Attached message for a cell that has proved the secret.
func (e *Engine) challenge(cell *cellLink) ([]byte, error) {
	body, err := readHandshake(cell.reader)
	if err != nil {
		return nil, err
	}
	hello, err := wire.ParseLinkHello(body)
	if err != nil {
		return nil, malformed(err)
	}
	var ours wire.Greeting
	_, _ = rand.Read(ours.Nonce[:]) // it cannot fail
	if _, err := cell.conn.Write(wire.AppendChallenge(nil, ours)); err != nil {
		return nil, err
	}
	if body, err = readHandshake(cell.reader); err != nil {
		return nil, err
	}
	proof, err := wire.ParseProof(body)
	if err != nil {
		return nil, malformed(err)
	}
	secret := e.secrets.Cell.Bytes()
	if !hmac.Equal(proof, wire.MAC(secret, wire.RoleCell, ours.Nonce, hello.Nonce)) {
		return nil, &linkError{wire.ReasonWrongSecret, "the cell's secret is not the relay's, or only one of them has one"}
	}
	mac := wire.MAC(secret, wire.RoleRelay, ours.Nonce, hello.Nonce)
	return wire.AppendLinkAttached(nil, wire.LinkAttached{Plain: e.plain, MAC: mac, Zone: []byte(e.fixed.Cluster.Zone)}), nil
}

func readHandshake(r *bufio.Reader) ([]byte, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	if size == 0 || size > handshakeSize {
		return nil, &linkError{wire.ReasonVersion, "this is a Throng relay's cell port, and that was no cell's handshake"}
	}
	body := make([]byte, size)
	_, err = io.ReadFull(r, body)
	return body, err
}

func (e *Engine) refuseCell(conn net.Conn, err error) {
	refusal := &linkError{wire.ReasonLeft, err.Error()}
	if errors.As(err, &refusal) {
		_ = conn.SetDeadline(time.Now().Add(lastWords))
		_, _ = conn.Write(closeMessage(refusal.reason, refusal.text)) // it is refused whether it hears or not
	}
	e.count.CellRefusal(refusal.reason.String()).Inc()
	e.log.cells.Warn().Str("address", fmt.Sprint(conn.RemoteAddr())).Stringer("reason", refusal.reason).Err(err).Msg("cell refused")
}

// cellState is what the loop keeps for as long as one cell is attached.
type cellState struct {
	lostAt     time.Time // when the cell before it went
	worldBytes int       // the most that its world has taken lately
	format     format
	views      bool
	density    time.Duration
	densityAt  time.Time
	tuned      map[world.Setting]float32
	edges      []*Edge
	tickClock
}

func (e *Engine) attach(cell *cellLink) {
	e.cell = cell
	e.log.Info().Str("address", fmt.Sprint(cell.conn.RemoteAddr())).Int("players", len(e.admission.kept)).Msg("cell attached")
	if len(e.governor.steps) > 0 {
		e.announceGovernor(0)
	}
	e.mailbox.poke() // it may have sent ticks already
}

// detach forgets the cell and its world, and keeps the players for the next one.
func (e *Engine) detach(why error) {
	cell := e.cell
	e.cell = nil
	for _, p := range slices.Clone(e.roster.players) {
		if p.viewer != nil {
			e.orphan(p)
		}
	}
	e.resetWorld()
	if e.cluster != nil {
		e.cluster.CellLost()
	}
	refusal := &linkError{wire.ReasonLeft, ""}
	errors.As(why, &refusal)
	cell.end(refusal.reason, refusal.text)
	e.attached.Store(nil)
	e.log.Warn().Err(why).Int("players", len(e.admission.kept)).Msg("cell lost")
}

func (e *Engine) resetWorld() {
	e.world = world.New(settingsOf(e.config), e.fixed.AOI.Enabled)
	e.frames = frames.NewStates()
	e.world.Restrain(e.governor.restraint())
	e.cellState = cellState{lostAt: e.now}
}

// report tells the cell of something that is about no player, if there is room.
func (e *Engine) report(event *wire.Event) {
	if e.cell != nil && !e.cell.uplink.report(event) {
		e.count.drops[dropReport].Inc()
	}
}

func (e *Engine) reportDensity() {
	if s := &e.cellState; s.density > 0 && !e.now.Before(s.densityAt) {
		s.densityAt = e.now.Add(s.density)
		e.report(&wire.Event{Kind: wire.EventDensity, Spots: e.denseSpots()})
	}
}
