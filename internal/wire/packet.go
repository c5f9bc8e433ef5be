package wire

// The first byte of a native player's ENet packets. To the relay, the records of a Stream or
// Loose packet follow it at once. To a player, see AppendHeader.
const (
	PacketHello    = 1
	PacketAttached = 2
	PacketStream   = 3
	PacketLoose    = 4
	PacketDeltas   = 5
	PacketStates   = 128 // plus the epoch
)

// MaxHello is the size of the largest Hello, with room to spare.
const MaxHello = MaxToken + MaxData + 128

// Secret names a session.
type Secret = [16]byte

// Ticket admits a player to a port of its own, or through a portal.
type Ticket = [16]byte

// Purpose says what a connection is for.
type Purpose uint8

// The purposes.
const (
	PurposeJoin Purpose = iota
	PurposeResume
	PurposeRedirect
	PurposePortal
)

// Hello opens each connection of a player.
//
//	1 | "THRG" | version:var capabilities:var purpose:u8 attempt:var secret:[16] ticket:bytes token:bytes data:bytes
type Hello struct {
	Capabilities uint32
	Purpose      Purpose
	Attempt      uint32
	Secret       Secret

	Ticket, Token, Data []byte // Ticket has at most 16 bytes, and may have fewer
}

func (h *Hello) code(c *codec) {
	c.opening()
	c.greeting(&h.Capabilities)
	enum(c, &h.Purpose, PurposePortal, "purpose")
	number(c, &h.Attempt)
	c.array(h.Secret[:])
	c.bytes(&h.Ticket, len(Ticket{}), "ticket")
	c.bytes(&h.Token, MaxToken, "token")
	c.bytes(&h.Data, MaxData, "join data")
}

// AppendHello appends a whole packet.
func AppendHello(dst []byte, h *Hello) []byte {
	c := codec{b: dst, mode: appending}
	h.code(&c)
	return c.b
}

// ParseHello returns ErrVersion for a packet that does not start as this version's Hello.
func ParseHello(packet []byte, h *Hello) error {
	*h = Hello{}
	c := codec{b: packet}
	h.code(&c)
	return c.end()
}

// Attached answers Hello.
//
//	2 | version:var capabilities:var from:var received:var
type Attached struct{ Capabilities, From, Received uint32 }

func (a *Attached) code(c *codec) {
	c.kind(PacketAttached)
	c.greeting(&a.Capabilities)
	number(c, &a.From)
	number(c, &a.Received)
}

// AppendAttached appends a whole packet.
func AppendAttached(dst []byte, a Attached) []byte {
	c := codec{b: dst, mode: appending}
	a.code(&c)
	return c.b
}

// ParseAttached reads a whole packet.
func ParseAttached(packet []byte) (a Attached, err error) {
	c := codec{b: packet}
	a.code(&c)
	return a, c.end()
}

// AppendHeader starts a Stream, Loose or States packet to a player.
//
//	kind:u8 | tick:var
func AppendHeader(dst []byte, kind uint8, tick Tick) []byte {
	return AppendVar(append(dst, kind), uint32(tick))
}

// ParseHeader undoes AppendHeader.
func ParseHeader(packet []byte) (kind uint8, tick Tick, rest []byte, err error) {
	c := codec{b: packet}
	u8(&c, &kind)
	if kind != PacketStream && kind != PacketLoose && kind < PacketStates {
		c.unknown(kind)
	}
	number(&c, &tick)
	return kind, tick, c.b, c.err
}

// AppendSlotState appends one entry of a States packet.
//
//	slot:var | state:bytes
func AppendSlotState(dst []byte, slot Slot, state []byte) []byte {
	return append(AppendVar(AppendVar(dst, uint32(slot)), uint32(len(state))), state...)
}

// ShortSlotState finds the state in the first entry of b, as b[start:end], if the slot is below
// 16,384 and the state below 128 bytes. Otherwise end is 0, and ParseSlotState must decide.
// It is small enough to be inlined.
func ShortSlotState(b []byte) (slot Slot, start, end int) {
	if len(b) < 3 {
		return 0, 0, 0
	}
	two := int(b[0] >> 7)
	high, size := int(b[1])*two, int(b[1+two])
	if end = 2 + two + size; high|size >= 0x80 || end > len(b) {
		end = 0
	}
	return Slot(int(b[0]&0x7F) | high<<7), 2 + two, end
}

// ParseSlotState reads the first entry of what follows a States packet's header.
func ParseSlotState(b []byte) (slot Slot, state, rest []byte, err error) {
	if slot, n := Var(b); n > 0 && slot < MaxSlots {
		size, m := Var(b[n:])
		if end := n + m + int(size); m > 0 && size <= MaxState && end <= len(b) {
			return Slot(slot), b[n+m : end : end], b[end:], nil
		}
	}
	c := codec{b: b}
	below(&c, &slot, MaxSlots, "slot")
	c.bytes(&state, MaxState, "state")
	return 0, nil, nil, c.err
}
