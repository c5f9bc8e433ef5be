package replica

import (
	"testing"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

type players []wire.OpKind

func (p *players) Apply(op *wire.Op) { *p = append(*p, op.Kind) }

type fixture struct {
	*Replica
	players players
	yields  int
}

func newFixture() *fixture {
	return &fixture{Replica: New(config.Default(), nil, telemetry.New(zerolog.Nop(), nil))}
}

func (f *fixture) round(tick wire.Tick, ops ...wire.Op) error {
	var stream []byte
	for _, op := range append(ops, wire.Op{Kind: wire.OpEndTick, Tick: tick}) {
		stream = wire.AppendOp(stream, &op)
	}
	f.World.Begin(0, 0)
	defer f.World.Finish()
	return f.Apply(&celllink.Batch{Stream: stream, Ticks: []celllink.TickEnd{{Tick: tick, End: len(stream)}}}, &f.players, func() { f.yields++ })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOpsGoToTheWorldOrThePlayers(t *testing.T) {
	f := newFixture()
	must(t, f.round(5, wire.Op{Kind: wire.OpSpawn, Object: 1}, wire.Op{Kind: wire.OpAccept, Player: 1}, wire.Op{Kind: wire.OpDestroy, Object: 9}))
	if f.World.Objects() != 1 || len(f.players) != 1 || f.players[0] != wire.OpAccept {
		t.Errorf("%d objects, and the players got %v", f.World.Objects(), f.players)
	}
	if f.round(5) == nil {
		t.Error("a tick came twice without an error")
	}
	f.Detach()
	must(t, f.round(1))
	if f.World.Objects() != 0 {
		t.Error("the next cell has the last one's objects")
	}
}

func TestWhatTheCellTunedOutlastsOtherSettings(t *testing.T) {
	f, cfg := newFixture(), config.Default()
	must(t, f.round(1, wire.Op{Kind: wire.OpTune, Value: 33}))
	cfg.Sync.Sendrate = 7
	f.Configure(cfg)
	if s := f.World.Settings(); s.Radius != 33 || s.Sendrate != 7 {
		t.Errorf("settings are %+v", s)
	}
	f.Retune("aoi.radius")
	if radius := f.World.Settings().Radius; radius != float32(cfg.AOI.Radius) {
		t.Errorf("the radius is %v after Retune", radius)
	}
}

func TestManySlotsDoNotWaitForOnePlayer(t *testing.T) {
	for _, dead := range []int{100, manyRetired + 1} {
		f := newFixture()
		var ops []wire.Op
		for i := range dead {
			ops = append(ops, wire.Op{Kind: wire.OpSpawn, Object: 1, Scope: wire.Local, At: wire.Position{X: float32(i * 50)}}, wire.Op{Kind: wire.OpDestroy, Object: 1})
		}
		must(t, f.round(1, ops...))
		if f.yields < len(ops)/opsPerYield {
			t.Errorf("%d ops paused %d times", len(ops), f.yields)
		}
		for range slotWait {
			f.Reclaim(1)
		}
		if f.World.Retired() != dead {
			t.Errorf("%d of %d slots were freed early", dead-f.World.Retired(), dead)
		}
		f.Reclaim(1)
		if freed := f.World.Retired() == 0; freed != (dead > manyRetired) || freed != (f.Reclaimed() > 1) {
			t.Errorf("of %d slots, %d still wait, and players must have confirmed round %d", dead, f.World.Retired(), f.Reclaimed())
		}
	}
}
