package sim

import (
	"bytes"
	"crypto/rand"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/wire"
)

type relayKey struct {
	public seal.PublicKey
	file   string
}

func (r *rig) newKey() relayKey {
	private, file := seal.GenerateKey(), filepath.Join(r.t.TempDir(), "relay.key")
	r.must(os.WriteFile(file, private.File(), 0o600))
	return relayKey{private.Public(), file}
}

func (r *rig) useKeys(keys ...relayKey) {
	var files []string
	for _, key := range keys {
		files = append(files, strconv.Quote(key.file))
	}
	r.apply("players.key_files=[" + strings.Join(files, ", ") + "]")
}

// encrypt gives the relay a new key as its only one.
func (r *rig) encrypt() relayKey {
	key := r.newKey()
	r.useKeys(key)
	return key
}

func (k relayKey) options() client.Options { return client.Options{RelayKey: k.public.String()} }

func (r *rig) joinSealed(key relayKey) *player {
	r.t.Helper()
	p := r.dial(clean(), key.options())
	r.awaitReady(p)
	r.awaitOwnPort(p)
	return p
}

// A capture has the datagrams of a player's socket, both ways.
type capture struct {
	mu        sync.Mutex
	datagrams []netsim.Datagram
}

func (c *capture) record(d netsim.Datagram) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.datagrams = append(c.datagrams, d)
	return true
}

func (c *capture) take() (datagrams []netsim.Datagram) {
	c.mu.Lock()
	defer c.mu.Unlock()
	datagrams, c.datagrams = c.datagrams, nil
	return datagrams
}

func isClear(d netsim.Datagram) bool {
	_, _, sealed := seal.Header(d.Data)
	return !sealed
}

func TestSealedPlayersPlayBesideClearOnes(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		const n = 200
		key := r.encrypt()
		r.cell.spawnMany(5)
		stays := key.options()
		stays.NoRedirect = true
		players := []*player{r.dial(clean(), client.Options{}), r.dial(clean(), key.options()), r.dial(awful(), key.options()), r.dial(awful(), stays)}
		r.awaitReady(players...)
		r.ticks(n, func(i int) {
			r.play(i, players)
			r.cell.moveMany(5)
			for _, p := range players {
				if i == 50 {
					p.socket.Rebind(r.newAddress())
				}
			}
		})
		r.awaitWorld(players...)
		r.checkPlayed(n, players...)
		r.awaitOwnPort(players[1])
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), len(players))
		equal(t, "bad seals", r.drops("bad_seal"), 0)
	}, patient())
}

func TestRequiredEncryptionRefusesOnlyNewcomers(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		key, early := r.encrypt(), r.join(clean())
		r.apply("players.encryption=required")
		r.awaitEnd(r.dial(clean(), client.Options{}), client.ReasonEncryptionRequired)
		equal(t, "refusals", value(r.count.Refusal("encryption_required")), 1)
		players := []*player{early, r.joinSealed(key)}
		early.socket.Rebind(r.newAddress())
		r.ticks(10, func(i int) { r.play(i, players) })
		r.checkPlayed(10, players...)
	})
}

func TestPlayerWithTheWrongKeyIsToldAndNeverSpeaksInClear(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for range 2 { // first at a relay with no key
			var c capture
			wrong := r.newKey()
			p := r.dial(clean(), wrong.options())
			p.socket.SetFilter(c.record)
			r.awaitEnd(p, client.ReasonWrongKey)
			equal(t, "anything in clear", slices.ContainsFunc(c.take(), isClear), false)
			equal(t, "the log names the key", strings.Contains(r.log.String(), `"reason":"wrong_key","key_id":"`+wrong.public.ID().String()), true)
			r.encrypt()
			r.run(20 * time.Second) // for the log's allowance
		}
		between(t, "requests counted", r.drops("wrong_key"), 2, 30)
		r.awaitEnd(r.dial(clean(), client.Options{RelayKey: strings.Repeat("0", 64)}), client.ReasonWrongKey)
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), 0)
	})
}

func TestForgedRefusalEndsNothing(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		socket := &refusing{Endpoint: r.net.Endpoint(r.newAddress(), clean())}
		options := r.encrypt().options()
		options.Socket = socket
		r.awaitReady(r.dial(clean(), options))
	})
}

// refusing answers each Request with a Refusal, ahead of the relay.
type refusing struct {
	*netsim.Endpoint
	refusal []byte
	from    netip.AddrPort
}

func (s *refusing) WriteTo(b []byte, to netip.AddrPort) error {
	if kind, id, _ := seal.Header(b); kind == seal.KindRequest {
		s.refusal, s.from = seal.AppendRefusal(nil, id, uint8(wire.ReasonWrongKey)), to
	}
	return s.Endpoint.WriteTo(b, to)
}

func (s *refusing) ReadFrom(b []byte) (int, netip.AddrPort, error) {
	if n := copy(b, s.refusal); n > 0 {
		s.refusal = nil
		return n, s.from, nil
	}
	return s.Endpoint.ReadFrom(b)
}

func TestSealedSessionNeverResumesInClear(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		key := r.encrypt()
		p := r.connectSealed(key)
		p.send(wire.AppendHello(nil, &wire.Hello{Attempt: 1, Secret: secret(1)}))
		p.awaitRecord(wire.RecordWelcome)
		for _, purpose := range []wire.Purpose{wire.PurposeResume, wire.PurposeJoin} {
			r.greet(welcome(), wire.Hello{Purpose: purpose, Attempt: 2, Secret: secret(1)}).awaitCode(wire.ReasonEncryptionRequired.Code())
		}
		equal(t, "address", r.relay.Players()[0].Address, p.socket.LocalAddr())
	})
}

// connectSealed is connect, through a tunnel.
func (r *rig) connectSealed(key relayKey) *peer {
	p := r.connect(welcome(), enet.Config{Overhead: seal.Overhead})
	handshake, err := seal.NewInitiator(key.public, 1, rand.Reader, time.Now())
	r.must(err)
	for buffer := make([]byte, enet.MaxDatagram); p.tunnel == nil; {
		r.must(p.socket.WriteTo(handshake.Request(time.Now()), welcome()))
		time.Sleep(frame)
		n, _, _ := p.socket.ReadFrom(buffer)
		p.tunnel, err = handshake.Receive(buffer[:n], time.Now())
		r.must(err)
	}
	return p
}

func TestKeysRotateWithNobodyDropped(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		old, next := r.encrypt(), r.newKey()
		players := []*player{r.joinSealed(old)}
		r.useKeys(next, old)
		players = append(players, r.joinSealed(old), r.joinSealed(next))
		r.useKeys(next)
		r.awaitEnd(r.dial(clean(), old.options()), client.ReasonWrongKey)
		equal(t, "joins refused under the old key", value(r.count.Refusal("wrong_key")), 1)

		r.run(90 * time.Second)
		for _, p := range players {
			p.socket.Rebind(r.newAddress())
		}
		r.ticks(40, func(i int) { r.play(i, players) })
		r.checkPlayed(40, players...)
		r.awaitOwnPort(players...)
		equal(t, "resumes", value(r.count.Resumes), len(players))

		players[0].Leave()
		players[1].vanish()
		r.run(90 * time.Second)
		r.awaitEnd(r.dial(clean(), old.options()), client.ReasonWrongKey)
		equal(t, "joins refused, once the key is forgotten", value(r.count.Refusal("wrong_key")), 1)

		r.must(os.WriteFile(next.file, []byte("junk"), 0o600))
		if err := r.relay.Apply(r.config); err == nil || !strings.Contains(err.Error(), next.file) {
			t.Errorf("a bad key file gives %v", err)
		}
		r.joinSealed(next)
	})
}

func TestSealedPlayerAwayOutlastsItsKey(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		p := r.joinSealed(r.encrypt())
		r.until("leave to be away", func() bool { return p.AwayAllowed() > 0 })
		r.must(p.Away())
		r.awaitAway(p, time.Second)
		r.encrypt()
		r.run(3 * time.Minute)
		p.Back()
		r.ticks(10, func(i int) { r.play(i, []*player{p}) })
		r.checkPlayed(10, p)
	}, set("players.away=10m"))
}

func TestSealedPlayerComesBackSealedFromANewAddress(t *testing.T) {
	for name, leave := range map[string]func(*rig, *player){
		"warned": func(r *rig, p *player) { r.must(p.Away()) },
		"frozen": func(_ *rig, p *player) { p.frozen = true },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.cell.spawnMany(5)
				p, tap := r.joinSealed(r.encrypt()), &capture{}
				p.socket.SetFilter(tap.record)
				calls := r.chatter(p)
				r.run(time.Second)
				leave(r, p)
				r.awaitAway(p, 12*time.Second)
				r.cell.destroy(2)
				r.run(30 * time.Second)
				tap.take()
				p.socket.Rebind(r.newAddress())
				p.frozen = false
				p.Back()
				r.run(time.Second)
				r.checkReturn(p, *calls)
				r.awaitOwnPort(p)
				datagrams := tap.take()
				equal(t, "datagrams, all sealed", len(datagrams) > 0 && !slices.ContainsFunc(datagrams, isClear), true)
			}, set("players.away=90s"))
		})
	}
}

func TestChangedCutAndReplayedDatagramsAreDroppedAndCounted(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n = 20
		key := r.encrypt()
		for _, noRedirect := range []bool{false, true} {
			options := key.options()
			options.NoRedirect = noRedirect
			socket := &meddling{Endpoint: r.net.Endpoint(r.newAddress(), clean())}
			options.Socket = socket
			p := r.dial(clean(), options)
			r.awaitReady(p)
			r.run(time.Second)
			bad, replayed := r.drops("bad_seal"), r.drops("replayed")
			socket.on = true
			r.ticks(n, func(i int) { r.play(i, []*player{p}) })
			socket.on = false
			r.checkPlayed(n, p)
			between(t, "datagrams meddled with", min(socket.sent, socket.received), n, 10*n)
			equal(t, "changed or cut, at the relay", r.drops("bad_seal")-bad, 3*socket.sent)
			equal(t, "replayed, at the relay", r.drops("replayed")-replayed, socket.sent)
			equal(t, "rejected by the player", int(p.Stats().RejectedDatagrams), 4*socket.received)
			equal(t, "resumes", p.Stats().Resumes, 0)
		}
	})
}

// meddling has a changed copy and two cut ones go before each datagram, and an exact one after it.
type meddling struct {
	*netsim.Endpoint
	on             bool
	sent, received int
	unread         [][]byte
	from           netip.AddrPort
}

func withCopies(datagram []byte, n int) [][]byte {
	original, changed := bytes.Clone(datagram), bytes.Clone(datagram)
	changed[8+n%(len(changed)-8)] ^= 1
	return [][]byte{changed, original[:len(original)-1], original[:10], original, original}
}

func (m *meddling) WriteTo(b []byte, to netip.AddrPort) (err error) {
	if !m.on {
		return m.Endpoint.WriteTo(b, to)
	}
	m.sent++
	for _, datagram := range withCopies(b, m.sent) {
		err = m.Endpoint.WriteTo(datagram, to)
	}
	return err
}

func (m *meddling) ReadFrom(b []byte) (int, netip.AddrPort, error) {
	if len(m.unread) == 0 {
		n, from, err := m.Endpoint.ReadFrom(b)
		if n == 0 || !m.on {
			return n, from, err
		}
		m.received++
		m.unread, m.from = withCopies(b[:n], m.received), from
	}
	n := copy(b, m.unread[0])
	m.unread = m.unread[1:]
	return n, m.from, nil
}

// All that a player has sent comes again from its own address, for longer than the relay waits.
func TestReplayIsNoSignOfLifeAndStartsNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var c capture
		p := r.dial(clean(), r.encrypt().options())
		p.socket.SetFilter(c.record)
		r.awaitReady(p)
		r.ticks(10, func(i int) { r.play(i, []*player{p}) })
		r.checkPlayed(10, p)
		p.frozen = true
		for sent, i := c.take(), 0; i < 12; i++ {
			for _, d := range sent {
				if d.Outbound {
					r.must(p.socket.WriteTo(d.Data, d.To))
				}
			}
			r.run(time.Second)
		}
		equal(t, "the leave", r.cell.told(cell.EventLeave, p.ID())[0].Reason, cell.ReasonTimeout)
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), 1)
		counting(t, "inputs", r.cell.inputs(p.ID(), "Count"), 10)
	})
}

func TestFullSealedDatagramsHaveOneSize(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var c capture
		p := r.joinSealed(r.encrypt())
		r.cell.spawnMany(1000)
		r.awaitWorld(p)
		p.socket.SetFilter(c.record)
		const n = 20
		r.ticks(n, func(int) { r.cell.moveMany(1000) })
		full, short := 0, 0
		for _, d := range c.take() {
			switch {
			case d.Outbound:
			case len(d.Data) == r.config.Players.MTU:
				full++
			case len(d.Data) < r.config.Players.MTU:
				short++
			default:
				t.Errorf("a datagram has %d bytes", len(d.Data))
			}
		}
		between(t, "full datagrams", full, 2*n, 100*n)
		between(t, "short ones, which end a write", short, 0, n+2)
	})
}

func TestSealedPlayerOnANarrowPath(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		key := r.encrypt()
		r.cell.spawnMany(300)
		for _, limit := range []int{1000, 576} {
			fits := func(d netsim.Datagram) bool { return len(d.Data) <= limit }
			options := key.options()
			options.Data = numbered(0, 2000)
			shrunk, born := r.joinSealed(key), r.dial(clean(), options)
			born.socket.SetFilter(fits)
			r.awaitReady(born)
			r.checkLargeMessagesPass(born)
			born.Leave()
			r.run(10 * time.Second)
			clear(shrunk.calls)
			shrunk.socket.SetFilter(fits)
			r.checkLargeMessagesPass(shrunk)
			shrunk.Leave()
			equal(t, "resumes on a path that was always narrow", born.Stats().Resumes, 0)
		}
	})
}
