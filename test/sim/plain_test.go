package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/enet"
)

func plain() option { return set("players.protocol=plain") }

func (r *rig) joinPlain(cfg enet.Config) (*peer, cell.PlayerID) {
	r.t.Helper()
	before, p := len(r.cell.told(cell.EventReady, 0)), r.connect(welcome(), cfg)
	r.until("the player is ready", func() bool { return len(r.cell.told(cell.EventReady, 0)) > before })
	return p, r.cell.told(cell.EventReady, 0)[before].Player
}

// heard returns the packets since the last call.
func (p *peer) heard() string {
	p.rig.run(500 * time.Millisecond)
	defer func() { p.packets = nil }()
	return fmt.Sprint(p.packets)
}

func TestPlainPacketsPassUntouched(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.connect(welcome(), enet.Config{})
		p.send([]byte("early"))
		r.until("the player is ready", func() bool { return len(r.cell.ready) == 1 })
		join := r.cell.told(cell.EventJoin, 0)[0]
		equal(t, "code and channels", [2]int{int(join.Code), join.Channels}, [2]int{peerCode, peerChannels})
		equal(t, "the first packet", string(r.cell.told(cell.EventPacket, 0)[0].Payload), "early")
		for mode, flags := range map[enet.Mode]cell.Flags{enet.Reliable: 0, enet.Unreliable: cell.Unreliable, enet.Unsequenced: cell.Unsequenced} {
			r.must(p.Send(2, mode, []byte("up")))
			r.must(r.cell.Send(cell.ToAll(0), 1, 0, []byte("down"), flags))
			equal(t, "to the player", p.heard(), fmt.Sprint([]packet{{1, mode, "down"}}))
			got := r.cell.told(cell.EventPacket, join.Player)
			last := got[len(got)-1]
			equal(t, "to the cell", fmt.Sprint(last.Channel, last.Flags, string(last.Payload)), fmt.Sprint(2, flags, "up"))
		}
		p.Disconnect(9)
		r.until("the leave", func() bool { return len(r.cell.present) == 0 })
		equal(t, "the code of the leave", r.cell.told(cell.EventLeave, 0)[0].Code, 9)
	}, plain())
}

func TestPlainInterestInTheGamesFormat(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		reliable := func(data string) packet { return packet{1, enet.Reliable, data} }
		p, _ := r.joinPlain(enet.Config{})
		r.must(r.cell.Format(1, false, []byte("S:")))
		r.must(r.cell.Spawn(cell.Object{ID: 1, Position: at(500), Data: []byte("orc"), State: []byte("a"), LeaveData: []byte("gone")}))
		r.must(r.cell.Send(cell.ToAll(0), 1, 1, []byte("unseen"), cell.InView))
		equal(t, "out of view", p.heard(), "[]")

		r.must(r.cell.SetState(1, at(10), []byte("b")))
		r.must(r.cell.Send(cell.ToAll(0), 1, 1, []byte("roar"), cell.InView))
		equal(t, "on entry", p.heard(), fmt.Sprint([]packet{reliable("orc"), reliable("S:b"), reliable("roar")}))

		r.must(r.cell.SetState(1, at(11), []byte("c")))
		equal(t, "a last move", p.heard(), fmt.Sprint([]packet{{1, enet.Unreliable, "S:c"}, reliable("S:c")}))

		r.must(r.cell.SetState(1, at(500), []byte("d")))
		equal(t, "on leaving", p.heard(), fmt.Sprint([]packet{reliable("gone")}))
	}, plain())
}

func TestPlainStatesShareAPacket(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.must(r.cell.Format(0, true, []byte("S:")))
		r.cell.spawnMany(100)
		p, _ := r.joinPlain(enet.Config{})
		p.heard()
		r.cell.moveMany(100)
		r.run(time.Second)
		loose := slices.DeleteFunc(p.packets, func(p packet) bool { return p.mode == enet.Reliable })
		if len(loose) != 2 {
			t.Fatalf("2,000 bytes of states came in %d packets", len(loose))
		}
		equal(t, "bytes", len(loose[0].data)+len(loose[1].data), 2*len("S:")+100*stateSize)
		equal(t, "prefixes", loose[0].data[:2]+loose[1].data[:2], "S:S:")
	}, plain())
}

func TestPlainPlayersGetTheCellsCodes(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		kicked, id := r.joinPlain(enet.Config{})
		orphan, _ := r.joinPlain(enet.Config{})
		r.must(r.cell.Send(cell.ToPlayer(id), 0, 0, []byte("bye"), 0))
		r.must(r.cell.Kick(id, 5, ""))
		kicked.awaitCode(5)
		equal(t, "its last packet", kicked.heard(), fmt.Sprint([]packet{{0, enet.Reliable, "bye"}}))

		r.cell.onJoin = func(e cell.Event) { r.must(r.cell.Refuse(e.Player, 6, "")) }
		r.connect(welcome(), enet.Config{}).awaitCode(6)
		r.loseCell()
		orphan.awaitCode(cell.ReasonNoCell.Code())
	}, plain())
}

func TestCellIsWarnedOfCallsToPlainPlayers(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.allowWarnings = true
		p, _ := r.joinPlain(enet.Config{})
		r.must(r.cell.Call("Count", 0, nil))
		equal(t, "packets", p.heard(), "[]")
		equal(t, "warnings", len(r.cell.told(cell.EventWarning, 0)), 1)
	}, plain())
}

func TestChecksumMismatchIsHinted(t *testing.T) {
	for _, relayHasIt := range []bool{false, true} {
		t.Run(fmt.Sprint(relayHasIt), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.joinPlain(enet.Config{Checksum: relayHasIt})
				r.connect(welcome(), enet.Config{Checksum: !relayHasIt})
				r.run(time.Second)
				equal(t, "players", len(r.cell.present), 1)
				equal(t, "hinted", strings.Contains(r.log.String(), fmt.Sprint("players.checksum = ", !relayHasIt)), true)
			}, plain(), set(fmt.Sprint("players.checksum=", relayHasIt)))
		})
	}
}

func TestCompressionIsHinted(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const compressedConnect = "\xcf\xff\x00\x01 not to be read without ENet's range coder"
		r.must(r.net.Endpoint(r.newAddress(), clean()).WriteTo([]byte(compressedConnect), welcome()))
		r.run(tick)
		equal(t, "hinted", strings.Contains(r.log.String(), "compression off"), true)
	}, plain())
}

func TestPlainPlayersAreAcknowledgedAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p, _ := r.joinPlain(enet.Config{})
		for i := range 20 {
			r.step()
			time.Sleep(time.Duration(i) * time.Millisecond) // at each point of the tick
			p.send([]byte("ping"))
			start := time.Now()
			for p.poll(); p.UnconfirmedCount(0) > 0 && time.Since(start) < time.Second; p.poll() {
				time.Sleep(time.Millisecond)
				synctest.Wait()
			}
			between(t, "ms beyond the path's round trip", int((time.Since(start) - 2*clean().Delay).Milliseconds()), 0, 3)
		}
	}, plain())
}

// libenet never frees the room of an unreliable packet that has lost a fragment.
func TestLargeUnreliablePacketsGoReliably(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p, _ := r.joinPlain(enet.Config{})
		r.cell.spawn(1, cell.Local, 0)
		p.heard()
		for _, flags := range []cell.Flags{cell.Unreliable, cell.Unsequenced} {
			r.must(r.cell.Send(cell.ToAll(0), 1, 0, numbered(0, 3000), flags))
		}
		r.must(r.cell.SetState(1, at(0), numbered(0, 3000)))
		r.run(time.Second)
		equal(t, "packets", len(p.packets), 3)
		for _, got := range p.packets {
			equal(t, "the mode", got.mode, enet.Reliable)
			equal(t, "the number", number([]byte(got.data)), 0)
		}
	}, plain())
}
