package web

import (
	"testing"

	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webdial"
	"github.com/throng-relay/throng/relay"
	"github.com/throng-relay/throng/test/internal/stage"
)

func TestADrainingEdgeSendsWebPlayersToAWebPort(t *testing.T) {
	binary, err := stage.BuildNATS(t.TempDir())
	must(t, err)
	nats := stage.StartNATS(t, binary, "").Setting()
	z := newZone(t, nats)
	origin := z.Relay
	edge, err := relay.Start(relay.Options{Set: []string{nats, "cluster.role=edge", "welcome.listen=127.0.0.1:0", "web.listen=127.0.0.1:0", "admin.listen=127.0.0.1:0"}})
	must(t, err)
	defer edge.Close()
	z.Relay = edge
	players := map[transport.Kind]*player{}
	for _, kind := range []transport.Kind{transport.WebSocket, transport.WebTransport} {
		players[kind] = z.join(webdial.Options{Transport: kind})
	}
	z.Relay = origin
	drained := make(chan error, 1)
	go func() { drained <- edge.Drain(t.Context()) }()
	for kind, p := range players {
		z.until("it has moved", func() bool { return p.count[client.EventTransferred] > 0 })
		z.flows(p)
		if got := z.describe(p.ID()).Transport; got != kind.String() {
			t.Errorf("it is at the origin on %q, want %v", got, kind)
		}
	}
	must(t, <-drained)
}
