// Command arena runs the sample shooter's cell or, with -bots, players for it. docs/netcode.md walks through it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/examples/arena/bot"
	"github.com/throng-relay/throng/examples/arena/server"
)

func main() {
	link := flag.String("link", "tcp://127.0.0.1:4002", "where the cell attaches")
	relay := flag.String("relay", "127.0.0.1:4001", "where bots join")
	bots := flag.Uint("bots", 0, "run so many bots in place of the cell")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *bots > 0 {
		err = play(ctx, *relay, *bots)
	} else {
		err = serve(ctx, *link)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(ctx context.Context, url string) error {
	link, err := cell.Dial(url, cell.Options{})
	if err != nil {
		return err
	}
	notify := func(e cell.Event) { fmt.Println(e.Kind, e.Text) }
	return errors.Join(server.Run(ctx, link, server.Config{Radius: 100, Notify: notify}), link.Close())
}

func play(ctx context.Context, relay string, count uint) error {
	var stats bot.Stats
	players := map[*client.Client]*bot.Bot{}
	for seed := range count {
		player, err := client.Dial(relay, bot.Options())
		if err != nil {
			return err
		}
		defer player.Close()
		b := bot.New(uint64(seed))
		b.Stats, b.Breaks, players[player] = &stats, true, b
	}
	for frames, reports := time.Tick(time.Second/60), time.Tick(5*time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-reports:
			fmt.Printf("%+v\n", stats)
		case <-frames:
		}
		for player, b := range players {
			for event := range player.Poll() {
				if event.Kind == client.EventClosed {
					return fmt.Errorf("a bot's session ended: %v %s", event.Reason, event.Text)
				}
				b.Handle(event)
			}
			b.Step(player)
			player.Flush()
		}
	}
}
