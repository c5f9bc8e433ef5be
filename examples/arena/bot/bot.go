// Package bot plays the arena from its own screen, as a person would: it sees others interpolated and itself predicted.
package bot

import (
	"math/rand/v2"
	"time"

	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/examples/arena/rules"
)

// Options returns what a bot's client must be dialled with.
func Options() client.Options { return client.Options{Interpolate: true, Redial: time.Minute} }

// Stats are sums over one or more bots' lives.
type Stats struct {
	// These are as in rules.Score, which the cell tells twice a second.
	Aimed, Hits, HitsWithoutRewind, Ticks, Missed int64
	// Frames counts the steps, and Starved those in which any moving thing had run out of states.
	Frames, Starved int64
}

// Add adds another's sums.
func (s *Stats) Add(more Stats) {
	s.Aimed, s.Hits, s.HitsWithoutRewind = s.Aimed+more.Aimed, s.Hits+more.Hits, s.HitsWithoutRewind+more.HitsWithoutRewind
	s.Ticks, s.Missed, s.Frames, s.Starved = s.Ticks+more.Ticks, s.Missed+more.Missed, s.Frames+more.Frames, s.Starved+more.Starved
}

// A Bot is one player.
type Bot struct {
	// Stats is added to. Bots of one goroutine may share it.
	Stats *Stats
	// Breaks has the bot go away now and then, as a phone does.
	Breaks bool

	random  *rand.Rand
	id      client.PlayerID
	field   rules.Field
	objects []object // by index
	score   rules.Score

	ship      rules.Point // on the screen
	seesShip  bool
	heading   float32
	wantsShip bool
	holdFire  int // commands
	backAt    time.Time
	payload   []byte
}

type object struct {
	id   client.ObjectID
	kind uint32
	mine bool
}

// New returns a bot whose whims follow from a seed.
func New(seed uint64) *Bot { return &Bot{Stats: new(Stats), random: rand.New(rand.NewPCG(seed, 1))} }

// Handle takes each event of the client's Poll.
func (b *Bot) Handle(e *client.Event) {
	switch e.Kind {
	case client.EventJoined:
		b.id, b.field, b.score, b.backAt = e.Player, rules.ParseField(e.Data), rules.Score{}, time.Time{}
	case client.EventSpawn:
		if e.Index == len(b.objects) {
			b.objects = append(b.objects, object{})
		}
		b.objects[e.Index] = object{e.Object, e.Type, e.Owner == b.id}
	case client.EventReset:
		b.objects = b.objects[:0]
	case client.EventOwnerState:
		now, before := rules.ParseScore(e.State), b.score
		b.Stats.Add(Stats{
			Aimed: int64(now.Aimed - before.Aimed), Hits: int64(now.Hits - before.Hits), HitsWithoutRewind: int64(now.HitsWithoutRewind - before.HitsWithoutRewind),
			Ticks: int64(now.Ticks - before.Ticks), Missed: int64(now.Missed - before.Missed),
		})
		b.score = now
	default:
	}
}

// Step plays one frame: it looks, and makes the commands that are due.
func (b *Bot) Step(player *client.Client) {
	if b.isAway(player) {
		return
	}
	b.look(player)
	for range player.CommandsDue() {
		var command rules.Command
		if state := player.Predict(b.move); state != nil {
			command = b.decide(player, rules.ParseRunner(state))
		}
		b.payload = command.Append(b.payload[:0])
		_ = player.Command(b.payload) // one that is due is taken
	}
}

func (b *Bot) move(state, command []byte) {
	runner := rules.ParseRunner(state)
	b.field.Move(&runner, rules.ParseCommand(command))
	runner.Append(state[:0])
}

// look samples all that a game would draw.
func (b *Bot) look(player *client.Client) {
	drawn, starved := false, false
	b.seesShip = false
	for index, o := range b.objects {
		sample, inView := player.Sample(index)
		if !inView || o.mine && o.kind == rules.TypeRunner {
			continue
		}
		drawn, starved = true, starved || sample.Starved
		if o.kind == rules.TypeShip {
			b.ship, b.seesShip = rules.ParseThing(sample.State).At, true
		}
	}
	if drawn {
		b.Stats.Frames++
	}
	if starved {
		b.Stats.Starved++
	}
}

// oneIn is true about once in so many seconds of commands.
func (b *Bot) oneIn(seconds float64) bool { return b.random.Float64()*seconds*rules.TickRate < 1 }

func (b *Bot) decide(player *client.Client, me rules.Runner) rules.Command {
	b.steer(me)
	command := rules.Command{Heading: b.heading, Aim: b.heading, Buttons: rules.Run}
	b.field.Move(&me, command) // a shot leaves from the end of this step
	b.holdFire = max(b.holdFire-1, 0)
	switch onDeck := me.Aboard || b.seesShip && me.At.Sub(b.ship).Length() < rules.DeckRadius/2; {
	case b.holdFire > 0:
	case onDeck && me.Aboard != b.wantsShip:
		command.Buttons |= rules.Board
		b.holdFire = rules.TickRate // only the cell knows what comes of it
	case me.Reload == 0 && b.oneIn(0.7):
		b.aim(player, me.Place(b.ship), &command)
	}
	return command
}

func (b *Bot) steer(me rules.Runner) {
	if b.oneIn(15) {
		b.wantsShip = !b.wantsShip
	}
	switch {
	case me.At.Length() > b.field.Edge(me)-2:
		b.heading = me.At.Angle() + 135 + 90*b.random.Float32()
	case !b.oneIn(0.6):
	case b.wantsShip && b.seesShip && !me.Aboard:
		b.heading = b.ship.Sub(me.At).Angle()
	default:
		b.heading = 360 * b.random.Float32()
	}
}

// aim fires at the middle of a runner that is moving on the screen, picked at random among those in range.
func (b *Bot) aim(player *client.Client, from rules.Point, command *rules.Command) {
	candidates := 0
	for index, o := range b.objects {
		sample, inView := player.Sample(index)
		if !inView || o.kind != rules.TypeRunner || o.mine || rules.ParseRunner(sample.From).At == rules.ParseRunner(sample.To).At {
			continue
		}
		runner := rules.ParseRunner(sample.State)
		way := runner.Place(b.ship).Sub(from)
		if way.Length() >= rules.GunRange-1 || runner.Aboard && !b.seesShip {
			continue
		}
		candidates++
		if b.random.IntN(candidates) == 0 {
			command.Aim, command.Target, command.Buttons = way.Angle(), uint32(o.id), rules.Run|rules.Fire
			player.Aim(index)
		}
	}
}

func (b *Bot) isAway(player *client.Client) bool {
	switch {
	case b.backAt.IsZero():
		if b.Breaks && b.oneIn(120) && player.Away() == nil {
			b.backAt = time.Now().Add(15 * time.Second)
		}
	case time.Now().After(b.backAt):
		b.backAt = time.Time{}
		player.Back()
	}
	return !b.backAt.IsZero()
}
