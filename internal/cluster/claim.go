package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/throng-relay/throng/internal/config"
)

// verdictTime is how long a start waits to hold its zone: enough for an origin that has begun to drain to say so.
const verdictTime = 3 * announceEvery

// A claim is an origin's hold on its zone. Origins announce it in the list of relays, and each judges for itself:
//
//   - One that does not hold the zone takes it when no rival does.
//   - Of two that hold it, as after starting at once, the later claim is given up.
//   - A relay that announces no claims counts as holding its zone. It never gives way, and takes the zone from nobody.
type claim struct {
	mu       sync.Mutex
	since    int64 // in Unix milliseconds; 0 while the zone is not held
	conflict error // names the other origin
}

// A rival is another origin of the zone that says it holds the zone, is not draining, and is not known to be dead.
type rival struct {
	Member
	answers bool
}

func (c *claim) state() (since int64, conflict error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.since, c.conflict
}

// judge takes or gives up the zone. listed says that no origin can be missing from rivals.
func (c *claim) judge(self string, rivals []rival, listed bool, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var conflict error
	for _, r := range rivals {
		if !r.answers {
			continue // its entry runs out if it is gone
		}
		conflict = fmt.Errorf("cluster.zone: %q already has the origin %q at %s; give this relay another zone, or cluster.role = \"edge\"", r.Zone, r.Name, r.Address())
		if r.Since != 0 && cmp.Or(cmp.Compare(r.Since, c.since), cmp.Compare(r.ID, self)) < 0 {
			c.since = 0
		}
	}
	if c.since == 0 && len(rivals) == 0 && listed {
		c.since = now.UnixMilli()
	}
	if conflict != nil || c.since != 0 { // a refusal stands until the zone is held
		c.conflict = conflict
	}
}

// renew makes a claim the latest. It is for one that has lapsed from the list, since the zone may have been taken.
func (c *claim) renew(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since != 0 {
		c.since = now.UnixMilli()
	}
}

// guardZone keeps the claim up to date, and lets go of the edges when it is lost.
func (o *origin) guardZone() {
	n := o.node
	// After NATS has been away, the list fills only as the others come back.
	var settle time.Duration
	if !n.nats.client().IsConnected() {
		settle = memberLife
	}
	for ok := true; ok; ok = pause(n.ctx, beat/10) {
		watched, complete := n.members.watchedFor()
		if !complete {
			continue
		}
		sinceBefore, conflictBefore := o.claim.state()
		rivals := n.rivals()
		o.claim.judge(n.id, rivals, watched >= settle, time.Now())
		since, conflict := o.claim.state()
		switch {
		case since == 0 && conflict != nil:
			settle = memberLife
			o.dropAll(conflict)
			if sinceBefore != 0 || conflictBefore == nil {
				n.log.Error().Err(conflict).Msg("this origin takes no edges while another has its zone")
			}
		case conflict != nil && conflictBefore == nil:
			n.log.Error().Err(conflict).Msg("a second origin has started in this zone")
		case since != 0 && sinceBefore == 0:
			n.log.Info().Str("zone", n.config.Cluster.Zone).Msg("this origin has its zone")
		}
		if since != 0 || conflict != nil {
			pause(n.ctx, beat)
		}
	}
}

// rivals asks each whether it is there, because the entry of one that was killed lingers.
func (n *Node) rivals() (rivals []rival) {
	for _, m := range n.members.list(func(m Member) bool {
		return m.Zone == n.config.Cluster.Zone && m.Role == config.RoleOrigin && m.ID != n.id && !m.Standby && !m.Draining
	}) {
		if _, err := ask[statusReply](n.ctx, n, m.ID, "status", statusRequest{}); !errors.Is(err, nats.ErrNoResponders) {
			rivals = append(rivals, rival{m, err == nil})
		}
	}
	return rivals
}

// awaitVerdict returns the refusal of an origin that starts second. Without NATS there is none yet.
func (o *origin) awaitVerdict() error {
	n := o.node
	for deadline := time.Now().Add(verdictTime); n.nats.client().IsConnected() && time.Now().Before(deadline); time.Sleep(beat / 25) {
		if since, _ := o.claim.state(); since != 0 {
			return nil
		}
	}
	return n.Refusal()
}

// Refusal says why this origin may not serve its zone, or is nil.
func (n *Node) Refusal() error {
	if n.origin != nil {
		if since, conflict := n.origin.claim.state(); since == 0 {
			return conflict
		}
	}
	return nil
}
