package client

import "github.com/throng-relay/throng/internal/wire"

// Reason says why a player or a link ended. Its String method gives a name such as "too_slow".
// A later relay may give reasons that are not listed here.
type Reason = wire.Reason

// The reasons. docs/protocol.md says what each means.
const (
	ReasonLeft           = wire.ReasonLeft
	ReasonKicked         = wire.ReasonKicked
	ReasonRefused        = wire.ReasonRefused
	ReasonTimeout        = wire.ReasonTimeout
	ReasonTooSlow        = wire.ReasonTooSlow
	ReasonFull           = wire.ReasonFull
	ReasonDraining       = wire.ReasonDraining
	ReasonNoCell         = wire.ReasonNoCell
	ReasonProtocolError  = wire.ReasonProtocolError
	ReasonVersion        = wire.ReasonVersion
	ReasonRateLimited    = wire.ReasonRateLimited
	ReasonTooLarge       = wire.ReasonTooLarge
	ReasonInputOverflow  = wire.ReasonInputOverflow
	ReasonAddressLimit   = wire.ReasonAddressLimit
	ReasonTokenMissing   = wire.ReasonTokenMissing
	ReasonTokenInvalid   = wire.ReasonTokenInvalid
	ReasonTokenExpired   = wire.ReasonTokenExpired
	ReasonTokenReplayed  = wire.ReasonTokenReplayed
	ReasonTokenWrongZone = wire.ReasonTokenWrongZone
	ReasonTokenAlgorithm = wire.ReasonTokenAlgorithm
	ReasonTicketInvalid  = wire.ReasonTicketInvalid
	ReasonTicketExpired  = wire.ReasonTicketExpired
	ReasonTicketReplayed = wire.ReasonTicketReplayed
	ReasonSessionUnknown = wire.ReasonSessionUnknown
	ReasonInternalError  = wire.ReasonInternalError
	ReasonTransferred    = wire.ReasonTransferred
	ReasonStreamGap      = wire.ReasonStreamGap
	ReasonCellBusy       = wire.ReasonCellBusy
	ReasonWrongSecret    = wire.ReasonWrongSecret
	ReasonUnreachable    = wire.ReasonUnreachable
	ReasonRelayLost      = wire.ReasonRelayLost
	ReasonJoinTimeout    = wire.ReasonJoinTimeout
)
