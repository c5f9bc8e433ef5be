package samplecell

import (
	"context"
	"net"
	"testing"

	"github.com/throng-relay/throng/cell"
)

func TestAnEntityThatChangesAndDiesInOneTickSendsItsLastState(t *testing.T) {
	link, err := cell.Dial("", cell.Options{Dial: func(ctx context.Context) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	g := newGame(link, Config{TickRate: 20, Size: 100, NPCs: 1})
	g.populate()
	link.EndTick()
	pet := g.entities[0]
	g.give(pet, 0)
	g.destroy(pet)
	if g.err != nil || pet.changed != link.Tick() {
		t.Errorf("its last state is of tick %d, and it died in tick %d (error: %v)", pet.changed, link.Tick(), g.err)
	}
}
