package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/portal"
)

const (
	bucket        = "THRONG_RELAYS"
	announceEvery = 500 * time.Millisecond
	memberLife    = 3 * time.Second
	maxMembers    = 4096
	maxEntry      = 4 << 10
)

// A Member is what a relay says of itself.
type Member struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Zone       string `json:"zone"`
	Role       string `json:"role"`
	Host       string `json:"host"` // of its welcome port
	Port       uint16 `json:"port"`
	Players    int    `json:"players"` // seated or waiting
	PlayersMax int    `json:"players_max"`
	Ready      bool   `json:"ready"`
	Draining   bool   `json:"draining"`
	Standby    bool   `json:"standby,omitempty"` // an origin that does not hold its zone
	Since      int64  `json:"since,omitempty"`   // of an origin's claim
	Console    string `json:"console,omitempty"` // its URL

	heardAt time.Time
}

// Address returns the member's welcome address.
func (m Member) Address() string { return net.JoinHostPort(m.Host, strconv.Itoa(int(m.Port))) }

// members is this relay's copy of the bucket, so that the engine never waits to read it.
type members struct {
	mu         sync.Mutex
	byID       map[string]Member
	completeAt time.Time // since when the watch has had the whole bucket; zero without a watch
}

func (m *members) setComplete(at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.completeAt = at
}

func (m *members) watchedFor() (d time.Duration, complete bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.completeAt), !m.completeAt.IsZero()
}

// update takes an entry of the bucket. A deleted one is empty.
func (m *members) update(id string, entry []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var member Member
	delete(m.byID, id)
	if len(id)+len(entry) <= maxEntry && json.Unmarshal(entry, &member) == nil && len(m.byID) < maxMembers {
		if m.byID == nil {
			m.byID = map[string]Member{}
		}
		member.ID, member.heardAt = id, time.Now()
		m.byID[member.ID] = member
	}
}

func (m *members) list(keep func(Member) bool) (found []Member) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, member := range m.byID {
		if time.Since(member.heardAt) > memberLife {
			delete(m.byID, id)
		} else if keep(member) {
			found = append(found, member)
		}
	}
	return found
}

// Members lists the relays that have been heard from lately, by zone, origin first. It is empty
// while NATS is down.
func (n *Node) Members() []Member {
	all := n.members.list(func(Member) bool { return true })
	slices.SortFunc(all, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(b.Role, a.Role), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// originOf returns the zone's origin that has a cell. One with a claim was there before any without. After a restart
// the old one may linger, so next the one heard last wins.
func (n *Node) originOf(zone string) (Member, bool) {
	origins := n.members.list(func(m Member) bool { return m.Zone == zone && m.Role == config.RoleOrigin && m.Ready })
	if len(origins) == 0 {
		return Member{}, false
	}
	return slices.MaxFunc(origins, func(a, b Member) int {
		return cmp.Or(cmp.Compare(min(a.Since, 1), min(b.Since, 1)), a.heardAt.Compare(b.heardAt))
	}), true
}

// Destinations implements engine.Cluster.
func (n *Node) Destinations(zone string) []portal.Destination {
	return n.destinations(func(m Member) bool { return m.Zone == zone })
}

// Peers implements engine.Cluster.
func (n *Node) Peers() []portal.Destination {
	if n.Refusal() != nil {
		return nil // they serve another cell
	}
	return n.destinations(func(m Member) bool {
		return m.Zone == n.config.Cluster.Zone && m.ID != n.id && m.Players < m.PlayersMax
	})
}

// destinations draws the relays in an order that favours room, so that many sources with the same
// slightly old list do not all choose the same one.
func (n *Node) destinations(keep func(Member) bool) []portal.Destination {
	relays := n.members.list(func(m Member) bool { return m.Ready && keep(m) })
	lot := make(map[string]float64, len(relays))
	for _, m := range relays {
		lot[m.ID] = rand.ExpFloat64() / max(float64(m.PlayersMax-m.Players), 1e-9)
	}
	slices.SortFunc(relays, func(a, b Member) int { return cmp.Compare(lot[a.ID], lot[b.ID]) })
	destinations := make([]portal.Destination, len(relays))
	for i, m := range relays {
		destinations[i] = portal.Destination{Host: m.Host, Ask: func(ctx context.Context, request []byte) ([]byte, error) {
			reply, err := n.nats.client().RequestWithContext(ctx, subject(m.ID, "portal"), request)
			if err != nil {
				return nil, err
			}
			return reply.Data, nil
		}}
	}
	return destinations
}

func (n *Node) announce() {
	for ok := true; ok; ok = pause(n.ctx, beat) {
		if n.nats.client().IsConnected() {
			n.complain(n.takePart(), "cannot use the cluster's list of relays; is JetStream on?")
		}
	}
}

// takePart keeps this relay's entry alive and reads the others, until something fails. The bucket
// is in memory, so whoever finds it missing makes it again.
func (n *Node) takePart() error {
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	watchdog := time.AfterFunc(memberLife/2, cancel)
	defer watchdog.Stop()
	list, err := n.nats.client().streams.KeyValue(ctx, bucket)
	if err != nil {
		list, err = n.nats.client().streams.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: bucket, TTL: memberLife, Storage: jetstream.MemoryStorage, Replicas: n.config.Cluster.Replicas, MaxBytes: 8 << 20,
		})
	}
	if err != nil {
		return err
	}
	watcher, err := list.WatchAll(ctx)
	if err != nil {
		return err
	}
	defer func() {
		n.members.setComplete(time.Time{})
		_ = watcher.Stop() // it stops with ctx too
		for range watcher.Updates() {
			continue // its sender may be waiting to deliver
		}
	}()
	for next := time.After(0); ; {
		select {
		case <-next:
			if err := n.putEntry(ctx, list); err != nil && n.ctx.Err() == nil {
				return err
			}
			next = time.After(announceEvery)
		case entry, open := <-watcher.Updates():
			switch {
			case !open:
				return n.withdraw(list)
			case entry == nil: // marks the end of what the bucket held
				n.members.setComplete(time.Now())
			default:
				watchdog.Reset(memberLife / 2) // our own entries prove that the watch works
				n.members.update(entry.Key(), entry.Value())
			}
		case <-ctx.Done():
			return n.withdraw(list)
		}
	}
}

func (n *Node) putEntry(ctx context.Context, list jetstream.KeyValue) error {
	began := time.Now()
	if n.origin != nil && !n.announcedAt.IsZero() && began.Sub(n.announcedAt) > memberLife {
		n.origin.claim.renew(began)
	}
	_, err := list.Put(ctx, n.id, n.describe())
	if err == nil {
		n.announcedAt = began
	}
	return err
}

// withdraw takes the entry out at once if the relay is stopping.
func (n *Node) withdraw(list jetstream.KeyValue) error {
	if n.ctx.Err() == nil {
		return context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(context.Background(), beat)
	defer cancel()
	return list.Delete(ctx, n.id)
}

func (n *Node) describe() []byte {
	status, cfg := n.engine.Status(), n.config.Cluster
	host, port := n.engine.PublicAddr()
	if host == "" { // the best guess is the address from which NATS is reached
		host, _, _ = net.SplitHostPort(n.nats.client().LocalAddr())
	}
	self := Member{
		ID: n.id, Name: cfg.Name, Zone: cfg.Zone, Role: cfg.Role, Host: host, Port: port, Console: n.consoleURL(host),
		Players: status.Players + status.Queued, PlayersMax: status.PlayersMax,
		Ready: status.CellAttached && !status.Draining, Draining: status.Draining,
	}
	if n.origin != nil {
		self.Since, _ = n.origin.claim.state()
		self.Standby = self.Since == 0
		self.Ready = self.Ready && !self.Standby
	}
	encoded, _ := json.Marshal(self) // our own types cannot fail
	return encoded
}
