package sockets

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/client"
)

func TestPlayersRedialARestartedRelay(t *testing.T) {
	cfg := loopbackConfig("127.0.0.1")
	first := openTable(t, cfg)
	cfg.Welcome.Listen = first.e.WelcomeAddrs()[0].String()
	c, err := client.Dial(cfg.Welcome.Listen, client.Options{Redial: time.Minute})
	must(t, err)
	p := &guest{Client: c}
	first.players = []*guest{p}
	first.until("it plays", func(p *guest) bool { return p.states > 0 })
	must(t, first.e.Close())

	second := openTable(t, cfg)
	first.players, second.players = nil, first.players
	second.until("it has joined again", func(p *guest) bool { return second.e.Status().OnOwnPort == 1 && p.OnOwnPort() })
	second.play(2, func() {})
}
