package replay

import (
	"maps"
	"slices"

	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/wire"
)

// ghost is added to the ids of recorded players whose place nobody has, so that they are not taken for live ones.
const ghost = 1 << 31

// seats puts the players who join a replay in the places of recorded ones.
type seats struct {
	wanted  []uint32                        // the recorded players to hand out, or none for all
	live    map[wire.PlayerID]wire.PlayerID // by recorded id
	waiting []wire.PlayerID
}

func (s *seats) handle(ops []byte, e wire.Event) []byte {
	if e.Kind == wire.EventJoin {
		s.waiting = append(s.waiting, e.Player)
		return wire.AppendOp(ops, &wire.Op{Kind: wire.OpAccept, Player: e.Player})
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(id wire.PlayerID) bool { return id == e.Player })
	maps.DeleteFunc(s.live, func(_, id wire.PlayerID) bool { return id == e.Player })
	return ops
}

// fill gives the free places to those who wait, lowest id first.
func (s *seats) fill(ops []byte, m *Moment) []byte {
	if len(s.waiting) == 0 {
		return ops
	}
	for _, id := range slices.Sorted(maps.Keys(m.players)) {
		p, allowed := m.players[id], len(s.wanted) == 0 || slices.Contains(s.wanted, uint32(id))
		if allowed && len(s.waiting) > 0 && s.live[id] == 0 && p.viewer != nil && p.Status&recording.Accepted != 0 {
			s.live[id], s.waiting = s.waiting[0], s.waiting[1:]
			ops = m.Cell.World.AppendPlace(ops, p.viewer, s.live[id])
		}
	}
	return ops
}

func (s *seats) vacate(ops []byte, recorded wire.PlayerID) []byte {
	if id := s.live[recorded]; id != 0 {
		delete(s.live, recorded)
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpKick, Player: id, Text: []byte("the recorded player has left")})
	}
	return ops
}

// translate appends recorded ops with the ids that their players have now.
func (s *seats) translate(ops, stream []byte) ([]byte, error) {
	var op wire.Op
	start := 0
	err := eachMessage(stream, func(body []byte, end int) error {
		message := stream[start:end]
		start = end
		if wire.OpKind(body[0]) == wire.OpState {
			ops = append(ops, message...)
			return nil
		}
		if err := wire.ParseOp(body, &op); err != nil {
			return err
		}
		op.Player, op.Owner, op.To.Player = s.now(op.Player), s.now(op.Owner), s.now(op.To.Player)
		for i, id := range op.To.List {
			op.To.List[i] = s.now(id)
		}
		ops = wire.AppendOp(ops, &op)
		return nil
	})
	return ops, err
}

func (s *seats) now(recorded wire.PlayerID) wire.PlayerID {
	if id := s.live[recorded]; id != 0 || recorded == 0 {
		return id
	}
	return recorded | ghost
}
