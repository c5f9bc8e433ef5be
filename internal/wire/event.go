package wire

import "net/netip"

// EventKind is the kind of a message to the cell.
type EventKind uint8

// The events, and their fields in wire order.
const (
	EventClose          EventKind = iota + 3 // Reason Text; it may also come during the handshake
	EventJoin                                // Player Kept From RTTMS Code Channels Data Claims Handover
	EventReady                               // Player
	EventLeave                               // Player Reason Code
	EventName                                // Player Name Text
	EventInput                               // Player Name Reliable Tick Payload
	EventPacket                              // Player Channel Flags Payload
	EventStats                               // Player From RTTMS Loss
	EventEnter                               // Player Object
	EventExit                                // Player Object
	EventDensity                             // Spots
	EventGovernor                            // Level FarRate MaxVisible Radius
	EventWarning                             // Text
	EventTransferFailed                      // Player Reason
	EventZoneCall                            // Zone Text (the name) Payload
)

// Spot is a crowded square, one radius wide. X and Y are the mean of its players' foci.
type Spot struct {
	Room             RoomID
	X, Y             float32
	Players, Objects uint32
}

// Event is a message to the cell. Its Kind says which fields count.
type Event struct {
	Kind              EventKind
	Kept, Reliable    bool
	Channel, Fraction uint8
	Flags             Flags

	Player                PlayerID
	Object                ObjectID
	Reason                Reason
	Tick                  Tick
	Name                  uint32 // an id; EventName has its text in Text
	Code, Channels, RTTMS uint32
	Level, MaxVisible     uint32
	Number                uint32
	Loss, FarRate, Radius float32
	From                  netip.AddrPort
	Spots                 []Spot // the next parse reuses its memory

	Data, Claims, Handover, Payload, Text, Zone []byte
}

// ParseEvent reads a body that NextMessage returned. A cell skips ErrUnknownKind.
func ParseEvent(body []byte, e *Event) error {
	*e = Event{Spots: e.Spots[:0]}
	c := codec{b: body}
	e.code(&c)
	return c.end()
}

// AppendEvent appends e with its length.
func AppendEvent(dst []byte, e *Event) []byte {
	c := openFrame(dst)
	e.code(&c)
	return c.closeFrame(len(dst))
}

// AppendInput is AppendEvent for EventInput.
//
//	length:var | kind:u8 | player:var | name:var | reliable:u8 | tick:var | payload:rest
func AppendInput(dst []byte, player PlayerID, name uint32, reliable bool, tick Tick, payload []byte) []byte {
	dst = AppendVar(dst, uint32(2+VarSize(uint32(player))+VarSize(name)+VarSize(uint32(tick))+len(payload)))
	dst = AppendVar(append(dst, byte(EventInput)), uint32(player))
	dst = append(AppendVar(dst, name), 0)
	if reliable {
		dst[len(dst)-1] = 1
	}
	return append(AppendVar(dst, uint32(tick)), payload...)
}

func (e *Event) code(c *codec) {
	u8(c, &e.Kind)
	switch e.Kind {
	case EventJoin, EventReady, EventLeave, EventName, EventInput, EventPacket, EventStats,
		EventEnter, EventExit, EventTransferFailed, EventAway, EventBack:
		number(c, &e.Player)
		e.codeForPlayer(c)
	case EventCommand:
		e.codeCommand(c)
	case EventClose:
		number(c, &e.Reason)
		c.text(&e.Text, counted, "text")
	case EventDensity:
		e.codeSpots(c)
	case EventGovernor:
		number(c, &e.Level)
		c.float(&e.FarRate)
		number(c, &e.MaxVisible)
		c.float(&e.Radius)
	case EventWarning:
		c.text(&e.Text, toEnd, "text")
	case EventZoneCall:
		c.text(&e.Zone, counted, "zone")
		c.name(&e.Text, counted)
		c.rest(&e.Payload, MaxPayload, "payload")
	default:
		c.unknown(uint8(e.Kind))
	}
}

func (e *Event) codeForPlayer(c *codec) {
	switch e.Kind {
	case EventJoin:
		e.codeJoin(c)
	case EventLeave:
		number(c, &e.Reason)
		number(c, &e.Code)
	case EventName:
		below(c, &e.Name, MaxInputNames, "a name's id")
		c.name(&e.Text, toEnd)
	case EventInput:
		below(c, &e.Name, MaxInputNames, "a name's id")
		c.boolean(&e.Reliable)
		number(c, &e.Tick)
		c.rest(&e.Payload, MaxPayload, "payload")
	case EventPacket:
		u8(c, &e.Channel)
		c.flags(&e.Flags, FlagUnreliable|FlagUnsequenced)
		c.rest(&e.Payload, MaxPayload, "payload")
	case EventStats:
		c.address(&e.From)
		number(c, &e.RTTMS)
		c.float(&e.Loss)
	case EventEnter, EventExit:
		number(c, &e.Object)
	case EventTransferFailed:
		number(c, &e.Reason)
	}
}

func (e *Event) codeJoin(c *codec) {
	c.boolean(&e.Kept)
	c.address(&e.From)
	number(c, &e.RTTMS)
	number(c, &e.Code)
	number(c, &e.Channels)
	c.bytes(&e.Data, MaxData, "join data")
	c.bytes(&e.Claims, MaxToken, "claims")
	c.bytes(&e.Handover, MaxData, "hand-over data")
}

func (e *Event) codeSpots(c *codec) {
	count := uint32(len(e.Spots))
	below(c, &count, MaxSpots+1, "the count of spots")
	for i := range int(count) {
		if c.err != nil {
			return
		}
		if c.mode == parsing {
			e.Spots = append(e.Spots, Spot{})
		}
		spot := &e.Spots[i]
		number(c, &spot.Room)
		c.float(&spot.X)
		c.float(&spot.Y)
		number(c, &spot.Players)
		number(c, &spot.Objects)
	}
}
