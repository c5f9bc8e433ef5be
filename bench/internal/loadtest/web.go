package loadtest

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webdial"
)

// stallTimeout is how long the players that will stall have to get into the world.
const stallTimeout = 30 * time.Second

// checkTransport refuses what web players cannot do.
func (o Options) checkTransport() error {
	switch s := o.Scenario; {
	case !s.UsesWeb():
	case o.Plain != nil || s.Relay.Players.Protocol == config.ProtocolPlain:
		return fmt.Errorf("%w: plain players need transport = %q, and no stalled ones", ErrOptions, scenario.TransportUDP)
	case s.OnWeb() && !s.Network.Perfect():
		return fmt.Errorf("%w: network's delay and loss are simulated only for transport = %q", ErrOptions, scenario.TransportUDP)
	case !s.OnWeb() && o.Target != "":
		return fmt.Errorf("%w: stalled players need the target to be a web port, and so a web transport", ErrOptions)
	}
	return nil
}

// A webPort is where web players connect, and how.
type webPort struct {
	address string
	tls     *tls.Config // nil for http
}

// parseWebTarget takes https://HOST:PORT, http://HOST:PORT, or HOST:PORT for the latter.
func parseWebTarget(target string) webPort {
	address, secure := strings.CutPrefix(strings.TrimSuffix(target, "/"), "https://")
	if !secure {
		return webPort{address: strings.TrimPrefix(address, "http://")}
	}
	host, _, _ := net.SplitHostPort(address) // startSwarm reports a bad one
	return webPort{address, &tls.Config{ServerName: host}}
}

// makeCertificate gives the scenario's relay one, in place of any that it has.
func (s *stack) makeCertificate(sc *scenario.Scenario) (err error) {
	web := &sc.Relay.Web
	web.CertFile, web.KeyFile = filepath.Join(s.dir, "cert.pem"), filepath.Join(s.dir, "key.pem")
	s.web.tls, err = webdial.WriteCertificate(web.CertFile, web.KeyFile)
	return err
}

func (w webPort) dialer(name string) *webdial.Dialer {
	options := webdial.Options{Transport: transport.WebSocket, TLS: w.tls}
	if name == scenario.TransportWebTransport {
		options.Transport = transport.WebTransport
	}
	return webdial.New(options)
}

// startStalled joins the scenario's stalled players, half on each web transport, and never polls them again.
func (r *run) startStalled(ctx context.Context) error {
	for i := range r.Scenario.Stalled {
		dialer := r.web.dialer([]string{scenario.TransportWebSocket, scenario.TransportWebTransport}[i%2])
		options := client.Options{Socket: dialer}
		if err := r.addToken(&options, r.Scenario.Players+i); err != nil {
			return err
		}
		player, err := client.Dial(r.web.address, options)
		if err != nil {
			return err
		}
		r.stalled = append(r.stalled, player)
	}
	playing := map[*client.Client]bool{}
	for deadline := time.Now().Add(stallTimeout); len(playing) < len(r.stalled) && sleep(ctx, 10*time.Millisecond); {
		if time.Now().After(deadline) {
			return fmt.Errorf("only %d of the %d players that should stall got into the world", len(playing), len(r.stalled))
		}
		for _, player := range r.stalled {
			for e := range player.Poll() {
				if e.Kind == client.EventEnter {
					playing[player] = true
				}
			}
		}
	}
	return nil
}
