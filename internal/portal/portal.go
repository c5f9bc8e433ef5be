// Package portal is how one relay hands a player to another.
//
//	source                       destination
//	  Reserve  ───────────────▶  keeps a seat, and answers with a ticket
//	  tells the player
//	  Await    ───────────────▶  answers when the player has connected
//	  releases the player
//	  Commit   ───────────────▶  tells its cell
//
// Until Commit the source may Cancel, and the player stays where it was.
package portal

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A Step is one of the four things that a source asks.
type Step string

// The steps.
const (
	Reserve Step = "reserve"
	Await   Step = "await"
	Commit  Step = "commit"
	Cancel  Step = "cancel"
)

const (
	// ArrivalTime is how long a player has to reach the destination.
	ArrivalTime = 15 * time.Second
	// CommitTime is how long a source keeps trying to commit.
	CommitTime = 10 * time.Second
	// PollTime is the longest that a destination holds an Await before it answers Pending.
	PollTime = time.Second
	// MaxSize is the most that a request or a reply takes as JSON.
	MaxSize = 64 << 10
)

// A Request goes from the source to the destination.
type Request struct {
	Step     Step   `json:"step"`
	Ticket   []byte `json:"ticket,omitempty"` // all steps but Reserve
	Data     []byte `json:"data,omitempty"`   // Reserve, as are the rest
	Claims   []byte `json:"claims,omitempty"`
	Handover []byte `json:"handover,omitempty"`
	Sealed   bool   `json:"sealed,omitempty"` // the player needs a key
	Web      string `json:"web,omitempty"`    // HTTP or HTTPS: the player needs the web port, and no key
}

// The schemes by which web players come.
const HTTP, HTTPS = "http", "https"

func (r *Request) wellFormed() bool {
	return r.Step == Reserve || slices.Contains([]Step{Await, Commit, Cancel}, r.Step) && len(r.Ticket) == len(wire.Ticket{})
}

// A Reply answers a Request.
type Reply struct {
	Refused bool        `json:"refused,omitempty"`
	Reason  wire.Reason `json:"reason,omitempty"`
	Pending bool        `json:"pending,omitempty"` // Await: ask again
	Ticket  []byte      `json:"ticket,omitempty"`  // Reserve, as are the rest
	Host    string      `json:"host,omitempty"`    // empty for the host that was asked
	Port    uint16      `json:"port,omitempty"`
	Key     []byte      `json:"key,omitempty"` // public; only if Sealed was asked for, and the destination has one
	Web     bool        `json:"web,omitempty"` // Host and Port are the web port's
}

// Refusal returns a reply that refuses.
func Refusal(reason wire.Reason) Reply { return Reply{Refused: true, Reason: reason} }

// A Handler is a destination's end.
type Handler func(context.Context, Request) Reply

// A Destination is a relay that can be asked.
type Destination struct {
	Host string // where players reach it, unless it says otherwise
	Ask  func(ctx context.Context, request []byte) (reply []byte, err error)
}

// Call takes one step. A destination that fails, or makes no sense, refuses as unreachable.
func (d Destination) Call(ctx context.Context, request Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*PollTime)
	defer cancel()
	encoded, _ := json.Marshal(request) // strings and bytes cannot fail
	answer, err := d.Ask(ctx, encoded)
	var reply Reply
	if err == nil {
		err = json.Unmarshal(answer, &reply)
	}
	if err == nil && request.Step == Reserve && !reply.Refused && (len(reply.Ticket) != len(wire.Ticket{}) || len(reply.Host) > wire.MaxText || reply.Port == 0) {
		err = errors.New("the destination reserved a seat without a usable ticket and address")
	}
	if err != nil {
		return Refusal(wire.ReasonUnreachable), err
	}
	return reply, nil
}

// Answer decodes a request, checks its limits, and encodes the handler's reply.
func (h Handler) Answer(ctx context.Context, encoded []byte) []byte {
	var request Request
	var reply Reply
	switch {
	case len(encoded) > MaxSize:
		reply = Refusal(wire.ReasonTooLarge)
	case json.Unmarshal(encoded, &request) != nil || !request.wellFormed():
		reply = Refusal(wire.ReasonProtocolError)
	case len(request.Data) > wire.MaxData || len(request.Handover) > wire.MaxData || len(request.Claims) > wire.MaxToken:
		reply = Refusal(wire.ReasonTooLarge)
	default:
		reply = h(ctx, request)
	}
	answer, _ := json.Marshal(reply)
	return answer
}
