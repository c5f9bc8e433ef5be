package wire

// The capability bits of a player's Hello and of Attached.
const (
	// PlayerDeltas covers PacketDeltas, RecordLayout and RequestReceived.
	PlayerDeltas = 1 << 0
	// PlayerNoRedirect asks for no RecordRedirect.
	PlayerNoRedirect = 1 << 1

	// PlayerCapabilities are all that this release knows.
	PlayerCapabilities = PlayerDeltas | PlayerNoRedirect | PlayerTime | PlayerInputs | PlayerAway
)

// The capability bits of the cell's Hello and of Challenge.
const (
	// CellLayouts covers OpLayout.
	CellLayouts = 1 << 0

	// CellCapabilities are all that this release knows.
	CellCapabilities = CellLayouts | CellTime | CellInterest | CellInputs | CellAway
)

const (
	// MaxLayouts is how many layouts one cell may set. Their ids start at 1, and 0 means none.
	MaxLayouts = 1 << 10
	// MaxLayoutText is the size of a layout's text.
	MaxLayoutText = 4 << 10
	// MaxAge is how many ticks a baseline may be older than its delta.
	MaxAge = 63
	// MaxDeltasHeader is the most that AppendDeltasHeader appends.
	MaxDeltasHeader = 3 + 2*MaxVar
)

// DeltasHeader starts a Deltas packet.
//
//	5 | tick:var epoch:u8 sequence:var keep:u8
//
// Each entry that follows starts with the number of slots that it skips:
//
//	gap:var | 1 | layout:var state:bytes    a rounded state in full
//	gap:var | 2*age+1 | delta               against the state of that many ticks ago
//	gap:var | delta                         with the age of the delta before; its first byte is even
type DeltasHeader struct {
	Tick     Tick
	Epoch    uint8
	Keep     uint8 // no delta that is to come has a baseline older than this many ticks
	Sequence uint32
}

func (h *DeltasHeader) code(c *codec) {
	c.kind(PacketDeltas)
	number(c, &h.Tick)
	enum(c, &h.Epoch, Epochs-1, "epoch")
	number(c, &h.Sequence)
	enum(c, &h.Keep, MaxAge, "keep")
}

// AppendDeltasHeader starts a packet.
func AppendDeltasHeader(dst []byte, h DeltasHeader) []byte {
	c := codec{b: dst, mode: appending}
	h.code(&c)
	return c.b
}

// ParseDeltasHeader takes a whole packet, and returns its entries.
func ParseDeltasHeader(packet []byte) (h DeltasHeader, entries []byte, err error) {
	c := codec{b: packet}
	h.code(&c)
	return h, c.b, c.err
}

// AgeMark returns the byte that gives the age of a delta's baseline. Age 0 starts a state in full.
func AgeMark(age uint8) byte { return age<<1 | 1 }

// AppendFull appends what follows the gap of a state in full.
func AppendFull(dst []byte, layout uint32, rounded []byte) []byte {
	return append(AppendVar(AppendVar(append(dst, AgeMark(0)), layout), uint32(len(rounded))), rounded...)
}

// ParseFull undoes AppendFull.
func ParseFull(b []byte) (layout uint32, rounded, rest []byte, err error) {
	c := codec{b: b}
	c.kind(AgeMark(0))
	below(&c, &layout, MaxLayouts+1, "a layout's id")
	c.bytes(&rounded, MaxState, "state")
	return layout, rounded, c.b, c.err
}
