package relay

import (
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/enetudp"
	"github.com/throng-relay/throng/internal/transport/web"
)

// newNetwork returns the players' network, which takes browsers too if web.listen is set.
func (r *Relay) newNetwork(monitor *telemetry.Monitor) (_ transport.Network, err error) {
	series := monitor.NewWeb()
	udp := enetudp.New(r.config, monitor, enetudp.RealSockets(r.config.Net, monitor))
	if r.config.Web.Listen == "" {
		return udp, nil
	}
	if r.web, err = web.New(r.config, monitor, series, udp); err != nil {
		return nil, configError{err}
	}
	if len(r.config.Web.Origins) == 0 {
		r.log.Warn().Str("cure", `list your page's origin, as in web.origins = ["https://game.example"]`).Msg("web.origins is empty, so every browser is refused")
	}
	return r.web, nil
}

// applyToPlayers changes the engine and the web port, or neither.
func (r *Relay) applyToPlayers(next config.Config) error {
	if r.web == nil {
		return r.engine.Apply(next)
	}
	commit, err := r.web.Prepare(next.Web)
	if err != nil {
		return err
	}
	if err = r.engine.Apply(next); err == nil {
		commit()
	}
	return err
}
