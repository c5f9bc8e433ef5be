// Package web tests web players against a whole relay, on real sockets.
package web

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/scrape"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webdial"
	"github.com/throng-relay/throng/relay"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = time.Minute

var plainHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func onBoth(t *testing.T, test func(*testing.T, transport.Kind)) {
	for _, kind := range []transport.Kind{transport.WebSocket, transport.WebTransport} {
		t.Run(kind.String(), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A zone is a relay, a cell that echoes inputs and changes each object in each tick, and their players.
type zone struct {
	*relay.Relay
	t       *testing.T
	cell    *cell.Link
	objects int
	counter uint32
	seen    map[cell.EventKind][]cell.Event
	players []*player
	other   *zone // is stepped too
}

func newZone(t *testing.T, settings ...string) *zone {
	t.Helper()
	set := []string{"welcome.listen=127.0.0.1:0", "web.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "players.timeout=30s"}
	r, err := relay.Start(relay.Options{Set: append(set, settings...)})
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	z := &zone{Relay: r, t: t, seen: map[cell.EventKind][]cell.Event{}}
	z.cell, err = cell.Dial(r.Addrs().Cell[0], cell.Options{})
	must(t, err)
	t.Cleanup(func() { z.cell.Close() })
	z.until("the cell attaches", func() bool { return len(z.seen[cell.EventAttached]) > 0 })
	z.spawn(1)
	return z
}

func (z *zone) state() []byte {
	return binary.LittleEndian.AppendUint32(make([]byte, 0, 200), z.counter)[:200]
}

func (z *zone) spawn(count int) {
	for range count {
		z.objects++
		must(z.t, z.cell.Spawn(cell.Object{ID: cell.ObjectID(z.objects), Scope: cell.Global, State: z.state()}))
	}
}

func (z *zone) step() {
	for e := range z.cell.Poll() {
		switch e.Kind {
		case cell.EventJoin:
			must(z.t, z.cell.Accept(e.Player, nil))
		case cell.EventInput:
			must(z.t, z.cell.Call(e.Name, 0, e.Payload))
		}
		z.seen[e.Kind] = append(z.seen[e.Kind], cell.Event{Player: e.Player, Reason: e.Reason, Address: e.Address})
	}
	z.counter++
	for id := range z.objects {
		must(z.t, z.cell.SetState(cell.ObjectID(id+1), cell.Position{}, z.state()))
	}
	z.cell.EndTick()
	for _, p := range z.players {
		if !p.stalled {
			p.poll()
		}
	}
	if z.other != nil {
		z.other.step()
	}
}

func (z *zone) until(what string, happened func() bool) {
	z.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(20 * time.Millisecond) {
		if z.step(); time.Now().After(deadline) {
			for _, p := range z.players[:min(len(z.players), 3)] {
				z.t.Logf("a player has had %v, reason %v", p.count, p.reason)
				if p.dialer != nil {
					z.t.Log(p.dialer.Err())
				}
			}
			z.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// flows waits until a player has a state that the cell has yet to make.
func (z *zone) flows(p *player) {
	z.t.Helper()
	now := z.counter
	z.until("a new state arrives", func() bool { return p.latest > now })
}

func (z *zone) metric(series string) float64 {
	value, err := scrape.Value(z.t.Context(), plainHTTP, z.Addrs().Admin, series)
	must(z.t, err)
	return value
}

func (z *zone) describe(id client.PlayerID) admin.Player {
	response, err := plainHTTP.Get("http://" + z.Addrs().Admin + "/api/v1/players")
	must(z.t, err)
	defer response.Body.Close()
	var list admin.PlayerList
	must(z.t, json.NewDecoder(response.Body).Decode(&list))
	for _, described := range list.Players {
		if described.ID == uint32(id) {
			return described
		}
	}
	return admin.Player{}
}

type player struct {
	*client.Client
	dialer  *webdial.Dialer
	stalled bool
	count   map[client.EventKind]int
	calls   [][]byte
	latest  uint32
	reason  client.Reason
}

func (z *zone) dial(o webdial.Options) *player {
	p, address, options := &player{count: map[client.EventKind]int{}}, z.Addrs().Welcome[0], client.Options{NoRedirect: true}
	if o.Transport != transport.UDP {
		p.dialer = webdial.New(o)
		address, options = z.Addrs().Web, client.Options{Socket: p.dialer}
	}
	var err error
	p.Client, err = client.Dial(address, options)
	must(z.t, err)
	z.t.Cleanup(func() { p.Close() })
	z.players = append(z.players, p)
	return p
}

func (z *zone) join(o webdial.Options) *player {
	z.t.Helper()
	p := z.dial(o)
	z.flows(p)
	return p
}

func (z *zone) awaitEnd(p *player, want client.Reason) {
	z.t.Helper()
	z.until("the player is closed", func() bool { return p.count[client.EventClosed] > 0 })
	if p.reason != want {
		z.t.Fatalf("the player ended as %v, want %v", p.reason, want)
	}
}

func (p *player) poll() {
	for e := range p.Poll() {
		p.count[e.Kind]++
		switch e.Kind {
		case client.EventState:
			p.latest = binary.LittleEndian.Uint32(e.State)
		case client.EventCall:
			p.calls = append(p.calls, bytes.Clone(e.Payload))
		case client.EventClosed:
			p.reason = e.Reason
		}
	}
}

// certificate writes one into a directory, and returns the settings that use it.
func certificate(t *testing.T, dir string) (settings []string, trust *tls.Config) {
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	trust, err := webdial.WriteCertificate(cert, key)
	must(t, err)
	return []string{"web.cert_file=" + cert, "web.key_file=" + key}, trust
}

func file(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}
