package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/examples/arena/web"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
)

const loopback, usualPagePort = "127.0.0.1", "4000"

// suitsArena says whether the overrides mean in the arena what they mean in the town.
func suitsArena(set []string, town scenario.Scenario) bool {
	return town.Relay.Players.Protocol != config.ProtocolPlain && !slices.ContainsFunc(set, func(pair string) bool {
		key, _, _ := strings.Cut(strings.ToLower(pair), "=")
		key = strings.TrimSpace(key)
		table, _, _ := strings.Cut(key, ".")
		return !slices.Contains([]string{"players", "seed", "link", "network", "relay"}, table) &&
			!slices.ContainsFunc(config.Keys(), func(k config.Key) bool { return k.Name == key })
	})
}

func runArenaDemo(ctx context.Context, status *statusLine, set []string) error {
	s, err := scenario.Load("brawl", append([]string{
		"players=60", "world.visible=21", "aoi.radius=30", "network.loss=0", "network.delay=0s", "network.jitter=0s",
	}, set...))
	if err != nil {
		return command.UsageError(err)
	}
	listener, origins, err := listenForPage(s.Relay.Web.Listen)
	if err != nil {
		return fmt.Errorf("serving the game's page: %w", err)
	}
	defer listener.Close()
	s.Relay.Web.Origins = append(origins, s.Relay.Web.Origins...)

	server := http.Server{ReadTimeout: 5 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 32 << 10}
	defer server.Close()
	return runDemo(ctx, status, s, func(at loadtest.Addresses) string {
		server.Handler = web.Handler(relayForPage(s.Relay.Web, at.Web))
		go server.Serve(listener) //nolint:errcheck // it ends with Close
		return fmt.Sprintf("Play at  %s/\n\n%d bots are joining the arena.", origins[0], s.Players)
	})
}

// listenForPage listens on the host of the relay's web port. The first origin is the one to show.
func listenForPage(webListen string) (listener net.Listener, origins []string, err error) {
	host, _, err := net.SplitHostPort(cmp.Or(webListen, loopback+":0"))
	if err != nil {
		return nil, nil, err
	}
	if listener, err = net.Listen("tcp", net.JoinHostPort(host, usualPagePort)); err != nil {
		if listener, err = net.Listen("tcp", net.JoinHostPort(host, "0")); err != nil {
			return nil, nil, err
		}
	}
	bound := listener.Addr().(*net.TCPAddr)
	hosts := []string{host, "localhost"}
	if bound.IP.IsUnspecified() {
		hosts = []string{loopback, "*"}
	}
	for _, host := range hosts {
		origins = append(origins, "http://"+net.JoinHostPort(host, strconv.Itoa(bound.Port)))
	}
	return listener, origins, nil
}

func relayForPage(port config.Web, listening string) web.Relay {
	relay := web.Relay{TLS: port.CertFile != ""}
	_, relay.Port, _ = net.SplitHostPort(listening) // the relay has bound it
	if host, advertised, err := net.SplitHostPort(port.Advertise); err == nil {
		relay.Host, relay.Port = host, advertised
	}
	return relay
}
