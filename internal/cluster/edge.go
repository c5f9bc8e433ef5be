package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// An edge follows its zone's origin, and plays the cell's part towards its own engine.
type edge struct {
	node    *Node
	current atomic.Pointer[following]
}

// A following is one session with an origin.
type following struct {
	node    *Node
	origin  string
	events  *feed
	ticks   uint64        // the origin's feed
	offset  atomic.Uint64 // how much of it the engine has been given
	heardAt atomic.Int64
	rtt     atomic.Int64 // to the origin
	link    net.Conn     // to the engine
	end     context.CancelCauseFunc
}

// These two end a session without a gap: players are kept for the next cell, or are already gone.
var (
	errCellLost   = errors.New("the origin has lost its cell")
	errLinkClosed = errors.New("the relay has ended its link")
)

var errWorldTooLarge = errors.New("the world is larger than cell.backlog")

// tooLargeWait spares the origin snapshots that this edge cannot take.
const tooLargeWait = 10 * time.Second

func (e *edge) run() {
	n := e.node
	for wait := time.Duration(0); pause(n.ctx, wait); {
		wait = beat
		if origin, found := n.originOf(n.config.Cluster.Zone); found {
			err := e.follow(origin.ID)
			n.complain(err, "this edge has no stream from its origin")
			if errors.Is(err, errWorldTooLarge) {
				wait = tooLargeWait
			}
		}
	}
}

func (e *edge) follow(origin string) error {
	n := e.node
	f := &following{node: n, origin: origin, events: newFeed()}
	defer f.sayEnded()
	snapshot, err := f.attach()
	if err != nil {
		return err
	}
	e.current.Store(f)
	defer e.current.Store(nil)

	ctx, end := context.WithCancelCause(n.ctx)
	sending, stopSending := context.WithCancel(context.Background())
	ours, theirs := net.Pipe()
	f.link, f.end = ours, end
	f.heardAt.Store(int64(time.Since(n.born)))
	var parts, sender sync.WaitGroup
	sender.Go(func() { n.send(sending, f.events, n.events()) })
	parts.Go(func() { n.engine.Follow(theirs) })
	parts.Go(f.readEvents)
	parts.Go(func() {
		if _, err := ours.Write(snapshot); err == nil {
			n.consume(ctx, n.ticks(), f.take)
		}
	})
	f.watch(ctx)

	why := context.Cause(ctx)
	if !errors.Is(why, errCellLost) {
		n.engine.Abandon(wire.ReasonStreamGap)
	}
	f.flush()
	_ = ours.Close() // a pipe cannot fail to close
	parts.Wait()
	stopSending()
	sender.Wait()
	if errors.Is(why, errLinkClosed) {
		return nil // the engine has said why
	}
	return why
}

func (f *following) attach() (snapshot []byte, err error) {
	n := f.node
	ctx, cancel := context.WithTimeout(n.ctx, 3*requestTime)
	defer cancel()
	reply, err := ask[attachReply](ctx, n, f.origin, "attach", attachRequest{f.events.id, n.config.Cluster.Name, n.config.Players.Protocol, wire.Version})
	if err != nil {
		return nil, err
	}
	if reply.Snapshot > n.config.Cell.Backlog {
		return nil, fmt.Errorf("%w: it takes %d bytes", errWorldTooLarge, reply.Snapshot)
	}
	f.ticks = reply.Feed
	f.offset.Store(reply.Offset)
	for len(snapshot) < reply.Snapshot {
		piece, err := ask[[]byte](n.ctx, n, f.origin, "snapshot", snapshotRequest{f.events.id, len(snapshot)})
		if len(piece) == 0 {
			return nil, errors.Join(errors.New("the snapshot was cut short"), err)
		}
		snapshot = append(snapshot, piece...)
	}
	n.engine.UseIDs(reply.FirstID, idBlock)
	return snapshot, nil
}

func (f *following) take(c chunk) {
	if c.feed != f.ticks {
		return
	}
	bytes, err := c.from(f.offset.Load())
	if err != nil {
		f.end(err)
		return
	}
	if !c.repeated {
		f.heardAt.Store(int64(time.Since(f.node.born)))
	}
	if len(bytes) > 0 {
		_, _ = f.link.Write(bytes) // readEvents reports a closed link
		f.offset.Add(uint64(len(bytes)))
	}
}

func (f *following) readEvents() {
	buffer := make([]byte, 64<<10)
	for {
		size, err := f.link.Read(buffer)
		if f.events.write(buffer[:size]); err != nil {
			f.end(errLinkClosed)
			return
		}
	}
}

// watch asks after the origin until the session ends.
func (f *following) watch(ctx context.Context) {
	n := f.node
	for pause(ctx, beat) {
		askedAt := time.Now()
		reply, err := f.status(ctx, statusRequest{NeedIDs: n.engine.IDsLeft() < idBlock/4})
		if err == nil {
			f.measure(time.Since(askedAt))
		}
		switch {
		case reply.CellLost && f.offset.Load() >= reply.End:
			f.end(errCellLost)
		case err == nil && !reply.Known && !reply.CellLost:
			f.end(errors.New("the origin has given this edge up"))
		case time.Since(n.born)-time.Duration(f.heardAt.Load()) > n.patience():
			f.end(errors.New("nothing has come from the origin for players.timeout"))
		case reply.FirstID != 0:
			n.engine.UseIDs(reply.FirstID, idBlock)
		}
	}
}

// measure lets the round trip fall at once and rise slowly, since a busy origin answers late.
func (f *following) measure(rtt time.Duration) {
	if before := time.Duration(f.rtt.Load()); before > 0 && rtt > before {
		rtt = before + min(rtt-before, before+time.Millisecond)/8
	}
	f.rtt.Store(int64(rtt))
}

// OriginRTT implements engine.Cluster.
func (n *Node) OriginRTT() time.Duration {
	if f := n.edge.current.Load(); f != nil {
		return time.Duration(f.rtt.Load())
	}
	return 0
}

func (f *following) status(ctx context.Context, request statusRequest) (statusReply, error) {
	request.Session = f.events.id
	return ask[statusReply](ctx, f.node, f.origin, "status", request)
}

// until polls the origin until it says what done waits for, or has forgotten the session.
func (f *following) until(ctx context.Context, player wire.PlayerID, done func(statusReply) bool) {
	for wait := time.Millisecond; pause(ctx, wait); wait = min(2*wait, beat) {
		if reply, err := f.status(ctx, statusRequest{Player: player}); err == nil && (!reply.Known || done(reply)) {
			return
		}
	}
}

// flush gives the last inputs and leaves a moment to reach the cell.
func (f *following) flush() {
	ctx, cancel := context.WithTimeout(context.Background(), requestTime)
	defer cancel()
	f.until(ctx, 0, func(reply statusReply) bool { return reply.Offset == f.events.end() })
}

// sayEnded saves the origin from waiting for a time-out.
func (f *following) sayEnded() {
	_, _ = f.status(context.Background(), statusRequest{Ended: true, Reason: wire.ReasonRelayLost})
}

// AwaitLeave implements engine.Cluster.
func (n *Node) AwaitLeave(ctx context.Context, player wire.PlayerID) bool {
	if n.edge == nil {
		return true
	}
	if f := n.edge.current.Load(); f != nil {
		joined := f.events.end() // or a Join that is still on its way would look like a Leave
		f.until(ctx, player, func(reply statusReply) bool { return reply.Offset >= joined && !reply.HasPlayer })
	}
	return ctx.Err() == nil
}
