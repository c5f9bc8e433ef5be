package samplecell

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

// maxRuns bounds the log of changes, at about an hour of a town of 100,000 NPCs.
const maxRuns = 1 << 25

// The referee keeps the cell's side of a load test, for the bots to check theirs against.
type referee struct {
	probes   []*player // hear when each tick ends
	testers  []*player // have begun a measurement
	finished []*player // have asked the world to stop
	stopped  bool

	summary samplewire.Summary
	runs    []samplewire.Run
	lastRun map[cell.ObjectID]int // index in runs; nil while no log is kept
}

// An account is what the cell has had from one player, and sent it.
type account struct {
	reliable, unreliable uint32 // numbers of the latest inputs
	news                 samplewire.Tally
	truth                []byte // the snapshot that it is reading
}

// count checks an input's number, and returns what follows it.
func (r *referee) count(p *player, input cell.Event) []byte {
	if len(input.Payload) < 4 {
		return nil
	}
	number, a := binary.LittleEndian.Uint32(input.Payload), &p.account
	var ok bool
	if input.Flags&cell.Unreliable != 0 {
		ok, a.unreliable = number > a.unreliable, number
	} else {
		ok, a.reliable = number == a.reliable+1, number
	}
	const largestBody = 64 // past this, every input is filler
	if len(input.Payload) > largestBody && !samplewire.IsFiller(input.Payload[largestBody:], number+largestBody-4) {
		ok = false
	}
	if !ok {
		r.summary.InputFaults++
	}
	return input.Payload[4:]
}

func (r *referee) note(event cell.Event) {
	if event.Kind == cell.EventWarning {
		r.summary.Warnings++
	}
}

func (r *referee) logChange(e *entity) {
	if r.lastRun == nil {
		return
	}
	tick := uint32(e.changed)
	if i, ok := r.lastRun[e.id]; ok && tick-r.runs[i].Last <= 1 {
		r.runs[i].Last = tick
	} else if len(r.runs) < maxRuns {
		r.lastRun[e.id] = len(r.runs)
		r.runs = append(r.runs, samplewire.Run{Object: uint32(e.id), First: tick, Last: tick})
	}
}

// logDeath is for worlds in which everything changes in every tick of its life.
func (r *referee) logDeath(e *entity) {
	if len(r.testers) > 0 && len(r.runs) < maxRuns {
		r.runs = append(r.runs, samplewire.Run{Object: uint32(e.id), Last: uint32(e.changed)})
	}
}

func (r *referee) forget(p *player) {
	r.probes, r.testers, r.finished = without(r.probes, p), without(r.testers, p), without(r.finished, p)
	if len(r.testers) == 0 {
		r.stopped, r.runs, r.lastRun = false, nil, nil
	}
}

func (g *game) answer(p *player, name string, body []byte) {
	r := &g.referee
	switch name {
	case samplewire.InputPing:
		ping, _, _ := samplewire.Parse[samplewire.Ping](body)
		ping.CellUnixNano = time.Now().UnixNano()
		g.tell(p, samplewire.CallPong, samplewire.Append(nil, ping))
	case samplewire.InputCensus:
		census, _, _ := samplewire.Parse[samplewire.Census](body)
		census.Count = g.countWithin(p.avatar.at, census.Radius)
		g.tell(p, samplewire.CallCensus, samplewire.Append(nil, census))
	case samplewire.InputMeasure:
		g.startMeasuring(p)
	case samplewire.InputStop:
		r.finished = append(without(r.finished, p), p)
	case samplewire.InputDestroyIdle:
		g.destroyIdle()
	case samplewire.InputAudit:
		g.tell(p, samplewire.CallAudit, samplewire.Append(nil, samplewire.Audit{Inputs: p.account.reliable, News: p.account.news}))
	case samplewire.InputTruth:
		if page, _, ok := samplewire.Parse[samplewire.Page](body); ok && slices.Contains(r.testers, p) {
			g.tellTruth(p, page.Index)
		}
	}
}

func (g *game) startMeasuring(p *player) {
	r := &g.referee
	if len(r.testers) == 0 {
		r.summary = samplewire.Summary{}
		if g.Town {
			r.lastRun = map[cell.ObjectID]int{}
		}
	}
	r.testers, r.stopped = append(without(r.testers, p), p), false
}

func (g *game) countWithin(at vector, radius float32) (count uint32) {
	for _, e := range g.entities {
		if radius == 0 || e.at.squaredDistance(at) <= radius*radius {
			count++
		}
	}
	return count
}

// tellTime comes last in a tick, so that state age is counted from its end.
func (g *game) tellTime() {
	r := &g.referee
	tick := uint32(g.link.Tick())
	if !r.stopped {
		r.summary.LastChange = tick
		r.stopped = len(r.testers) > 0 && !slices.ContainsFunc(r.testers, func(p *player) bool { return !slices.Contains(r.finished, p) })
	}
	g.buffer = samplewire.Append(g.buffer[:0], samplewire.Clock{Tick: tick, UnixNano: time.Now().UnixNano(), Stopped: r.stopped})
	for _, p := range r.probes {
		if p.ready {
			g.tell(p, samplewire.CallClock, g.buffer)
		}
	}
}

func (g *game) tellTruth(p *player, index uint32) {
	if index == 0 {
		p.account.truth = g.truth().Bytes()
	}
	pages := slices.Collect(slices.Chunk(p.account.truth, samplewire.PageSize))
	if index < uint32(len(pages)) {
		head := samplewire.Append(nil, samplewire.Page{Index: index, Count: uint32(len(pages))})
		g.tell(p, samplewire.CallTruth, append(head, pages[index]...))
	}
}

func (g *game) truth() samplewire.Truth {
	t := samplewire.Truth{Summary: g.referee.summary, Runs: g.referee.runs}
	entities := g.entities
	if g.IdleKnown {
		entities = slices.Concat(entities, g.idle)
	}
	for _, e := range entities {
		t.Objects = append(t.Objects, samplewire.Object{
			ID: uint32(e.id), Tick: uint32(e.changed), Owner: uint32(e.owner), X: e.at.x, Y: e.at.y,
			Calls: e.calls, Known: e.scope == cell.Known, Global: e.scope == cell.Global,
		})
	}
	return t
}
