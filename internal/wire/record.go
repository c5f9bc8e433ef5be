package wire

// RecordKind is the kind of a record to a player.
type RecordKind uint8

// The records, and their fields in wire order.
const (
	RecordQueued     RecordKind = iota + 1 // Place
	RecordWelcome                          // Player TimeoutMS MaxInput Data
	RecordRedirect                         // Text (the host) Port Ticket
	RecordClose                            // Reason Text
	RecordConfirm                          // Received
	RecordSettings                         // Radius Sendrate TickUS
	RecordName                             // Name Text
	RecordSpawn                            // Slot Object Type Scope Owner Data
	RecordEnter                            // Slot Owner State
	RecordLeave                            // Slot
	RecordRemove                           // Slot Destroyed
	RecordState                            // Slot Age State
	RecordOwner                            // Slot Owner
	RecordOwnerState                       // Slot State
	RecordCall                             // Name Object Payload
	RecordReset                            // Epoch Cause
	RecordPortal                           // Text (the host) Port Ticket
	RecordPortalCancel
	RecordLayout // Layout Type Text
)

// RecordSealedPortal is RecordPortal for a sealed session, with the destination's public key as Data.
const RecordSealedPortal RecordKind = 27

const keySize = 32

// ResetCause says why a player must forget its world.
type ResetCause uint8

// The causes.
const (
	ResetResync ResetCause = iota
	ResetCellLost
)

// Record is a message to a player. Its Kind says which fields count.
type Record struct {
	Kind          RecordKind
	Scope         Scope
	Destroyed     bool
	Epoch, Stream uint8
	Cause         ResetCause
	Port          uint16

	Slot                        Slot
	Object                      ObjectID
	Player, Owner               PlayerID
	Reason                      Reason
	Name                        uint32 // an id; RecordName has its text in Text
	Layout                      uint32 // an id
	Type, Age, Place, Received  uint32
	TimeoutMS, MaxInput, TickUS uint32
	AwayMS                      uint32
	Radius, Sendrate            float32
	Ticket                      Ticket

	Data, State, Payload, Text []byte
}

// ParseRecord reads the first record of b.
func ParseRecord(b []byte, r *Record) (rest []byte, err error) {
	*r = Record{}
	c := codec{b: b}
	r.code(&c)
	return c.b, c.err
}

// AppendRecord appends r to a Stream or Loose packet.
func AppendRecord(dst []byte, r *Record) []byte {
	c := codec{b: dst, mode: appending}
	r.code(&c)
	return c.b
}

func (r *Record) code(c *codec) {
	u8(c, &r.Kind)
	switch r.Kind {
	case RecordSpawn, RecordEnter, RecordLeave, RecordRemove, RecordState, RecordOwner, RecordOwnerState:
		below(c, &r.Slot, MaxSlots, "slot")
		r.codeForSlot(c)
	case RecordName:
		below(c, &r.Name, MaxNames, "a name's id")
		c.name(&r.Text, counted)
	case RecordCall:
		below(c, &r.Name, MaxNames, "a name's id")
		number(c, &r.Object)
		c.bytes(&r.Payload, MaxPayload, "payload")
	case RecordLayout:
		below(c, &r.Layout, MaxLayouts+1, "a layout's id")
		c.require(r.Layout != 0, "layouts start at 1")
		number(c, &r.Type)
		c.utf8(&r.Text, counted, MaxLayoutText, "layout")
	default:
		r.codeForSession(c)
	}
}

func (r *Record) codeForSlot(c *codec) {
	switch r.Kind {
	case RecordSpawn:
		number(c, &r.Object)
		number(c, &r.Type)
		enum(c, &r.Scope, Global, "scope")
		number(c, &r.Owner)
		c.bytes(&r.Data, MaxData, "spawn data")
	case RecordEnter:
		number(c, &r.Owner)
		c.bytes(&r.State, MaxState, "state")
	case RecordRemove:
		c.boolean(&r.Destroyed)
	case RecordState:
		number(c, &r.Age)
		c.bytes(&r.State, MaxState, "state")
	case RecordOwner:
		number(c, &r.Owner)
	case RecordOwnerState:
		c.bytes(&r.State, MaxState, "owner state")
	}
}

func (r *Record) codeForSession(c *codec) {
	switch r.Kind {
	case RecordQueued:
		number(c, &r.Place)
	case RecordWelcome:
		number(c, &r.Player)
		number(c, &r.TimeoutMS)
		number(c, &r.MaxInput)
		c.bytes(&r.Data, MaxData, "welcome data")
	case RecordRedirect, RecordPortal:
		r.codeDestination(c)
	case RecordSealedPortal:
		r.codeDestination(c)
		c.bytes(&r.Data, keySize, "key")
		c.require(len(r.Data) == keySize, "a key has 32 bytes")
	case RecordClose:
		number(c, &r.Reason)
		c.text(&r.Text, counted, "text")
	case RecordConfirm:
		number(c, &r.Received)
	case RecordSettings:
		c.float(&r.Radius)
		c.float(&r.Sendrate)
		number(c, &r.TickUS)
	case RecordReset:
		enum(c, &r.Epoch, Epochs-1, "epoch")
		enum(c, &r.Cause, ResetCellLost, "cause")
	case RecordControl:
		u8(c, &r.Stream)
		number(c, &r.Object)
	case RecordAway:
		c.awayMS(&r.AwayMS)
	case RecordPortalCancel:
	default:
		c.unknown(uint8(r.Kind))
	}
}

func (r *Record) codeDestination(c *codec) {
	c.text(&r.Text, counted, "host")
	port := uint32(r.Port)
	below(c, &port, 1<<16, "port")
	if c.mode == parsing {
		r.Port = uint16(port)
	}
	c.array(r.Ticket[:])
}
