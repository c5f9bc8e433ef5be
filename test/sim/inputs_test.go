package sim

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/wire"
)

func TestLostChatLineDoesNotStallMovement(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(netsim.Link{Delay: 100 * time.Millisecond})
		r.awaitOwnPort(p)
		var lost atomic.Int32
		p.socket.SetFilter(func(d netsim.Datagram) bool { return !bytes.Contains(d.Data, []byte("a chat line")) || lost.Add(1) > 3 })
		stalled, had := 0, 0
		r.ticks(120, func(i int) {
			if i == 40 {
				r.must(p.Input("Chat", append(numbered(0, 8), "a chat line"...)))
			}
			r.must(p.InputUnreliable("Move", numbered(i, 8)))
			moves := len(r.cell.inputs(p.ID(), "Move"))
			if i > 10 && moves == had {
				stalled++
			}
			had = moves
		})
		equal(t, "times that the line was sent", lost.Load(), 4)
		equal(t, "chat lines", len(r.cell.inputs(p.ID(), "Chat")), 1)
		between(t, "ticks without movement", stalled, 1, 3)
		t.Logf("%d ticks without movement", stalled)
	})
}

func TestUnreliableInputsNeverFollowLaterOnes(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		p := r.join(awful())
		r.ticks(300, func(i int) {
			send := p.InputUnreliable
			if i%10 == 9 {
				send = p.Input
			}
			r.must(send("Step", numbered(i, 8)))
		})
		r.run(10 * time.Second)
		newest, unreliable := -1, 0
		for _, e := range r.cell.told(cell.EventInput, p.ID()) {
			if n := number(e.Payload); e.Flags == cell.Unreliable {
				between(t, "an unreliable input's number", n, newest+1, 300)
				unreliable++
			}
			newest = max(newest, number(e.Payload))
		}
		between(t, "unreliable inputs that arrived", unreliable, 100, 270)
	}, patient())
}

// steer is a movement rule whose state tells apart every order of commands. It also counts them.
func steer(state, command []byte) {
	binary.LittleEndian.PutUint32(state, uint32(steered(state)+1))
	binary.LittleEndian.PutUint32(state[8:], binary.LittleEndian.Uint32(state[8:])*31+uint32(number(command)))
}

func steered(state []byte) (commands int) { return int(binary.LittleEndian.Uint32(state)) }

// A pilot plays by commands, and checks that all that it predicts comes true.
type pilot struct {
	*player
	made, applied, checked int
	predicted              map[int]string // by the number of commands

	// The cell's side.
	state         []byte
	taken, missed int
	waited        int // the sum of the commands made and not yet taken, in each tick
}

// fly gives each player an object to steer, and has the cell apply their commands.
func (r *rig) fly(players ...*player) (pilots []*pilot) {
	byID := map[cell.PlayerID]*pilot{}
	for _, p := range players {
		pl := &pilot{player: p, state: make([]byte, 12), predicted: map[int]string{}}
		r.must(r.cell.Spawn(cell.Object{ID: cell.ObjectID(p.ID()), Scope: cell.Local, Owner: p.ID(), State: pl.state}))
		r.must(r.cell.Control(p.ID(), cell.ObjectID(p.ID())))
		p.onEvent, byID[p.ID()], pilots = pl.check, pl, append(pilots, pl)
	}
	r.onFrame = func() {
		for _, pl := range pilots {
			pl.command()
		}
	}
	r.onTick = func() {
		for c := range r.cell.Commands() {
			byID[c.Player].take(c)
		}
	}
	return pilots
}

func (p *pilot) command() {
	if p.frozen {
		return
	}
	for range p.CommandsDue() {
		p.made++
		p.rig.must(p.Command(numbered(p.made, 16)))
		if state := p.Predict(steer); state != nil {
			p.predicted[p.made] = string(state)
		}
	}
	p.Flush()
}

func (p *pilot) take(c cell.Command) {
	t := p.rig.t
	equal(t, "a command's number", int(c.Number), p.taken+1)
	if c.Missing {
		p.missed++
		return
	}
	p.taken++
	p.waited += p.made - p.taken
	equal(t, "a command's payload", number(c.Payload), p.taken)
	steer(p.state, c.Payload)
	p.rig.must(p.rig.cell.SetState(c.Object, at(0), p.state))
}

func (p *pilot) check(e *client.Event) {
	switch t := p.rig.t; e.Kind {
	case client.EventControl:
		p.made, p.applied = 0, 0
	case client.EventApplied:
		between(t, "the command applied", int(e.Command), p.applied, p.made)
		p.applied = int(e.Command)
		equal(t, "commands in the state", steered(e.State), p.applied)
		equal(t, "the object is in view", p.sees(e.Object), true)
		if state, ok := p.predicted[p.applied]; ok {
			equal(t, "the state", string(e.State), state)
			p.checked++
		}
		next := p.applied
		for command := range p.Unapplied() {
			next++
			equal(t, "a command to replay", number(command), next)
		}
		equal(t, "the last command to replay", next, p.made)
	default:
	}
}

func TestFewCommandsAreMissedOnABadPath(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		const ticks = 1200
		pilots := r.fly(r.joinMany(4, netsim.Link{Delay: 75 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.05})...)
		r.run(ticks * tick)
		for _, p := range pilots {
			t.Logf("%d missed, %d taken, %.1f on their way", p.missed, p.taken, float64(p.waited)/float64(p.taken))
			between(t, "ticks with a missing command", p.missed, 0, ticks/100-1)
			between(t, "commands", p.taken, ticks-30, ticks)
			between(t, "ticks from a command to its turn", p.waited/p.taken, 2, 4)
			between(t, "predictions that came true", p.checked, ticks*3/4, ticks)
		}
	})
}

func TestPredictionIsExactWhateverIsLostMergedOrDeferred(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		valve := r.attachThroughValve()
		r.must(r.cell.TuneAll(cell.Sendrate, 3))
		r.must(r.cell.SetLayout(0, "commands:u32 spare:f32/0.5 hash:u32"))
		pilots := r.fly(r.join(awful()), r.join(clean()))
		apply := r.onTick
		r.onTick = func() { // three ticks reach the relay together
			for range 1 + r.frames%14/12*2 {
				apply()
				r.cell.EndTick()
			}
			apply()
		}
		r.run(5 * time.Second)
		r.onTick = apply
		valve.shut()
		r.run(time.Second)
		valve.open()
		r.must(r.cell.Resync(pilots[1].ID()))
		pilots[1].path.SetLink(cut())
		r.run(5 * time.Second)
		pilots[1].path.SetLink(clean())
		r.run(15 * time.Second)
		for _, p := range pilots {
			between(t, "predictions that came true", p.checked, 150, 1000)
			between(t, "commands not yet applied", p.made-p.applied, 0, 20)
		}
	}, patient())
}

func TestCommandsCatchUpAfterAChangeOfAddress(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.fly(r.join(clean()))[0]
		r.run(3 * time.Second)
		p.socket.Rebind(r.newAddress())
		r.run(4 * time.Second)
		equal(t, "resumes", p.Stats().Resumes, 1)
		between(t, "ticks with a missing command", p.missed, 15, 30)
		between(t, "commands not yet applied", p.made-p.applied, 0, 8)
	})
}

func TestPlayerGetsNoMoreCommandsThanTicks(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.fly(r.join(clean()))[0]
		r.until("control", func() bool { return p.made > 0 })
		before, refused := p.taken, 0
		r.onFrame = func() {
			if err := p.Command(numbered(p.made+1, 16)); errors.Is(err, client.ErrBacklog) {
				refused++
			} else {
				p.made++
			}
		}
		r.run(200 * tick)
		between(t, "commands", p.taken-before, 195, 200)
		between(t, "commands refused", refused, 100, 200)
	})
}

func TestStunnedPlayerLearnsThatItHasNotMoved(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.fly(r.join(clean()))[0]
		p.onEvent = nil
		r.onTick = func() {
			for c := range r.cell.Commands() {
				between(t, "ticks since what the player saw", int(int32(r.cell.Tick()-c.Seen.Tick)), 1, 12)
			}
		}
		r.run(5 * time.Second)
		between(t, "commands", p.made, 90, 105)
		between(t, "steps predicted", steered(p.Predict(steer)), 1, 6)

		r.must(r.cell.SetOwner(cell.ObjectID(p.ID()), 0))
		r.run(time.Second)
		equal(t, "a prediction of another's object", p.Predict(steer) != nil, false)
	})
}

func TestCommandsStartAgainWithTheNextCell(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		equal(t, "a command before Control", errors.Is(p.Command(nil), client.ErrNotJoined), true)
		equal(t, "Control of no such object", errors.Is(r.cell.Control(p.ID(), 9), cell.ErrUnknownObject), true)
		r.fly(p)
		r.run(2 * time.Second)
		equal(t, "a large command", errors.Is(p.Command(make([]byte, 129)), client.ErrTooLarge), true)
		r.loseCell()
		r.run(time.Second)
		equal(t, "a prediction with no cell", p.Predict(steer) != nil, false)
		r.onTick = nil
		r.attach(nil)
		r.awaitReady(p)
		again := r.fly(p)[0]
		r.run(2 * time.Second)
		between(t, "predictions that came true", again.checked, 25, 40)
	})
}

func TestRelayHoldsCommandsToTheirWindow(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.greet(welcome(), wire.Hello{Capabilities: wire.PlayerInputs, Attempt: 1, Secret: secret(1)})
		id := p.awaitRecord(wire.RecordWelcome).Player
		r.must(r.cell.Control(id, 0))
		packet := wire.AppendCommandsHeader(nil, wire.CommandsHeader{Stream: p.awaitRecord(wire.RecordControl).Stream, First: 1})
		for range 2 * wire.CommandWindow {
			packet = wire.AppendCommand(packet, &wire.Command{})
		}
		p.send(packet)
		r.run(time.Second)
		taken := 0
		r.ticks(100, func(int) {
			for c := range r.cell.Commands() {
				if !c.Missing {
					taken++
				}
			}
		})
		equal(t, "commands", taken, wire.CommandWindow)
		p.send(packet[:len(packet)-1])
		p.awaitCode(wire.ReasonProtocolError.Code())
	})
}

func TestInputIsNotLostToAPacketThatHasNone(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.greet(welcome(), wire.Hello{Capabilities: wire.PlayerInputs | wire.PlayerTime, Attempt: 1, Secret: secret(1)})
		id := p.awaitRecord(wire.RecordWelcome).Player
		send := func(sequence, after uint32, request wire.Request) {
			p.send(wire.AppendRequest(wire.AppendInputsHeader(nil, wire.InputsHeader{Sequence: sequence, After: after}), &request))
		}
		move := func(n int) wire.Request { return wire.Request{Kind: wire.RequestInput, Payload: numbered(n, 4)} }
		send(1, 1, move(9)) // before its name
		p.send(wire.AppendRequest([]byte{wire.PacketStream}, &wire.Request{Kind: wire.RequestName, Text: []byte("Move")}))
		send(2, 0, move(9)) // after a later Stream packet
		send(5, 1, wire.Request{Kind: wire.RequestPing})
		send(4, 1, move(0))
		send(3, 1, move(9)) // after a later input
		send(6, 2, move(1))
		r.run(time.Second)
		counting(t, "moves", r.cell.inputs(id, "Move"), 2)
		equal(t, "drops", r.drops("input_order"), 3)
	})
}
