//go:build compat

package compat

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

func buildDropIn(ctx context.Context, rig *crig.Rig) error {
	_, err := rig.Make(ctx, "plain", "CFLAGS=-g", rig.Path("plain", "libthrong-enet.so"))
	return errors.Join(err,
		rig.Compile(ctx, "enet-client", "test/dropin/testdata/client.c", "-lenet"),
		rig.Compile(ctx, "enet-server", "test/dropin/testdata/server.c", "-lenet"),
		rig.Compile(ctx, "walker", "sdk/c/examples/enet_player.c", "-lenet"),
		rig.Compile(ctx, "linked-server", "sdk/c/examples/enet_server_aoi.c", "-L"+rig.Path("plain"), "-lthrong-enet", "-lenet"))
}

func preload(kit *peers.Kit) string { return "LD_PRELOAD=" + kit.Path("plain", "libthrong-enet.so") }

// expectTour plays the libenet tour of one kit on another's drop-in, through a third's relay.
func expectTour(t *testing.T, programs, dropIn, relay *peers.Kit) {
	t.Helper()
	tour := crig.Game{
		Server: func(port string) []string { return []string{programs.Path("enet-server"), port} },
		Client: func(port string) []string { return []string{programs.Path("enet-client"), port, "tour"} },
		Seen:   (*crig.Process).Output,
	}
	wantServer, wantClient := tour.PlayDirect(t)
	if wantServer == "" || wantClient == "" {
		t.Fatal("the tour printed nothing")
	}
	if relay == current {
		// The one difference: this relay sends an unreliable packet that needs fragments reliably.
		wantClient = strings.Replace(wantClient, "flags=8 size=5000", "flags=1 size=5000", 1)
	}
	server, client := tour.PlayRelayed(t, relay.Rig, (*crig.Relay).URL, preload(dropIn))
	crig.ExpectSame(t, "the server", wantServer, server)
	crig.ExpectSame(t, "the clients", wantClient, client)
}

func TestDropInBehavesAsLibenetBehindTheOtherRelay(t *testing.T) {
	bothWays(t, "relay", func(t *testing.T, relay, game *peers.Kit) {
		t.Parallel()
		expectTour(t, game, game, relay)
	})
}

func TestReleasedServerRunsOnTheNewDropIn(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) { expectTour(t, released, current, current) })
}

// One player stays at 20 m while another walks to 200 m, and the radius is 100 m.
func TestReleasedLinkedServerUsesInterestOnTheNewDropIn(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		relay := current.MustRelay(t, crig.Plain)
		relay.MustStart(t)
		env := []string{"LD_LIBRARY_PATH=" + current.Path("plain"), "THRONG_RELAY=" + relay.URL()}
		crig.Must(t, crig.MustStart(t, env, released.Path("linked-server"), relay.Port).Await(crig.Attached, 1))
		watcher := crig.MustStart(t, nil, released.Path("walker"), relay.Port, "1")
		crig.Must(t, watcher.Await("1 is at 20, 0", 1))
		crig.Must(t, crig.MustStart(t, nil, released.Path("walker"), relay.Port, "10").Await("2 is at 200, 0", 1))
		crig.Must(t, watcher.Await("2 is gone", 1))
	})
}

func TestDropInOutlivesAChangeOfRelay(t *testing.T) {
	bothWays(t, "drop-in", func(t *testing.T, game, other *peers.Kit) {
		t.Parallel()
		relay := game.MustRelay(t, crig.Plain)
		first := relay.MustStart(t)
		server := crig.MustStart(t, []string{preload(game), "THRONG_RELAY=" + relay.URL()}, game.Path("enet-server"), relay.Port, "4")
		crig.Must(t, server.Await(crig.Attached, 1))
		first.Kill()

		relay.Binary = other.Path("throng")
		relay.MustStart(t)
		crig.Must(t, server.Await(crig.Attached, 2))
		crig.Must(t, crig.MustStart(t, nil, game.Path("enet-client"), relay.Port, "quit").Wait())
		crig.Must(t, server.Wait())
	})
}
