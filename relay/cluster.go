package relay

import (
	"context"
	"errors"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/cluster"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/metrics"
)

// startEngine starts the engine, as part of a cluster if cluster.url names one.
func (r *Relay) startEngine(options engine.Options) (err error) {
	if r.config.Cluster.URL != "" {
		if r.node, err = cluster.New(r.config, r.log.Logger); err != nil {
			return configError{err}
		}
		options.Cluster = r.node
	}
	if r.engine, err = engine.Start(options); err == nil && r.node != nil {
		err = r.node.Serve(r.engine)
	}
	return err
}

func (r *Relay) clusterHealth() metrics.Cluster {
	if r.node == nil {
		return metrics.Cluster{}
	}
	return r.node.Health()
}

// zones lists the cluster for the admin API.
func (r *Relay) zones() (zones []admin.Zone, err error) {
	for _, m := range r.node.Members() {
		if len(zones) == 0 || zones[len(zones)-1].Name != m.Zone {
			zones = append(zones, admin.Zone{Name: m.Zone})
		}
		zone := &zones[len(zones)-1]
		zone.Relays = append(zone.Relays, admin.ZoneRelay{
			Name: m.Name, Role: m.Role, Address: m.Address(), Console: m.Console,
			Players: m.Players, PlayersMax: m.PlayersMax, Ready: m.Ready, Draining: m.Draining,
		})
	}
	if zones == nil {
		return nil, errors.New("nothing has been heard through NATS")
	}
	return zones, nil
}

// search asks the other relays for the console.
func (r *Relay) search(ctx context.Context, text string) (found []admin.Matches) {
	if len(r.node.Members()) == 0 { // NATS is down, which must not pass for nobody being there
		return []admin.Matches{{Relay: "the cluster"}}
	}
	for _, m := range r.node.Search(ctx, text) {
		found = append(found, admin.Matches{
			Relay: m.Relay.Name, Zone: m.Relay.Zone, Console: m.Relay.Console, Answered: m.Err == nil, Total: m.Total, Players: m.Players,
		})
	}
	return found
}
