package wire

import (
	"errors"
	"strconv"
)

// Reason says why a player or a link ended.
type Reason uint32

// The reasons, in wire order.
const (
	ReasonLeft Reason = iota
	ReasonKicked
	ReasonRefused
	ReasonTimeout
	ReasonTooSlow
	ReasonFull
	ReasonDraining
	ReasonNoCell
	ReasonProtocolError
	ReasonVersion
	ReasonRateLimited
	ReasonTooLarge
	ReasonInputOverflow
	ReasonAddressLimit
	ReasonTokenMissing
	ReasonTokenInvalid
	ReasonTokenExpired
	ReasonTokenReplayed
	ReasonTokenWrongZone
	ReasonTokenAlgorithm
	ReasonTicketInvalid
	ReasonTicketExpired
	ReasonTicketReplayed
	ReasonSessionUnknown
	ReasonInternalError
	ReasonTransferred
	ReasonStreamGap
	ReasonCellBusy
	ReasonWrongSecret
	ReasonUnreachable
	ReasonRelayLost
	ReasonJoinTimeout
	ReasonReplaced
	ReasonEncryptionRequired
	ReasonWrongKey
	ReasonAway

	// Reasons is how many there are. A later release may send higher ones.
	Reasons = iota
)

const reasonCodeBase = 0x54480000 // "TH"

var reasonNames = [Reasons]string{
	ReasonLeft:           "left",
	ReasonKicked:         "kicked",
	ReasonRefused:        "refused",
	ReasonTimeout:        "timeout",
	ReasonTooSlow:        "too_slow",
	ReasonFull:           "full",
	ReasonDraining:       "draining",
	ReasonNoCell:         "no_cell",
	ReasonProtocolError:  "protocol_error",
	ReasonVersion:        "version",
	ReasonRateLimited:    "rate_limited",
	ReasonTooLarge:       "too_large",
	ReasonInputOverflow:  "input_overflow",
	ReasonAddressLimit:   "address_limit",
	ReasonTokenMissing:   "token_missing",
	ReasonTokenInvalid:   "token_invalid",
	ReasonTokenExpired:   "token_expired",
	ReasonTokenReplayed:  "token_replayed",
	ReasonTokenWrongZone: "token_wrong_zone",
	ReasonTokenAlgorithm: "token_algorithm",
	ReasonTicketInvalid:  "ticket_invalid",
	ReasonTicketExpired:  "ticket_expired",
	ReasonTicketReplayed: "ticket_replayed",
	ReasonSessionUnknown: "session_unknown",
	ReasonInternalError:  "internal_error",
	ReasonTransferred:    "transferred",
	ReasonStreamGap:      "stream_gap",
	ReasonCellBusy:       "cell_busy",
	ReasonWrongSecret:    "wrong_secret",
	ReasonUnreachable:    "unreachable",
	ReasonRelayLost:      "relay_lost",
	ReasonJoinTimeout:    "join_timeout",
	ReasonReplaced:       "replaced",

	ReasonEncryptionRequired: "encryption_required",
	ReasonWrongKey:           "wrong_key",
	ReasonAway:               "away",
}

// String returns the reason's name, such as "too_slow".
func (r Reason) String() string {
	if r < Reasons {
		return reasonNames[r]
	}
	return "reason_" + strconv.FormatUint(uint64(r), 10)
}

// Code returns the ENet disconnect code by which the relay gives this reason.
func (r Reason) Code() uint32 { return reasonCodeBase | uint32(r) }

// ReasonFromCode undoes Code. It returns false for a code that is not the relay's.
func ReasonFromCode(code uint32) (Reason, bool) {
	if code&^0xFFFF != reasonCodeBase {
		return ReasonLeft, false
	}
	return Reason(code & 0xFFFF), true
}

// ReasonFromError returns the reason to give a peer whose message could not be parsed.
func ReasonFromError(err error) Reason {
	switch {
	case errors.Is(err, ErrVersion):
		return ReasonVersion
	case errors.Is(err, ErrTooLarge):
		return ReasonTooLarge
	}
	return ReasonProtocolError
}
