package wire

import "math"

// Time is a moment on the cell's clock: Fraction of the way from the end of Tick to the end of the next. It wraps as
// ticks do.
type Time struct {
	Tick     Tick
	Fraction float64 // from 0 to below 1
}

// Add returns the time so many ticks later, or for a negative number earlier.
func (t Time) Add(ticks float64) Time {
	sum := t.Fraction + ticks
	whole := math.Floor(sum)
	return Time{t.Tick + Tick(int64(whole)), min(sum-whole, 1-0x1p-53)}
}

// Sub returns how many ticks t is after other.
func (t Time) Sub(other Time) float64 {
	return float64(int32(t.Tick-other.Tick)) + t.Fraction - other.Fraction
}

const (
	// PlayerTime is the capability bit for RequestPing, PacketPong and calls named TeleportName.
	PlayerTime = 1 << 2
	// CellTime is the capability bit for calls named TeleportName.
	CellTime = 1 << 5

	// TeleportName is that of the call which says that its object jumped, in the tick that is its payload, a var. As a
	// call it keeps its place among the object's records, on edges too.
	TeleportName = "+throng.teleport"

	// PacketPong answers RequestPing.
	PacketPong = 6
	// MaxPong is the size of the largest.
	MaxPong = 2 + 6*MaxVar
	// RequestPing has the field Stamp, which Pong echoes.
	RequestPing RequestKind = 7
)

// Pong is the relay's view of the cell's clock.
//
//	6 | tick:var epoch:u8 stamp:var held_us:var age_us:var tick_us:var upstream_us:var
type Pong struct {
	Tick       Tick // the newest
	Epoch      uint8
	Stamp      uint32 // of the ping
	HeldUS     uint32 // since the ping came
	AgeUS      uint32 // since the tick came
	TickUS     uint32 // between ticks, or 0
	UpstreamUS uint32 // an edge's round trip to its origin
}

func (p *Pong) code(c *codec) {
	c.kind(PacketPong)
	number(c, &p.Tick)
	enum(c, &p.Epoch, Epochs-1, "epoch")
	number(c, &p.Stamp)
	number(c, &p.HeldUS)
	number(c, &p.AgeUS)
	number(c, &p.TickUS)
	number(c, &p.UpstreamUS)
}

// AppendPong appends a whole packet.
func AppendPong(dst []byte, p Pong) []byte {
	c := codec{b: dst, mode: appending}
	p.code(&c)
	return c.b
}

// ParsePong reads a whole packet.
func ParsePong(packet []byte) (p Pong, err error) {
	c := codec{b: packet}
	p.code(&c)
	return p, c.end()
}
