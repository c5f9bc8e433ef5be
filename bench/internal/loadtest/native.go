package loadtest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/check"
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/transport/webdial"
)

const censusEvery = time.Second

// A nativeSession plays through package client.
type nativeSession struct {
	*bot
	client   *client.Client
	web      *webdial.Dialer // nil over UDP
	game     NativeBot       // nil for the scenario's own inputs
	script   script
	ageMeter *ageMeter // probes only
	stats    client.Stats

	radius, sendrate     float32
	reliable, unreliable uint32 // numbers of the latest inputs
	auditAt              uint32
	census               schedule
	buffer               []byte
}

// demoName returns join data that reads well in the console, unless the cell needs what the bot has.
func (b *bot) demoName(data []byte) []byte {
	s := b.w.swarm.Scenario
	switch {
	case data == nil:
		return fmt.Appendf(nil, "bot %d", b.index+1)
	case b.probe && !s.World.Brawl && len(s.CellCommand) == 0:
		return fmt.Appendf(nil, "%s%d", samplewire.ProbeName, b.index+1)
	}
	return data
}

func dialNative(b *bot) (session, error) {
	s := b.w.swarm
	n := &nativeSession{bot: b}
	var options client.Options
	if b.probe {
		n.ageMeter = &ageMeter{}
		options.Data = s.probeData(b.index)
	}
	if s.Native != nil {
		n.game, options = s.Native(b.index, Meter{b.w})
	} else if s.Scenario.World.Brawl {
		n.game, options = brawler(b)
	} else if s.playback != nil {
		n.game, options = recordedPlayer(b)
	}
	if err := s.addToken(&options, b.index); err != nil {
		return nil, err
	}
	if s.endless {
		options.Data = b.demoName(options.Data)
	}
	if s.Scenario.OnWeb() && options.Socket == nil {
		n.web = s.web.dialer(s.Scenario.Transport)
		options.Socket = n.web
	} else if options.RelayKey == "" {
		options.RelayKey = s.Scenario.RelayKey
	}
	if !s.Scenario.Network.Perfect() && options.Socket == nil {
		socket, err := openSocket(s.Scenario.Network, b.rand.Uint64())
		if err != nil {
			return nil, err
		}
		options.Socket = socket
	}
	var err error
	n.client, err = client.Dial(s.address, options)
	if err != nil && options.Socket != nil {
		options.Socket.Close()
	}
	return n, err
}

func (n *nativeSession) leave() { n.client.Leave() }
func (n *nativeSession) close() { n.client.Close() }

func (n *nativeSession) wait(timeout time.Duration) {
	if untilPing := time.Until(n.ageMeter.pings.at); untilPing > 0 {
		timeout = min(timeout, untilPing)
	}
	n.client.Wait(timeout)
}

func (n *nativeSession) prefetch() {
	memory.Prefetch(n.client)
	memory.Prefetch(n.checker)
	memory.PrefetchSlice(n.script.schedules)
	memory.PrefetchSlice(n.buffer)
}

func (n *nativeSession) turn(due time.Time) {
	if n.checker != nil {
		n.checker.Prefetch()
	}
	if n.stage == playing {
		n.act(due)
	}
	if n.w.polls++; n.w.polls%timeEvery == 0 && n.ageMeter == nil && n.game == nil {
		n.timePoll()
	} else {
		n.poll()
	}
	if n.checker != nil {
		n.checker.EndPoll()
	}
	if n.ageMeter != nil {
		n.ageMeter.endPoll(&n.w.samples.ages)
	}
	stats, totals := n.client.Stats(), &n.w.totals
	if n.web != nil {
		bytes, packets := n.web.Received()
		stats.BytesReceived, stats.DatagramsReceived = uint64(bytes), uint64(packets)
	}
	totals.bytes += int64(stats.BytesReceived - n.stats.BytesReceived)
	totals.datagrams += int64(stats.DatagramsReceived - n.stats.DatagramsReceived)
	n.stats, n.ownPort = stats, n.stage == playing && n.client.OnOwnPort()
}

func (n *nativeSession) poll() {
	var states int64
	counter := n.checker
	if n.ageMeter != nil {
		counter = nil
	}
	for e := range n.client.Poll() {
		if e.Kind == client.EventState && counter != nil && counter.Count(e) {
			states++
		} else {
			n.handle(e)
		}
	}
	n.w.totals.updates += states
}

func (n *nativeSession) handle(e *client.Event) {
	if n.game != nil {
		n.game.Handle(e)
	}
	if n.checker != nil {
		n.checker.Handle(e)
	}
	switch e.Kind {
	case client.EventState, client.EventEnter:
		n.w.totals.updates++
		n.w.newestTick = max(n.w.newestTick, uint32(e.Tick))
		if n.ageMeter != nil && n.checker != nil && e.Kind == client.EventState {
			n.ageMeter.state(uint32(e.Tick))
		}
	case client.EventCall:
		n.w.totals.calls++
		if n.checker != nil {
			n.handleAnswer(e)
		}
	case client.EventJoined:
		n.welcomed(e)
	case client.EventSettings:
		n.radius, n.sendrate = e.Radius, e.Sendrate
	case client.EventCellLost, client.EventTransferred:
		n.stopChecking()
		n.w.totals.cellChanges++
	case client.EventClosed:
		if n.web != nil && n.stage == joining && n.web.Err() != nil {
			n.w.swarm.dialError.Store(new(n.web.Err()))
		}
		n.ended(e.Reason.String())
	}
}

func (n *nativeSession) welcomed(e *client.Event) {
	n.joined()
	if n.stage != playing {
		return
	}
	s, now := n.w.swarm, time.Now()
	n.reliable, n.unreliable = 0, 0
	n.script = newScript(s.Scenario.Inputs, now, n.rand)
	n.census = newSchedule(censusEvery, now, n.rand)
	if n.ageMeter != nil {
		n.ageMeter = &ageMeter{pings: newSchedule(pingEvery, now, n.rand)}
	}
	welcome, rest, ok := samplewire.Parse[samplewire.Welcome](e.Data)
	arena, _, _ := samplewire.Parse[samplewire.Arena](rest)
	isArena := welcome.Magic == samplewire.ArenaMagic && arena.TickRate > 0
	if !ok || welcome.Magic != samplewire.Magic && !isArena || welcome.TickRate == 0 || n.game != nil {
		return
	}
	s.welcome.Store(&welcome)
	n.checker = check.New(&n.w.findings, s.rules(n.full), e.Player, welcome)
	if isArena {
		n.checker.SetArena(arena)
	}
	n.checker.Tune(n.radius, n.sendrate)
	if n.index == controlProbe && !s.endless {
		n.send(samplewire.InputMeasure, true, nil, 0)
	}
}

func (n *nativeSession) act(due time.Time) {
	if n.game != nil {
		if n.script.step.next(due, n.w.swarm.Scenario.Tick()) {
			n.game.Step(n.client)
		}
		return
	}
	for input := range n.script.due(due) {
		var body []byte
		if input.Name == samplewire.InputMove && input.Size >= 8 {
			body = n.steering()
		}
		n.send(input.Name, input.Reliable, body, input.Size)
	}
	if n.checker != nil && n.checker.Begun() {
		n.measure(due)
	}
}

// steering turns a little in a town, and otherwise goes straight on.
func (n *nativeSession) steering() []byte {
	var turn float32
	if n.w.swarm.Scenario.World.Town {
		turn = (n.rand.Float32() - 0.5) / 4
	}
	return binary.LittleEndian.AppendUint32(n.script.steering[:0], math.Float32bits(turn))
}

func (n *nativeSession) measure(due time.Time) {
	if n.full && n.census.next(due, censusEvery) {
		n.send(samplewire.InputCensus, true, samplewire.Append(nil, samplewire.Census{Radius: n.radius}), 0)
	}
	if n.ageMeter != nil {
		// The ping bears the time at which it was due, so that a stall cannot hide.
		for at := n.ageMeter.pings.at; n.ageMeter.pings.next(due, pingEvery); at = n.ageMeter.pings.at {
			n.send(samplewire.InputPing, true, samplewire.Append(nil, samplewire.Ping{Sent: at.UnixNano()}), 0)
		}
	}
	for len(n.outbox) > 0 && n.send(n.outbox[0].name, true, n.outbox[0].body, 0) {
		if n.outbox[0].name == samplewire.InputAudit {
			n.auditAt = n.reliable
		}
		n.outbox = n.outbox[1:]
	}
}

// send numbers an input, and fills it up to size bytes.
func (n *nativeSession) send(name string, reliable bool, body []byte, size int) bool {
	last, input := &n.unreliable, (*client.Client).InputUnreliable
	if reliable {
		last, input = &n.reliable, (*client.Client).Input
	}
	n.buffer = samplewire.AppendNumbered(n.buffer[:0], *last+1, max(size, 4+len(body)))
	copy(n.buffer[4:], body)
	err := input(n.client, name, n.buffer)
	if err == nil {
		*last++
	} else if !errors.Is(err, client.ErrNotJoined) && !errors.Is(err, client.ErrClosed) {
		n.w.swarm.inputError.Store(new(err))
	}
	return err == nil
}

func (n *nativeSession) handleAnswer(e *client.Event) {
	switch e.Name {
	case samplewire.CallClock:
		if clock, _, ok := samplewire.Parse[samplewire.Clock](e.Payload); ok && n.ageMeter != nil {
			n.ageMeter.clock(clock)
			if n.index == controlProbe {
				n.w.swarm.receiveClock(clock, n.w.skew.estimate())
			}
		}
	case samplewire.CallPong:
		if ping, _, ok := samplewire.Parse[samplewire.Ping](e.Payload); ok {
			now := time.Now().UnixNano()
			n.w.samples.roundTrips.add(time.Duration(now-ping.Sent), 1)
			n.w.skew.narrow(skew{time.Duration(ping.CellUnixNano - now), time.Duration(ping.CellUnixNano - ping.Sent), true})
		}
	case samplewire.CallAudit:
		if audit, _, ok := samplewire.Parse[samplewire.Audit](e.Payload); ok {
			n.checker.Audit(audit, n.auditAt)
			n.audited = true
		}
	case samplewire.CallTruth:
		select {
		case n.w.swarm.pages <- append([]byte(nil), e.Payload...):
		default: // nobody asked for it
		}
	}
}
