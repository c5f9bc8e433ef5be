//go:build outside

package cluster_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/token"
	"github.com/throng-relay/throng/test/internal/stage"
)

// newKey returns the setting that gives a relay a new key, and the options of a player who knows it.
func newKey(t *testing.T) (setting string, options client.Options) {
	key := seal.GenerateKey()
	return "players.key_files=" + writeFile(t, string(key.File())), client.Options{RelayKey: key.Public().String()}
}

// A roaming socket changes to a second address when told to.
type roaming struct {
	sockets [2]client.Socket
	current atomic.Int32
}

func (r *roaming) ReadFrom(b []byte) (int, netip.AddrPort, error) {
	return r.sockets[r.current.Load()].ReadFrom(b)
}

func (r *roaming) WriteTo(b []byte, to netip.AddrPort) error {
	return r.sockets[r.current.Load()].WriteTo(b, to)
}

func (r *roaming) Close() error { return errors.Join(r.sockets[0].Close(), r.sockets[1].Close()) }

// The same journey in clear shows that the capture would find each mark.
func TestCaptureOfASealedSessionHoldsNoneOfItsMarks(t *testing.T) {
	t.Parallel()
	signingKey := writeFile(t, "a secret of at least thirty-two bytes, for tokens")
	signers, err := token.LoadKeys([]string{signingKey})
	must(t, err)
	northKey, sealed := newKey(t)
	southKey, _ := newKey(t)
	north, south := startIsland(t, secret, northKey, "token.key_files="+signingKey), startIsland(t, secret, southKey)
	for _, z := range []*zone{north, south} {
		z.game.locked(func() {
			z.game.check(z.game.link.Spawn(cell.Object{ID: 1, Scope: cell.Global, Data: []byte("marked spawn"), State: []byte("marked state")}))
		})
	}
	for name, options := range map[string]client.Options{"marked and sealed": sealed, "marked and clear": {}} {
		var mu sync.Mutex
		var capture []byte
		record := func(datagram []byte) bool {
			mu.Lock()
			defer mu.Unlock()
			capture = append(capture, datagram...)
			return true
		}
		socket := &roaming{sockets: [2]client.Socket{through(t, record).Socket, through(t, record).Socket}}
		options.Socket = socket
		options.Token, err = token.Mint(signers, "default", name, time.Minute, nil, time.Now())
		must(t, err)
		b := startBot(t, north.origin, name, options)
		settle := func(z *zone, resumes uint64) {
			stage.Await(t, name+" to be on its own port", func() (there bool) {
				b.locked(func() { there = b.client.OnOwnPort() && b.client.Stats().Resumes >= resumes })
				return there
			})
			z.game.awaitPlay(t, b)
		}
		settle(north, 0)
		socket.current.Store(1)
		settle(north, 1)
		north.game.transfer(name, south.origin.Portal, "")
		b.await(t, "transferred")
		settle(south, 1)
		stage.Await(t, "both worlds", func() bool { return b.count("sees 1 marked state") == 2 })
		mu.Lock()
		for _, mark := range []string{name, options.Token, "marked spawn", "marked state", "Count", "THRG\x01", "127.0.0.1"} {
			if found := bytes.Contains(capture, []byte(mark)); found != (options.RelayKey == "") {
				t.Errorf("%s: %q is in the capture: %v", name, mark, found)
			}
		}
		mu.Unlock()
	}
}

func TestPortalsNeverLeadOutOfEncryptionOrPastIt(t *testing.T) {
	t.Parallel()
	key, options := newKey(t)
	otherKey, _ := newKey(t)
	home, keyless, strict := startIsland(t, secret, key), startIsland(t, secret), startIsland(t, secret, otherKey, "players.encryption=required")
	sealed, open := startBot(t, home.origin, "sealed", options), startBot(t, home.origin, "open", client.Options{})
	home.game.awaitPlay(t, sealed, open)
	home.game.transfer("sealed", keyless.origin.Portal, "")
	home.game.transfer("open", strict.origin.Portal, "")
	home.game.await(t, "stays sealed encryption_required", "stays open encryption_required")
	cross(t, sealed, home, strict, strict.origin.Portal)
	cross(t, open, home, keyless, keyless.origin.Portal)
}

// The origin is full, and every relay has a key of its own.
func TestSealedPlayerIsPassedToAnEdgeAndMovedToAnother(t *testing.T) {
	t.Parallel()
	key, options := newKey(t)
	firstKey, _ := newKey(t)
	secondKey, _ := newKey(t)
	z := startZone(t, startNATS(t, "").Setting(), key, "players.encryption=required", "players.max=1")
	z.game.awaitPlay(t, startBot(t, z.origin, "early", options))
	first := z.startEdge(t, firstKey)
	z.origin.awaitMembers(t, 2)
	b := startBot(t, z.origin, "late", options)
	z.game.awaitPlay(t, b)
	z.startEdge(t, secondKey)
	first.awaitMembers(t, 3)
	first.signal(t, syscall.SIGTERM)
	b.await(t, "transferred")
	z.game.awaitPlay(t, b)
	z.game.expect(t, 2, "join late")
}

func TestKeyFileIsReadAgainOnAReload(t *testing.T) {
	t.Parallel()
	old, next := seal.GenerateKey(), seal.GenerateKey()
	file := writeFile(t, string(old.File()))
	z := startZone(t, "players.key_files="+file)
	early := startBot(t, z.origin, "early", client.Options{RelayKey: old.Public().String()})
	z.game.awaitPlay(t, early)
	must(t, os.WriteFile(file, next.File(), 0o600))
	z.origin.signal(t, syscall.SIGHUP)
	stage.Await(t, "the reload", func() bool { return strings.Contains(z.origin.Output(), "settings reloaded") })
	z.game.awaitPlay(t, early, startBot(t, z.origin, "late", client.Options{RelayKey: next.Public().String()}))
	startBot(t, z.origin, "stale", client.Options{RelayKey: old.Public().String()}).await(t, fmt.Sprint("closed ", client.ReasonWrongKey))
}
