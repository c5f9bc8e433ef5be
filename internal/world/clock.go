package world

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A clock is the world's place in time: its round, its tick and its op.
type clock struct {
	seq     uint64 // counts the ops that have an order
	era     uint32 // counts the times that eraTicks have passed
	eraTick wire.Tick

	round    uint64
	roundSeq uint64 // seq at the end of the round before
	tick     wire.Tick
	tickSeq  uint64 // seq at the end of the tick before
	now      time.Duration
	interval time.Duration // between the cell's ticks; 0 until known
	settle   time.Duration // the stillness after which a state is final
}

func (c *clock) next() uint64 {
	c.seq++
	return c.seq
}
