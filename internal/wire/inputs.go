package wire

const (
	// PlayerInputs covers PacketInputs, PacketCommands, PacketApplied and RecordControl.
	PlayerInputs = 1 << 3
	// CellInputs covers OpControl, OpApplied and EventCommand.
	CellInputs = 1 << 3
)

// The messages of the command stream, and their fields in wire order.
const (
	OpControl     OpKind     = 37 // Player Object
	OpApplied     OpKind     = 38 // Player Number Depth
	EventCommand  EventKind  = 18 // Player Number Tick Fraction Payload
	RecordControl RecordKind = 22 // Stream Object

	PacketInputs   = 8
	PacketCommands = 9 // to the relay
	PacketApplied  = 9 // to a player
)

const (
	// MaxCommand is the size of a command's payload.
	MaxCommand = 128
	// CommandWindow is how many commands a player may have made that the cell has not applied.
	CommandWindow = 64
)

func (op *Op) codeCommands(c *codec) {
	number(c, &op.Player)
	if op.Kind == OpControl {
		number(c, &op.Object)
		return
	}
	number(c, &op.Number)
	below(c, &op.Depth, CommandWindow+1, "depth")
}

func (e *Event) codeCommand(c *codec) {
	number(c, &e.Player)
	number(c, &e.Number)
	number(c, &e.Tick)
	u8(c, &e.Fraction)
	c.rest(&e.Payload, MaxCommand, "command")
}

// InputsHeader starts an Inputs packet: a Loose packet that keeps its own order, and so need not wait for another.
//
//	8 | sequence:var after:var | records
type InputsHeader struct {
	Sequence uint32 // counts the session's Inputs packets, from 1
	After    uint32 // how many Stream packets were sent before it
}

func (h *InputsHeader) code(c *codec) {
	c.kind(PacketInputs)
	number(c, &h.Sequence)
	number(c, &h.After)
}

// AppendInputsHeader starts a packet.
func AppendInputsHeader(dst []byte, h InputsHeader) []byte {
	return AppendVar(AppendVar(append(dst, PacketInputs), h.Sequence), h.After)
}

// ParseInputsHeader takes a whole packet, and returns its records.
func ParseInputsHeader(packet []byte) (h InputsHeader, records []byte, err error) {
	c := codec{b: packet}
	h.code(&c)
	return h, c.b, c.err
}

// Overtaken says whether the packet comes after a later one: an Inputs packet up to newest, or one of so many Stream packets.
func (h InputsHeader) Overtaken(newest, streamPackets uint32) bool {
	return int32(h.Sequence-newest) <= 0 || int32(streamPackets-h.After) > 0
}

// CommandsHeader starts a Commands packet, whose commands are numbered from First.
//
//	9 | stream:u8 first:var | commands
type CommandsHeader struct {
	Stream uint8
	First  uint32
}

// AppendCommandsHeader starts a packet.
func AppendCommandsHeader(dst []byte, h CommandsHeader) []byte {
	return AppendVar(append(dst, PacketCommands, h.Stream), h.First)
}

// ParseCommandsHeader takes a whole packet, and returns its commands.
func ParseCommandsHeader(packet []byte) (h CommandsHeader, commands []byte, err error) {
	c := codec{b: packet}
	c.kind(PacketCommands)
	u8(&c, &h.Stream)
	number(&c, &h.First)
	return h, c.b, c.err
}

// A Command is what a player does in one tick, and the time that it saw then.
//
//	tick:var fraction:u8 payload:bytes
type Command struct {
	Tick     Tick
	Fraction uint8 // in 256ths
	Payload  []byte
}

// NewCommand rounds the time to what the wire carries.
func NewCommand(seen Time, payload []byte) Command {
	seen = seen.Add(0.5 / 256)
	return Command{seen.Tick, uint8(seen.Fraction * 256), payload}
}

// Seen returns the time that the player saw.
func (m *Command) Seen() Time { return Time{m.Tick, float64(m.Fraction) / 256} }

func (m *Command) code(c *codec) {
	number(c, &m.Tick)
	u8(c, &m.Fraction)
	c.bytes(&m.Payload, MaxCommand, "command")
}

// AppendCommand appends m to a Commands packet.
func AppendCommand(dst []byte, m *Command) []byte {
	c := codec{b: dst, mode: appending}
	m.code(&c)
	return c.b
}

// ParseCommand reads the first command of b.
func ParseCommand(b []byte, m *Command) (rest []byte, err error) {
	*m = Command{}
	c := codec{b: b}
	m.code(&c)
	return c.b, c.err
}

// Applied is a whole packet. It pairs a command's number with the state that includes it, so that no loss can part them.
//
//	9 | tick:var stream:u8 received:var number:var depth:var object:var slot:var state:rest
type Applied struct {
	Tick     Tick
	Stream   uint8
	Received uint32   // the last command that the relay has
	Number   uint32   // the last command that the cell has applied
	Depth    uint32   // how many waited in the cell as the tick began
	Object   ObjectID // 0 if there is no state
	Slot     Slot
	State    []byte
}

func (a *Applied) code(c *codec) {
	c.kind(PacketApplied)
	number(c, &a.Tick)
	u8(c, &a.Stream)
	number(c, &a.Received)
	number(c, &a.Number)
	below(c, &a.Depth, CommandWindow+1, "depth")
	number(c, &a.Object)
	below(c, &a.Slot, MaxSlots, "slot")
	c.rest(&a.State, MaxState, "state")
}

// AppendApplied appends a whole packet.
func AppendApplied(dst []byte, a *Applied) []byte {
	c := codec{b: dst, mode: appending}
	a.code(&c)
	return c.b
}

// ParseApplied reads a whole packet.
func ParseApplied(packet []byte, a *Applied) error {
	*a = Applied{}
	c := codec{b: packet}
	a.code(&c)
	return c.end()
}

// AppendCommandEvent is AppendEvent for EventCommand.
func AppendCommandEvent(dst []byte, player PlayerID, number uint32, m *Command) []byte {
	dst = AppendVar(dst, uint32(2+VarSize(uint32(player))+VarSize(number)+VarSize(uint32(m.Tick))+len(m.Payload)))
	dst = AppendVar(AppendVar(append(dst, byte(EventCommand)), uint32(player)), number)
	return append(append(AppendVar(dst, uint32(m.Tick)), m.Fraction), m.Payload...)
}
