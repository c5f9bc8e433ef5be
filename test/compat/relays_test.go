//go:build compat

package compat

import (
	"net/http"
	"strings"
	"testing"

	"github.com/throng-relay/throng/relay"
	"github.com/throng-relay/throng/test/internal/peers"
	"github.com/throng-relay/throng/test/internal/stage"
)

func awaitReady(t *testing.T, r *peers.Relay) {
	t.Helper()
	peers.Eventually(t, "a relay to be ready", func() bool {
		response, err := http.Get("http://" + r.Admin() + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// awaitListed waits until `throng ctl zones`, of the given version, hears from a relay that a zone's origin is ready.
func awaitListed(t *testing.T, ctl *peers.Kit, r *peers.Relay, zone string) {
	t.Helper()
	peers.Eventually(t, "zone "+zone+" to be listed", func() bool {
		var list struct {
			Zones []struct {
				Name   string
				Relays []struct{ Ready bool }
			}
		}
		if decodeThrong(t, ctl, &list, "ctl", "zones", "--admin="+r.Admin()) != nil {
			return false
		}
		for _, listed := range list.Zones {
			if listed.Name == zone && listed.Relays[0].Ready {
				return true
			}
		}
		return false
	})
}

func TestOriginAndEdge(t *testing.T) {
	bothWays(t, "origin", func(t *testing.T, originKit, edgeKit *peers.Kit) {
		t.Parallel()
		nats := stage.StartNATS(t, natsServer, "").Setting()
		origin, edge := originKit.NewRelay(t).Set(nats), edgeKit.NewRelay(t).Set(nats, "cluster.role=edge")
		cell := originKit.Serve(t, origin, peers.Go)
		home := originKit.StartPlayer(t, peers.Go, origin.Welcome(), peers.Joining{Name: "home"})
		home.ExpectWorld()
		edge.Start(t)
		awaitReady(t, edge)

		peers.Play(cell, originKit.StartPlayer(t, peers.Go, edge.Welcome(), peers.Joining{Name: "visitor"}), "visitor")
		away := edgeKit.StartPlayer(t, peers.C, edge.Welcome(), peers.Joining{Name: "away"})
		away.ExpectWorld()
		home.Say("input move west")
		away.Expect("* west")
		away.Say("input move east")
		home.Expect("* east")

		cell.Kill()
		away.ExpectInOrder("reset", "cell_lost")
		edgeKit.StartPeer(t, peers.Go, "cell", origin.CellURL(), "").Expect("join away 1")
		away.Expect("joined away")
		away.ExpectWorld()
		away.Say("input echo again")
		away.Expect("call Echo 0 again")
	})
}

func TestPortalByAddress(t *testing.T) {
	bothWays(t, "source", func(t *testing.T, source, destination *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			source.CrossPortal(t, source.NewRelay(t), destination.NewRelay(t), in)
		})
	})
}

func TestPortalByZone(t *testing.T) {
	bothWays(t, "source", func(t *testing.T, source, destination *peers.Kit) {
		t.Parallel()
		nats := stage.StartNATS(t, natsServer, "").Setting()
		north, south := source.NewRelay(t).Set(nats, "cluster.zone=north"), destination.NewRelay(t).Set(nats, "cluster.zone=south")
		northCell, southCell := source.Serve(t, north, peers.Go), destination.Serve(t, south, peers.Go)
		awaitListed(t, destination, north, "south")
		source.StartPlayer(t, peers.Go, north.Welcome(), peers.Joining{}).Cross("south", northCell, southCell)
	})
}

func TestSecondOriginBesideAReleasedOneIsRefused(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		nats := stage.StartNATS(t, natsServer, "").Setting()
		first := released.NewRelay(t).Set(nats, "cluster.name=first")
		released.Serve(t, first, peers.Go)
		awaitListed(t, released, first, "default")
		second, err := relay.Start(relay.Options{Set: []string{nats, "welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", `admin.listen=""`}})
		if err == nil {
			defer second.Close()
		}
		if err == nil || !strings.Contains(err.Error(), `already has the origin "first"`) {
			t.Errorf("got %v", err)
		}
	})
}
