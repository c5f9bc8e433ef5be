package wire

// RequestKind is the kind of a record to the relay.
type RequestKind uint8

// The requests, and their fields in wire order.
const (
	RequestReady RequestKind = iota + 1
	RequestName              // Name Text
	RequestInput             // Name Tick Payload
	RequestEpoch             // Epoch
	RequestResync
	RequestReceived // Sequence Missing
)

// Request is a record from a player. Its Kind says which fields count.
type Request struct {
	Kind  RequestKind
	Epoch uint8
	On    bool
	Name  uint32 // an id; RequestName has its text in Text
	Tick  Tick
	Stamp uint32

	// Sequence is that of the newest Deltas packet that the player holds. Bit n of Missing is set if it lacks the one
	// n+1 before that.
	Sequence, Missing uint32

	Text, Payload []byte
}

// ParseRequest reads the first request of b.
func ParseRequest(b []byte, r *Request) (rest []byte, err error) {
	*r = Request{}
	c := codec{b: b}
	r.code(&c)
	return c.b, c.err
}

// AppendRequest appends r to a Stream or Loose packet.
func AppendRequest(dst []byte, r *Request) []byte {
	c := codec{b: dst, mode: appending}
	r.code(&c)
	return c.b
}

// CheckRequest returns the error that the relay would find in r.
func CheckRequest(r *Request) error {
	c := codec{mode: checking}
	r.code(&c)
	return c.err
}

func (r *Request) code(c *codec) {
	u8(c, &r.Kind)
	switch r.Kind {
	case RequestReady, RequestResync:
	case RequestName:
		below(c, &r.Name, MaxInputNames, "a name's id")
		c.name(&r.Text, counted)
	case RequestInput:
		below(c, &r.Name, MaxInputNames, "a name's id")
		number(c, &r.Tick)
		c.bytes(&r.Payload, MaxPayload, "payload")
	case RequestAway:
		c.boolean(&r.On)
	case RequestEpoch:
		enum(c, &r.Epoch, Epochs-1, "epoch")
	case RequestReceived:
		number(c, &r.Sequence)
		number(c, &r.Missing)
	case RequestPing:
		number(c, &r.Stamp)
	default:
		c.unknown(uint8(r.Kind))
	}
}
