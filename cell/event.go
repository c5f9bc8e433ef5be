package cell

import (
	"net/netip"
	"time"
)

// EventKind says what an Event tells, and which of its fields are set.
type EventKind uint8

const (
	// EventAttached says that the link is up: Zone, Plain.
	EventAttached EventKind = iota + 1
	// EventDetached says that the link is down, or that attaching fails for a new reason: Reason,
	// Text. An EventLeave with ReasonRelayLost follows for each player.
	EventDetached
	// EventJoin wants Accept or Refuse: Player, Data, Claims, Handover, Kept, Address, RTT, and
	// from a plain player's CONNECT, Code and Channels.
	EventJoin
	// EventReady says that the world is streaming to Player.
	EventReady
	// EventLeave comes once for each EventJoin: Player, Reason, and a plain player's Code.
	EventLeave
	// EventInput is an RPC from a native player: Player, Name, Payload, Flags, Tick.
	EventInput
	// EventPacket comes from a plain player: Player, Channel, Payload, Flags.
	EventPacket
	// EventStats says that a player's path has changed: Player, Address, RTT, Loss.
	EventStats
	// EventEnter says that Object entered the view of Player. See Subscribe.
	EventEnter
	// EventExit says that Object left the view of Player, or was destroyed. See Subscribe.
	EventExit
	// EventDensity lists the most crowded Spots, the fullest first. See Subscribe.
	EventDensity
	// EventGovernor says what the relay's Governor allows now.
	EventGovernor
	// EventWarning says in Text why the relay ignored a message.
	EventWarning
	// EventTransferFailed says that Player stays, and the Reason.
	EventTransferFailed
	// EventZoneCall is an RPC from another zone's cell: Zone, Name, Payload.
	EventZoneCall
	// EventAway says that Player has gone away, and keeps its seat. See AllowAway.
	EventAway
	// EventBack says that Player is back, and is being sent the world again.
	EventBack
)

// Event is something that Poll tells. Its byte slices are valid until the next Poll.
type Event struct {
	Kind   EventKind
	Player PlayerID
	Object ObjectID

	Name    string
	Payload []byte
	Flags   Flags // 0 if it came reliably
	Channel uint8
	Tick    Tick // the player's estimate of the tick in which it acted

	Data     []byte // the game's own join data
	Claims   []byte // the JSON of the player's token
	Handover []byte // from the cell that sent the player through a portal
	Kept     bool   // the relay kept the player from the cell or link before
	Code     uint32
	Channels int
	Address  netip.AddrPort
	RTT      time.Duration
	Loss     float32 // from 0 to 1

	Reason   Reason
	Text     string
	Zone     string
	Plain    bool // the relay's players are plain, not native
	Spots    []Spot
	Governor Governor
}

// Spot is a crowded square, one radius wide. X and Y are the mean of its players' foci.
type Spot struct {
	Room             RoomID
	X, Y             float32
	Players, Objects int
}

// Governor is what an overloaded relay allows. Level 0 is no restraint.
type Governor struct {
	Level      int
	FarRate    float32
	MaxVisible int
	Radius     float32
}
