package wire

import (
	"encoding/binary"
	"math"
)

// OpKind is the kind of a message from the cell.
type OpKind uint8

// The ops, and their fields in wire order.
const (
	OpEndTick    OpKind = iota + 3 // Tick
	OpAccept                       // Player Data
	OpRefuse                       // Player Code Text
	OpKick                         // Player Code Text
	OpSpawn                        // Object Type Scope Owner Room At Data Leave State
	OpState                        // Object At State
	OpDestroy                      // Object
	OpOwner                        // Object Owner
	OpOwnerState                   // Object State
	OpName                         // Name Text
	OpCall                         // Name Flags Object To Payload
	OpUnbuffer                     // Name Object Room
	OpFocus                        // Player Focus Object At
	OpTune                         // Player Setting Value
	OpPlayerRoom                   // Player Room
	OpObjectRoom                   // Object Room
	OpMember                       // Player Group On
	OpShare                        // Object Group On
	OpHide                         // Object FromGroup (Group or Player) On
	OpImportance                   // Object Value
	OpResync                       // Player
	OpSubscribe                    // Views DensityMS
	OpSend                         // Channel Flags Object To Payload
	OpFormat                       // Channel Concatenate Data (the prefix)
	OpTransfer                     // Player Text (the destination) Data
	OpZoneCall                     // Zone Text (the name) Payload
	OpLayout                       // Type Text
)

// FocusKind says what a player's focus is.
type FocusKind uint8

// The kinds of focus.
const (
	FocusNone FocusKind = iota
	FocusObject
	FocusPoint
)

// Setting is what Tune changes.
type Setting uint8

// The settings.
const (
	SettingRadius Setting = iota
	SettingSendrate
	SettingMaxVisible
	SettingBudget
)

// Op is a message from the cell. Its Kind says which fields count.
type Op struct {
	Kind    OpKind
	Scope   Scope
	Flags   Flags
	Focus   FocusKind
	Setting Setting
	Channel uint8
	Nth     uint8 // of a player's foci

	On, FromGroup, Views, Concatenate bool

	Tick          Tick
	Player, Owner PlayerID
	Object        ObjectID
	Parent        ObjectID
	Room          RoomID
	Group         GroupID
	Name          uint32 // an id; OpName has its text in Text
	Type, Code    uint32
	DensityMS     uint32
	Number, Depth uint32
	AwayMS        uint32
	Value         float32
	At            Position
	To            Audience

	Data, Leave, State, Payload, Text, Zone []byte
}

// ParseOp reads a body that NextMessage returned.
func ParseOp(body []byte, op *Op) error {
	*op = Op{To: Audience{List: op.To.List[:0]}}
	c := codec{b: body}
	op.code(&c)
	return c.end()
}

// AppendOp appends op with its length.
func AppendOp(dst []byte, op *Op) []byte {
	c := openFrame(dst)
	op.code(&c)
	return c.closeFrame(len(dst))
}

// CheckOp returns the error that the relay would find in op.
func CheckOp(op *Op) error {
	c := codec{mode: checking}
	op.code(&c)
	return c.err
}

func (op *Op) code(c *codec) {
	u8(c, &op.Kind)
	switch op.Kind {
	case OpAccept, OpRefuse, OpKick, OpFocus, OpTune, OpPlayerRoom, OpMember, OpResync, OpTransfer:
		number(c, &op.Player)
		op.codeForPlayer(c)
	case OpSpawn, OpState, OpDestroy, OpOwner, OpOwnerState, OpObjectRoom, OpShare, OpHide, OpImportance:
		number(c, &op.Object)
		op.codeForObject(c)
	case OpName, OpCall, OpUnbuffer:
		below(c, &op.Name, MaxNames, "a name's id")
		op.codeForName(c)
	case OpSize, OpRange, OpAttach, OpPrivate, OpNthFocus:
		op.codeInterest(c)
	case OpControl, OpApplied:
		op.codeCommands(c)
	case OpAllowAway:
		number(c, &op.Player)
		c.boolean(&op.On)
		c.awayMS(&op.AwayMS)
	case OpEndTick:
		number(c, &op.Tick)
	case OpSubscribe:
		c.boolean(&op.Views)
		number(c, &op.DensityMS)
		c.require(op.DensityMS == 0 || op.DensityMS >= MinDensityMS, "density reports are at least 100 ms apart")
	case OpSend:
		u8(c, &op.Channel)
		op.codeDelivery(c, FlagUnreliable|FlagUnsequenced|FlagInView)
	case OpFormat:
		u8(c, &op.Channel)
		c.boolean(&op.Concatenate)
		c.rest(&op.Data, MaxPrefix, "prefix")
	case OpZoneCall:
		c.text(&op.Zone, counted, "zone")
		c.name(&op.Text, counted)
		c.rest(&op.Payload, MaxPayload, "payload")
	case OpLayout:
		number(c, &op.Type)
		c.utf8(&op.Text, toEnd, MaxLayoutText, "layout")
	default:
		c.unknown(uint8(op.Kind))
	}
}

func (op *Op) codeForPlayer(c *codec) {
	switch op.Kind {
	case OpAccept:
		c.rest(&op.Data, MaxData, "welcome data")
	case OpRefuse, OpKick:
		number(c, &op.Code)
		c.text(&op.Text, toEnd, "text")
	case OpFocus:
		enum(c, &op.Focus, FocusPoint, "kind of focus")
		number(c, &op.Object)
		c.position(&op.At)
	case OpTune:
		enum(c, &op.Setting, SettingBudget, "setting")
		c.float(&op.Value)
	case OpPlayerRoom:
		number(c, &op.Room)
	case OpMember:
		c.group(&op.Group)
		c.boolean(&op.On)
	case OpTransfer:
		c.text(&op.Text, counted, "destination")
		c.rest(&op.Data, MaxData, "hand-over data")
	}
}

func (op *Op) codeForObject(c *codec) {
	switch op.Kind {
	case OpSpawn:
		c.require(op.Object != 0, "object ids start at 1")
		number(c, &op.Type)
		enum(c, &op.Scope, Global, "scope")
		number(c, &op.Owner)
		number(c, &op.Room)
		c.position(&op.At)
		c.bytes(&op.Data, MaxData, "spawn data")
		c.bytes(&op.Leave, MaxData, "leave data")
		c.rest(&op.State, MaxState, "state")
	case OpState:
		c.position(&op.At)
		c.rest(&op.State, MaxState, "state")
	case OpOwner:
		number(c, &op.Owner)
	case OpOwnerState:
		c.rest(&op.State, MaxState, "owner state")
	case OpObjectRoom:
		number(c, &op.Room)
	case OpShare:
		c.group(&op.Group)
		c.boolean(&op.On)
	case OpHide:
		c.boolean(&op.FromGroup)
		if op.FromGroup {
			c.group(&op.Group)
		} else {
			number(c, &op.Player)
		}
		c.boolean(&op.On)
	case OpImportance:
		c.float(&op.Value)
		c.require(op.Value >= MinImportance && op.Value <= MaxImportance, "importance is from 0.01 to 100")
	}
}

func (op *Op) codeForName(c *codec) {
	switch op.Kind {
	case OpName:
		c.name(&op.Text, toEnd)
	case OpCall:
		op.codeDelivery(c, FlagUnreliable|FlagBuffered)
	case OpUnbuffer:
		number(c, &op.Object)
		number(c, &op.Room)
	}
}

func (op *Op) codeDelivery(c *codec, allowed Flags) {
	c.flags(&op.Flags, allowed)
	number(c, &op.Object)
	op.To.code(c)
	c.rest(&op.Payload, MaxPayload, "payload")
}

const positionSize = 12

// AppendState is AppendOp for OpState, which is most of a tick.
//
//	length:var | kind:u8 | object:var | x:f32 y:f32 height:f32 | state:rest
func AppendState(dst []byte, object ObjectID, at Position, state []byte) []byte {
	dst = AppendVar(dst, uint32(1+VarSize(uint32(object))+positionSize+len(state)))
	dst = AppendVar(append(dst, byte(OpState)), uint32(object))
	dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(at.X))
	dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(at.Y))
	dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(at.Height))
	return append(dst, state...)
}

// ParseState is ParseOp for a body whose first byte is OpState.
func ParseState(body []byte) (object ObjectID, at Position, state []byte, err error) {
	if len(body) > 0 && OpKind(body[0]) == OpState {
		id, n := Var(body[1:])
		if n > 0 && len(body) >= 1+n+positionSize {
			b := body[1+n:]
			at, state = Position{floatAt(b), floatAt(b[4:]), floatAt(b[8:])}, b[positionSize:]
			if ValidPosition(at) && len(state) <= MaxState {
				return ObjectID(id), at, state, nil
			}
		}
	}
	return 0, Position{}, nil, explainState(body)
}

func explainState(body []byte) error {
	c, op := codec{b: body}, Op{Kind: OpState}
	c.kind(uint8(OpState))
	number(&c, &op.Object)
	op.codeForObject(&c)
	return c.end()
}
