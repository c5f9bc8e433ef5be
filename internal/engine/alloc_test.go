package engine

import (
	"runtime"
	"testing"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
)

// In each tick every player sends an input, and gets states, a call, and objects that enter and leave.
func TestNoAllocationPerPlayerPerTick(t *testing.T) {
	const players, objects, warmUp, ticks = 200, 30, 70, 30
	for name, plain := range map[string]bool{"native": false, "plain": true} {
		t.Run(name, func(t *testing.T) {
			onStage(t, plain, func(s *stage) {
				s.attach()
				s.seat(players)
				state, stream := make([]byte, 20), ops(wire.Op{Kind: wire.OpName, Text: []byte("Ring")})
				for id := range wire.ObjectID(objects) {
					stream = append(stream, ops(wire.Op{Kind: wire.OpSpawn, Object: id + 1, Scope: wire.Local, Data: state})...)
				}
				s.endTick(stream)
				call, input := ops(wire.Op{Kind: wire.OpCall}), requests(wire.PacketLoose, wire.Request{Kind: wire.RequestInput, Payload: state[:8]})
				if plain {
					call = ops(wire.Op{Kind: wire.OpSend, Payload: state})
				}
				play := func(ticks int) {
					for range ticks {
						state[0]++
						stream = append(stream[:0], call...)
						for id := range wire.ObjectID(objects) {
							stream = wire.AppendState(stream, id+1, wire.Position{X: float32((uint32(id) + uint32(s.tick)) % objects * 4)}, state)
						}
						for i := range players {
							s.send(i, enet.Unreliable, input)
						}
						s.endTick(stream)
					}
				}
				play(warmUp)
				states, inputs, before := total(s.e.monitor.States), total(s.e.monitor.Inputs), mallocs()
				play(ticks)
				perTick := float64(mallocs()-before) / ticks
				if perTick > players/10 {
					t.Errorf("%.1f allocations a tick for %d players", perTick, players)
				}
				states, inputs = total(s.e.monitor.States)-states, total(s.e.monitor.Inputs)-inputs
				if states < players*ticks*objects/2 || inputs != players*ticks {
					t.Errorf("only %d states and %d inputs were measured", states, inputs)
				}
			})
		})
	}
}

func mallocs() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Mallocs
}
