package clusterdemo

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/throng-relay/throng/client"
)

// joinsPerTick spreads the bots' arrival, which gives the relays time to hear of each other.
const joinsPerTick = 5

// A crowd is the bots. They need do nothing about portals: the client follows them by itself.
type crowd struct {
	size      int
	entrances []string

	crossings, dropped atomic.Int64

	bots   []*client.Client
	joined int
}

func (c *crowd) run(ctx context.Context) error {
	defer func() {
		var closing sync.WaitGroup
		for _, bot := range c.bots {
			closing.Go(func() { _ = bot.Close() }) // a bot has no inputs to lose
		}
		closing.Wait()
	}()
	return every(ctx, tickEvery, c.step)
}

func (c *crowd) step() error {
	playing := c.bots[:0]
	for _, bot := range c.bots {
		if c.poll(bot) {
			playing = append(playing, bot)
		}
	}
	c.bots = playing
	for range min(c.size-len(c.bots), joinsPerTick) {
		bot, err := client.Dial(c.entrances[c.joined%len(c.entrances)], client.Options{Data: fmt.Appendf(nil, "bot %d", c.joined+1)})
		if err != nil {
			return err
		}
		c.bots = append(c.bots, bot)
		c.joined++
	}
	return nil
}

func (c *crowd) poll(bot *client.Client) (playing bool) {
	for event := range bot.Poll() {
		switch event.Kind {
		case client.EventTransferred:
			c.crossings.Add(1)
		case client.EventClosed:
			c.dropped.Add(1)
			_ = bot.Close() // it has ended already
			return false
		}
	}
	return true
}
