package scenario

// The values of transport.
const (
	TransportUDP          = "udp"
	TransportWebSocket    = "websocket"
	TransportWebTransport = "webtransport"
)

// OnWeb says whether the bots connect as browsers do.
func (s *Scenario) OnWeb() bool {
	return s.Transport == TransportWebSocket || s.Transport == TransportWebTransport
}

// UsesWeb says whether the relay needs a web port.
func (s *Scenario) UsesWeb() bool { return s.OnWeb() || s.Stalled > 0 }
