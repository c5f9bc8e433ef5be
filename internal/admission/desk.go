// Package admission decides who gets in, and when: the lobby, tokens, seats, the queue, players' own ports, and the
// seats kept for portals. It has no I/O and no clock. P is whatever the caller keeps for a player.
//
//	Greet → Queued ─────────────── NextToSeat → Seated → Remove
//	      → Passing → Enqueue ↗
//	      → Arriving → Commit ↗
package admission

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/token"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/redirect"
)

// passingLimit is how many newcomers may be on their way to another relay at once.
const passingLimit = 4096

// A Member is a player that has a session.
type Member[P any] struct {
	Player P             // the caller's
	ID     wire.PlayerID // 0 until it is seated

	Data, Claims, Handover []byte

	status  Status
	since   time.Time // when it began to wait
	secret  wire.Secret
	attempt uint32
	sealed  bool // it began so, and never goes on in clear
	source  netip.Addr
	place   int // in the queue, as it was last told
	offer   *Port[P]

	account  string     // its token's sub
	replaces *Member[P] // must be gone before this one is seated
	heir     bool       // takes the seat of the one that it replaces
}

// Status says where a member stands.
type Status uint8

// The statuses.
const (
	Queued   Status = iota // waits for a seat
	Passing                // on its way to another relay, and counts against nothing
	Arriving               // from another relay, which has not yet released it
	Seated                 // counts against players.max
	Gone
)

// Status returns where the member stands.
func (m *Member[P]) Status() Status { return m.status }

// Sealed says whether the member's session is encrypted.
func (m *Member[P]) Sealed() bool { return m.sealed }

// A Desk is one relay's admission. It is not safe for concurrent use.
type Desk[P any] struct {
	Ports *Ports[P]
	IDs   IDs

	plain, edge bool
	players     config.Players
	verifier    *token.Verifier
	useTokens   bool
	oneSession  bool
	draining    bool

	counts     [Gone]int
	byID       map[wire.PlayerID]*Member[P]
	bySecret   map[wire.Secret]*Member[P]
	byAccount  map[string]*Member[P] // the latest
	bySource   sourceCounts
	tombstones tombstones
	queue      queue[P]
	arrivals   arrivals[P]
}

// NewDesk returns a desk that Configure must be called on before anything else.
func NewDesk[P any](cfg config.Config, edge bool) *Desk[P] {
	return &Desk[P]{
		Ports: newPorts[P](cfg.Redirect.Range()), plain: cfg.Players.Protocol == config.ProtocolPlain, edge: edge,
		verifier: token.NewVerifier(nil, cfg.Cluster.Zone, cfg.Token.MaxLife),
		byID:     map[wire.PlayerID]*Member[P]{}, bySecret: map[wire.Secret]*Member[P]{}, byAccount: map[string]*Member[P]{},
		tombstones: newTombstones(), queue: newQueue[P](), arrivals: newArrivals[P](),
	}
}

// Configure takes over the limits and the token keys. After an error nothing has changed.
func (d *Desk[P]) Configure(cfg config.Config, keys *token.Keys) error {
	if d.plain && keys.Len() > 0 {
		return fmt.Errorf("token.key_files: plain players cannot present a token; use players.protocol = %q", config.ProtocolNative)
	}
	d.verifier.SetKeys(keys)
	d.players, d.useTokens, d.oneSession = cfg.Players, keys.Len() > 0, cfg.Token.OneSession
	d.queue.setRate(cfg.Players.JoinRate)
	return nil
}

// Drain has the desk seat nobody more.
func (d *Desk[P]) Drain() { d.draining = true }

// Count returns how many members have a status.
func (d *Desk[P]) Count(s Status) int { return d.counts[s] }

// Unseated returns how many members have no seat.
func (d *Desk[P]) Unseated() int { return d.counts[Queued] + d.counts[Passing] + d.counts[Arriving] }

// ByID returns the member with an id, or nil.
func (d *Desk[P]) ByID(id wire.PlayerID) *Member[P] { return d.byID[id] }

// A Decision answers a Hello.
type Decision[P any] struct {
	Action   Action
	Reason   wire.Reason // with Refuse
	Member   *Member[P]
	Port     *Port[P]   // with Redirect
	Replaced *Member[P] // with Start: has the same account, and must be ended
}

// Action is what to do with the connection that said Hello.
type Action uint8

// The actions.
const (
	Refuse   Action = iota
	Start           // a session for the new member
	Resume          // move the member's session to it
	Redirect        // move the member's session to it, and give it the port
)

func refusal[P any](reason wire.Reason) Decision[P] { return Decision[P]{Reason: reason} }

// Greet decides about a connection's Hello, which for a plain player is empty. It calls canPassOn to learn whether
// another relay has room for a newcomer.
func (d *Desk[P]) Greet(hello *wire.Hello, peer transport.Peer, now time.Time, canPassOn func() bool) Decision[P] {
	m := d.bySecret[hello.Secret]
	reason, ended := d.tombstones.reasons[hello.Secret]
	switch {
	case peer.Sealing == transport.Clear && (m != nil && m.sealed || m == nil && d.requiresSealing() && hello.Purpose != wire.PurposeResume):
		return refusal[P](wire.ReasonEncryptionRequired)
	case d.Ports.offers[peer.Local] != nil || hello.Purpose == wire.PurposeRedirect:
		return d.Ports.claim(m, hello, peer.Local, now)
	case m != nil && hello.Attempt <= m.attempt:
		return refusal[P](wire.ReasonTicketReplayed)
	case m != nil:
		m.attempt = hello.Attempt
		return Decision[P]{Action: Resume, Member: m}
	case ended:
		return refusal[P](reason)
	case hello.Purpose == wire.PurposeResume:
		return refusal[P](wire.ReasonSessionUnknown)
	case hello.Purpose == wire.PurposePortal:
		return d.arrive(hello, peer, now)
	case peer.Sealing == transport.SealedRetired:
		return refusal[P](wire.ReasonWrongKey)
	}
	return d.join(hello, peer, now, canPassOn)
}

func (d *Desk[P]) requiresSealing() bool { return d.players.Encryption == config.EncryptionRequired }

func (d *Desk[P]) join(hello *wire.Hello, peer transport.Peer, now time.Time, canPassOn func() bool) Decision[P] {
	var old *Member[P]
	if d.oneSession && d.useTokens {
		old = d.Holder(d.verifier.ClaimedSubject(string(hello.Token)))
	}
	source := sourceOf(peer.Remote)
	if limit := sessionLimit(&d.players, source); limit > 0 && d.bySource[source] >= limit && (old == nil || old.source != source) {
		return refusal[P](wire.ReasonAddressLimit)
	}
	status := Queued
	reason, refused := d.refusesSeat()
	switch {
	case old != nil && old.status != Passing && !d.draining: // it takes the old one's place, however full the relay is
	case (d.draining && d.edge || d.occupancy() >= d.players.Max) && d.counts[Passing] < passingLimit && canPassOn():
		status = Passing
	case refused:
		return refusal[P](reason)
	}
	var claims []byte
	if d.useTokens { // last, because it spends the token
		var err error
		claims, err = d.verifier.Verify(string(hello.Token), now)
		if err != nil {
			return refusal[P](tokenReason(err))
		}
	}
	m := d.add(hello, peer, status, now)
	m.Claims = claims
	old = d.takeAccount(m)
	switch {
	case status != Queued:
	case m.heir:
		d.queue.kept = append(d.queue.kept, m)
	default:
		d.queue.waiting = append(d.queue.waiting, m)
	}
	return Decision[P]{Action: Start, Member: m, Replaced: old}
}

// occupancy counts the players that have a seat, wait for one, or have one kept for them.
func (d *Desk[P]) occupancy() int {
	return d.counts[Seated] + d.counts[Queued] + d.counts[Arriving] + d.arrivals.empty
}

func (d *Desk[P]) refusesSeat() (wire.Reason, bool) {
	if d.draining {
		return wire.ReasonDraining, true
	}
	return wire.ReasonFull, d.occupancy() >= d.players.Max+d.players.Queue
}

func (d *Desk[P]) add(hello *wire.Hello, peer transport.Peer, status Status, now time.Time) *Member[P] {
	m := &Member[P]{Data: hello.Data, status: status, since: now, secret: hello.Secret, attempt: hello.Attempt, source: sourceOf(peer.Remote)}
	m.sealed = peer.Sealing != transport.Clear && (peer.Sealing != transport.SealedUnproved || d.requiresSealing())
	d.counts[status]++
	d.bySource.add(m.source, 1)
	if !d.plain {
		d.bySecret[m.secret] = m
	}
	return m
}

func (d *Desk[P]) setStatus(m *Member[P], status Status) {
	d.counts[m.status]--
	m.status = status
	if status != Gone {
		d.counts[status]++
	}
}

// Remove forgets a member, but for the reason, which it is told if it tries to resume.
func (d *Desk[P]) Remove(m *Member[P], reason wire.Reason, now time.Time) {
	d.setStatus(m, Gone)
	d.Ports.Withdraw(m)
	d.bySource.add(m.source, -1)
	if d.byAccount[m.account] == m {
		delete(d.byAccount, m.account)
	}
	if d.byID[m.ID] == m {
		delete(d.byID, m.ID)
	}
	if !d.plain {
		delete(d.bySecret, m.secret)
		d.tombstones.add(m.secret, reason, now)
	}
}

// Check returns what is inconsistent in the desk's own books, for tests.
func (d *Desk[P]) Check() error {
	var counts [Gone]int
	for _, m := range d.bySecret {
		counts[m.status]++
		if m.status == Seated && d.byID[m.ID] != m {
			return fmt.Errorf("seated player %d is not found by its id", m.ID)
		}
	}
	if !d.plain && counts != d.counts {
		return fmt.Errorf("members by status are %v, but counted as %v", counts, d.counts)
	}
	members := 0
	for _, n := range d.bySource {
		members += n
	}
	if members != d.counts[Seated]+d.Unseated() {
		return fmt.Errorf("%d members by address, but %v by status", members, d.counts)
	}
	return errors.Join(d.queue.check(d.counts[Queued]), d.arrivals.check(), d.Ports.check())
}

func tokenReason(err error) wire.Reason {
	switch {
	case errors.Is(err, token.ErrMissing):
		return wire.ReasonTokenMissing
	case errors.Is(err, token.ErrExpired):
		return wire.ReasonTokenExpired
	case errors.Is(err, token.ErrReplayed):
		return wire.ReasonTokenReplayed
	case errors.Is(err, token.ErrWrongZone):
		return wire.ReasonTokenWrongZone
	case errors.Is(err, token.ErrAlgorithm):
		return wire.ReasonTokenAlgorithm
	}
	return wire.ReasonTokenInvalid
}

// redeem spends a ticket, or returns the reason to refuse it.
func redeem[T any](tickets *redirect.Tickets[T], ticket []byte, now time.Time) (value T, reason wire.Reason, ok bool) {
	if len(ticket) != len(redirect.Ticket{}) {
		return value, wire.ReasonTicketInvalid, false
	}
	value, err := tickets.Redeem(redirect.Ticket(ticket), now)
	switch {
	case errors.Is(err, redirect.ErrExpiredTicket):
		return value, wire.ReasonTicketExpired, false
	case errors.Is(err, redirect.ErrUsedTicket):
		return value, wire.ReasonTicketReplayed, false
	}
	return value, wire.ReasonTicketInvalid, err == nil
}
