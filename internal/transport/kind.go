package transport

// A Kind is what carries a connection.
type Kind uint8

// The kinds.
const (
	UDP Kind = iota
	WebSocket
	WebTransport
)

func (k Kind) String() string { return [...]string{"udp", "websocket", "webtransport"}[k] }

// A WebNetwork is a Network that takes browsers too.
type WebNetwork interface {
	Network
	// WebAddr returns where portals send them, and whether TLS is there. The host is empty if nothing chooses one.
	WebAddr() (host string, port uint16, secure bool)
}
