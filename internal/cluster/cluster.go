// Package cluster joins relays through NATS.
//
//	cell → origin ── stream THRONG_TICKS_<zone> ──▶ edges → their players
//	cell ← origin ◀─ stream THRONG_EVENTS_<zone> ── edges ← their players
//
// Both streams carry the cell link's own bytes, numbered so that a gap is noticed. The bucket
// THRONG_RELAYS says who is there. All else is a request to throng.relay.<id>.<verb>.
//
// The engine only ever hands this package bytes to queue, so nothing here can delay it.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/portal"
)

const (
	// beat is how often an idle stream says where it has got to, and an edge asks after its origin.
	beat = 250 * time.Millisecond
	// requestTime is how long any one exchange with NATS may take before it is tried again.
	requestTime = time.Second
	// maxPortalRequests bounds the portal steps that are being answered at once.
	maxPortalRequests = 16384
)

// A Node is one relay's part in a cluster. It implements engine.Cluster.
type Node struct {
	id        string // new at each start
	born      time.Time
	config    config.Config
	log       zerolog.Logger
	trouble   zerolog.Logger // for what may repeat for as long as NATS is down
	nats      *connection
	engine    *engine.Engine
	members   members
	calls     chan zoneCall
	callBytes atomic.Int64
	admin     atomic.Pointer[string] // nil until the admin port is bound
	origin    *origin                // one of these two is set
	edge      *edge

	announcedAt time.Time // announce only

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// New starts to connect. A NATS that is down is no error: it is tried for as long as the relay runs.
func New(cfg config.Config, log zerolog.Logger) (*Node, error) {
	n := &Node{id: strings.ToLower(rand.Text()[:16]), born: time.Now(), config: cfg, log: log, trouble: logging.Limited(log), calls: make(chan zoneCall, maxZoneCalls)}
	host, _ := os.Hostname()
	n.config.Cluster.Name = cmp.Or(cfg.Cluster.Name, cmp.Or(host, "relay")+"-"+n.id[:4])
	var err error
	if n.nats, err = connect(n.config.Cluster, log); err != nil {
		return nil, err
	}
	n.ctx, n.stop = context.WithCancel(context.Background())
	if cfg.Cluster.Role == config.RoleEdge {
		n.edge = &edge{node: n}
	} else {
		n.origin = newOrigin(n)
	}
	return n, nil
}

func (n *Node) complain(err error, what string) {
	if err != nil && !errors.Is(err, context.Canceled) {
		n.trouble.Warn().Err(err).Msg(what)
	}
}

// Serve starts the node's work for an engine that was given the node as its Cluster. It refuses an origin whose zone
// is seen to have one.
func (n *Node) Serve(e *engine.Engine) error {
	n.engine = e
	err := errors.Join(n.answerPortals(), n.answerSearches())
	if n.origin != nil {
		err = errors.Join(err, n.answerZoneCalls(), n.origin.answerEdges())
	}
	if err != nil {
		return err
	}
	n.running.Go(func() { n.nats.keepOpen(n.ctx) })
	n.running.Go(n.announce)
	if n.edge != nil {
		n.running.Go(n.edge.run)
		return nil
	}
	n.running.Go(n.sendZoneCalls)
	n.running.Go(n.origin.run)
	n.running.Go(n.origin.guardZone)
	return n.origin.awaitVerdict()
}

// Health is for the metrics.
func (n *Node) Health() metrics.Cluster {
	health := metrics.Cluster{Enabled: true, Connected: n.nats.client().IsConnected(), Losses: n.nats.losses.Load()}
	if n.origin != nil {
		_, conflict := n.origin.claim.state()
		health.Conflict = conflict != nil
	}
	return health
}

// Close leaves the cluster. The engine must have been closed.
func (n *Node) Close() {
	if n.origin != nil {
		n.origin.close()
	}
	n.stop()
	n.running.Wait()
	n.nats.client().Close()
}

// Publish implements engine.Cluster.
func (n *Node) Publish(stream []byte) { n.origin.publish(stream) }

// CellLost implements engine.Cluster.
func (n *Node) CellLost() {
	if n.origin != nil {
		n.origin.cellLost()
	}
}

// patience is how long a relay may be out of touch before it is given up: as long as a player may.
func (n *Node) patience() time.Duration { return max(n.config.Players.Timeout, 8*beat) }

func subject(relay, verb string) string { return "throng.relay." + relay + "." + verb }

// An answer is the reply to any request but a portal's.
type answer[T any] struct {
	Error string `json:"error,omitempty"`
	Value T      `json:"value"`
}

// handle answers one verb, a request at a time.
func handle[Request, Reply any](n *Node, verb string, work func(Request) (Reply, error)) error {
	return n.nats.subscribe(subject(n.id, verb), func(message *nats.Msg) {
		var request Request
		var reply answer[Reply]
		err := json.Unmarshal(message.Data, &request)
		if err == nil {
			reply.Value, err = work(request)
		}
		if err != nil {
			reply.Error = err.Error()
		}
		encoded, _ := json.Marshal(reply) // our own types cannot fail
		n.complain(message.Respond(encoded), "cannot answer another relay")
	})
}

// ask sends a request to one relay, and waits for at most requestTime unless ctx has a deadline.
func ask[Reply any](ctx context.Context, n *Node, relay, verb string, request any) (Reply, error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTime)
		defer cancel()
	}
	var reply answer[Reply]
	encoded, _ := json.Marshal(request) // our own types cannot fail
	message, err := n.nats.client().RequestWithContext(ctx, subject(relay, verb), encoded)
	if err == nil {
		err = json.Unmarshal(message.Data, &reply)
	}
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply.Value, err
}

func (n *Node) answerPortals() error {
	busy := make(chan struct{}, maxPortalRequests)
	return n.nats.subscribe(subject(n.id, "portal"), func(message *nats.Msg) {
		busy <- struct{}{}
		go func() { // Await waits
			defer func() { <-busy }()
			n.complain(message.Respond(portal.Handler(n.engine.AnswerPortal).Answer(n.ctx, message.Data)), "cannot answer a portal")
		}()
	})
}

// pause waits, and says whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
