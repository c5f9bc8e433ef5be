// Package clusterdemo runs a small cluster in one process, on loopback: a NATS server, two zones,
// an edge, and bots that walk from one zone to the other and back.
package clusterdemo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/sync/errgroup"

	"github.com/throng-relay/throng/relay"
)

const (
	west, east = "west", "east"
	tickEvery  = 50 * time.Millisecond
	// MaxPlayers keeps the demo within what one process does with ease.
	MaxPlayers   = 2000
	usualConsole = "127.0.0.1:4003"
	anyPort      = "127.0.0.1:0"
)

// Options describe a demo.
type Options struct {
	Players int
	// Crossing is about how long a bot takes to walk across a zone.
	Crossing time.Duration
	Version  string
	// Started is told where everything listens, and Progress is called about once a second.
	Started  func(nats string, relays []Relay)
	Progress func(Moment)
}

// A Relay is one of the demo's three.
type Relay struct {
	Name string
	*relay.Relay
}

// A Moment is the state of the demo, as the cells and the bots know it.
type Moment struct {
	West, East int // players
	Crossings  int
	TurnedBack int // portals that failed
	Dropped    int // bots that had to join again
}

// Line writes the moment as a status line.
func (m Moment) Line() string {
	return fmt.Sprintf("west %d players, east %d players, %d crossings, %d turned back, %d dropped", m.West, m.East, m.Crossings, m.TurnedBack, m.Dropped)
}

// Run plays until ctx ends.
func Run(ctx context.Context, o Options) (err error) {
	dir, err := os.MkdirTemp("", "throng")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	nats, err := startNATS(dir)
	if err != nil {
		return err
	}
	defer nats.Shutdown()
	relays, err := startRelays(nats.ClientURL(), o)
	defer func() {
		for _, r := range relays {
			err = errors.Join(err, r.Close())
		}
	}()
	if err != nil {
		return err
	}
	o.Started(nats.ClientURL(), relays)
	return play(ctx, o, relays[1].Addrs(), relays[2].Addrs())
}

func startNATS(dir string) (*server.Server, error) {
	nats, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: dir, JetStreamMaxMemory: 2 << 30, JetStreamMaxStore: 1 << 20,
	})
	if err != nil {
		return nil, err
	}
	nats.Start()
	if !nats.ReadyForConnections(time.Minute) {
		nats.Shutdown()
		return nil, errors.New("the NATS server did not start")
	}
	return nats, nil
}

// startRelays returns the edge first, since it must also be the first to close. The west's origin
// has room for a third of the bots, so that the edge has work.
func startRelays(url string, o Options) (relays []Relay, err error) {
	for _, r := range []struct {
		zone, role, console string
		room                int
	}{
		{west, "edge", anyPort, o.Players},
		{west, "origin", freeOr(usualConsole, anyPort), max(o.Players/3, 1)},
		{east, "origin", anyPort, o.Players},
	} {
		name := r.zone + "-" + r.role
		started, err := relay.Start(relay.Options{Version: o.Version, Set: []string{
			"cluster.url=" + url, "cluster.zone=" + r.zone, "cluster.role=" + r.role, "cluster.name=" + name,
			"welcome.listen=" + anyPort, "cell.listen=tcp://" + anyPort, "admin.listen=" + r.console,
			fmt.Sprint("players.max=", r.room), fmt.Sprint("players.queue=", o.Players), "aoi.radius=50",
		}})
		if err != nil {
			return relays, fmt.Errorf("start %s: %w", name, err)
		}
		relays = append(relays, Relay{name, started})
	}
	return relays, nil
}

func freeOr(address, otherwise string) string {
	if listener, err := net.Listen("tcp", address); err != nil || listener.Close() != nil {
		return otherwise
	}
	return address
}

func play(ctx context.Context, o Options, westAt, eastAt relay.Addrs) error {
	speed := float32(mapSize * tickEvery.Seconds() / o.Crossing.Seconds())
	a, b := &zone{next: east, heading: 1, speed: speed}, &zone{next: west, heading: -1, speed: speed}
	bots := &crowd{size: o.Players, entrances: []string{westAt.Welcome[0], eastAt.Welcome[0]}}
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return a.run(ctx, westAt.Cell[0]) })
	parts.Go(func() error { return b.run(ctx, eastAt.Cell[0]) })
	parts.Go(func() error { return bots.run(ctx) })
	parts.Go(func() error {
		return every(ctx, time.Second, func() error {
			o.Progress(Moment{
				West: int(a.players.Load()), East: int(b.players.Load()), Crossings: int(bots.crossings.Load()),
				TurnedBack: int(a.turnedBack.Load() + b.turnedBack.Load()), Dropped: int(bots.dropped.Load()),
			})
			return nil
		})
	})
	return parts.Wait()
}

// every calls step until that fails or ctx ends.
func every(ctx context.Context, interval time.Duration, step func() error) error {
	for ticker := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker:
			if err := step(); err != nil {
				return err
			}
		}
	}
}
