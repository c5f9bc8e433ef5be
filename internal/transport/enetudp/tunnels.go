package enetudp

import (
	"crypto/rand"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// staleRequest is when a player has given up the attempt that a waiting handshake belongs to.
	staleRequest = 3 * time.Second
	// A tunnel waits emptyLife for its connection, and at most maxEmpty do. The oldest makes way.
	emptyLife, maxEmpty = 5 * time.Second, 16384
)

// tunnels takes the sealed datagrams that a demux gets.
//
//	Request → cookie → keyring → handshakeQueue → Reply
//	Data    → tunnel → ENet's handshake, and then conn
type tunnels struct {
	demux     *demux
	monitor   *telemetry.Monitor
	untrusted enet.Config
	keys      keyring
	queue     handshakeQueue

	proving   sync.Mutex
	cookies   *seal.Cookies
	reply     []byte
	replySize [1]int

	mu       sync.RWMutex // taken after a tunnel's and a conn's
	byKey    map[tunnelKey]*tunnel
	answered []answeredTunnel // oldest first, whether or not they have got a connection since
}

type tunnelKey struct {
	local, remote netip.AddrPort
	id            seal.TunnelID
}

type answeredTunnel struct {
	key tunnelKey
	at  time.Time
}

func newTunnels(d *demux) *tunnels {
	ts := &tunnels{demux: d, monitor: d.monitor, untrusted: d.untrusted, cookies: seal.NewCookies(), byKey: map[tunnelKey]*tunnel{}}
	ts.untrusted.Overhead = seal.Overhead
	ts.keys.keys = map[seal.KeyID]*ringKey{}
	ts.queue.answer, ts.queue.bySource = ts.answer, map[netip.Prefix][]*tunnel{}
	return ts
}

func (ts *tunnels) find(key tunnelKey) *tunnel {
	ts.mu.RLock()
	defer ts.mu.RUnlock()
	return ts.byKey[key]
}

func (ts *tunnels) receive(via udp.Socket, kind seal.Kind, key tunnelKey, datagram []byte, now time.Time) {
	switch t := ts.find(key); {
	case t != nil:
		t.Receive(via, key.remote, datagram, now)
	case kind == seal.KindData:
		ts.monitor.Dropped(telemetry.DropUnknownPeer, 1)
	default:
		ts.request(via, key, datagram, now)
	}
}

func (ts *tunnels) request(via udp.Socket, key tunnelKey, datagram []byte, now time.Time) {
	request, err := seal.ParseRequest(datagram)
	if errors.Is(err, seal.ErrVersion) {
		refuse(via, key, wire.ReasonVersion)
	}
	if err != nil {
		ts.monitor.Dropped(telemetry.DropGarbage, 1)
		return
	}
	if !ts.prove(via, key, request, now) {
		return
	}
	private := ts.keys.find(request.KeyID(), now)
	if private == nil {
		refuse(via, key, wire.ReasonWrongKey)
		ts.monitor.Dropped(telemetry.DropWrongKey, 1)
		ts.monitor.Log.Hints.Warn().Stringer("address", key.remote).Stringer("reason", wire.ReasonWrongKey).Stringer("key_id", request.KeyID()).
			Msg("a player has the wrong key: its RelayKey is not the public key of any file in players.key_files")
		return
	}
	t := &tunnel{tunnels: ts, socket: via, key: key, private: private, askedAt: now, request: *request}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	switch {
	case ts.byKey[key] != nil: // another socket loop had a copy
	case ts.queue.push(t):
		ts.byKey[key] = t
	default:
		ts.monitor.Dropped(telemetry.DropHandshakeBacklog, 1)
	}
}

// prove answers a request that lacks its cookie.
func (ts *tunnels) prove(via udp.Socket, key tunnelKey, request *seal.Request, now time.Time) (proved bool) {
	ts.proving.Lock()
	defer ts.proving.Unlock()
	ts.reply, proved = ts.cookies.Check(ts.reply[:0], request, key.local, key.remote, now)
	if !proved {
		ts.replySize[0] = len(ts.reply)
		via.Send(key.remote, ts.reply, ts.replySize[:])
	}
	return proved
}

func sendOne(via udp.Socket, to netip.AddrPort, datagram []byte) {
	via.Send(to, datagram, []int{len(datagram)})
}

func refuse(via udp.Socket, key tunnelKey, reason wire.Reason) {
	sendOne(via, key.remote, seal.AppendRefusal(nil, key.id, uint8(reason)))
}

// answer runs on a worker of the queue.
func (ts *tunnels) answer(t *tunnel) {
	if time.Since(t.askedAt) > staleRequest {
		ts.monitor.Dropped(telemetry.DropHandshakeBacklog, 1)
		ts.remove(t)
		return
	}
	reply, keys, err := t.request.Answer(t.private.private, rand.Reader)
	if err != nil {
		ts.monitor.Dropped(telemetry.DropBadSeal, 1)
		ts.remove(t)
		return
	}
	now := time.Now()
	t.open(reply, keys, now)
	ts.expire(answeredTunnel{t.key, now})
	sendOne(t.socket, t.key.remote, reply)
}

// expire notes one more tunnel that is empty, and forgets those that have been for too long.
func (ts *tunnels) expire(latest answeredTunnel) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.answered = append(ts.answered, latest)
	for len(ts.answered) > maxEmpty || latest.at.Sub(ts.answered[0].at) > emptyLife {
		oldest := ts.answered[0]
		ts.answered[0], ts.answered = answeredTunnel{}, ts.answered[1:]
		if t := ts.byKey[oldest.key]; t != nil && t.conn.Load() == nil {
			delete(ts.byKey, oldest.key)
		}
	}
}

// remove stops handing datagrams to a tunnel.
func (ts *tunnels) remove(t *tunnel) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.byKey[t.key] == t {
		delete(ts.byKey, t.key)
	}
}
