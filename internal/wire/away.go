package wire

const (
	// PlayerAway covers RecordAway and RequestAway.
	PlayerAway = 1 << 4
	// CellAway covers OpAllowAway, EventAway and EventBack.
	CellAway = 1 << 4
)

// The messages about being away, and their fields in wire order.
const (
	OpAllowAway OpKind      = 41 // Player On AwayMS
	EventAway   EventKind   = 20 // Player
	EventBack   EventKind   = 21 // Player
	RecordAway  RecordKind  = 24 // AwayMS
	RequestAway RequestKind = 11 // On
)

// MaxAwayMS is the longest time for which a player may be away: a day.
const MaxAwayMS = 24 * 60 * 60 * 1000

func (c *codec) awayMS(p *uint32) { below(c, p, MaxAwayMS+1, "the time away in ms") }
