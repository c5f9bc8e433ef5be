package sim

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/examples/arena/bot"
	"github.com/throng-relay/throng/examples/arena/rules"
	"github.com/throng-relay/throng/examples/arena/server"
	"github.com/throng-relay/throng/internal/netsim"
)

// A match is the sample arena. Its bots draw two frames a tick, each at its own phase.
type match struct {
	*rig
	link  *cell.Link
	game  *server.Game
	bots  []*arenaBot
	stats bot.Stats
}

type arenaBot struct {
	*bot.Bot
	player  *client.Client
	socket  *netsim.Endpoint
	spawned map[uint32]int // others' objects, by type
	joins   int
	aboard  int // ticks
	score   rules.Score
}

func (r *rig) startMatch(bots int, link netsim.Link) *match {
	r.loseCell()
	r.run(time.Second)
	m := &match{rig: r}
	m.startCell()
	for i := range bots {
		b := &arenaBot{Bot: bot.New(100*r.seed + uint64(i)), socket: r.net.Endpoint(r.newAddress(), link), spawned: map[uint32]int{}}
		options := bot.Options()
		options.Socket = b.socket
		var err error
		b.player, err = client.Dial(welcome().String(), options)
		r.must(err)
		b.Stats, m.bots = &m.stats, append(m.bots, b)
		r.players = append(r.players, &player{Client: b.player, frozen: true})
	}
	return m
}

func (m *match) startCell() {
	m.link = m.dialCell(nil).Link
	var err error
	m.game, err = server.New(m.link, server.Config{Radius: 60, Seed: m.seed, Notify: func(e cell.Event) {
		if e.Kind == cell.EventWarning {
			m.t.Error(e.Text)
		}
	}})
	m.must(err)
}

func (m *match) play(d time.Duration) {
	const phases = 4
	const step = time.Second / rules.TickRate / 2 / phases
	for i := range int(d / step) {
		if i%(2*phases) == 0 {
			m.must(m.game.Step())
		}
		for j := i % phases; j < len(m.bots); j += phases {
			m.bots[j].frame(m.t)
		}
		time.Sleep(step)
		synctest.Wait()
	}
}

func (b *arenaBot) frame(t *testing.T) {
	for e := range b.player.Poll() {
		b.Handle(e)
		switch e.Kind {
		case client.EventJoined:
			b.joins++
		case client.EventSpawn:
			if e.Owner != b.player.ID() {
				b.spawned[e.Type]++
			}
		case client.EventApplied:
			if rules.ParseRunner(e.State).Aboard {
				b.aboard++
			}
		case client.EventOwnerState:
			b.score = rules.ParseScore(e.State)
		case client.EventClosed:
			t.Fatalf("a bot ended: %v %s", e.Reason, e.Text)
		default:
		}
	}
	b.Step(b.player)
	b.player.Flush()
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(whole) }

// measure plays, and holds the bots to the figures that docs/netcode.md promises.
func (m *match) measure(d time.Duration) {
	m.t.Helper()
	m.stats = bot.Stats{}
	m.play(d)
	s := m.stats
	hits, without, missed, starved := percent(s.Hits, s.Aimed), percent(s.HitsWithoutRewind, s.Aimed), percent(s.Missed, s.Ticks), percent(s.Starved, s.Frames)
	m.t.Logf("%.1f%% of %d shots hit, and %.1f%% without rewind; %.2f%% of %d commands missed; %.2f%% of %d frames starved", hits, s.Aimed, without, missed, s.Ticks, starved, s.Frames)
	if !(hits >= 95 && without < 50 && missed < 1 && starved < 1) || s.Aimed < int64(len(m.bots))*int64(d.Seconds())/2 {
		m.t.Error("that is not good enough")
	}
}

func TestArenaOnAMobileNetwork(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		m := r.startMatch(16, mobile())
		m.play(5 * time.Second)
		m.measure(time.Minute)
		var aboard, coins, kills int
		for _, b := range m.bots {
			aboard, coins, kills = aboard+b.aboard, coins+int(b.score.Coins), kills+int(b.score.Kills)
			equal(t, "towers, which never leave the view", b.spawned[rules.TypeTower], 1)
			equal(t, "others' drones", b.spawned[rules.TypeDrone], 0)
		}
		if aboard < 60*rules.TickRate || coins == 0 || kills == 0 {
			t.Errorf("%d ticks aboard, %d coins and %d kills", aboard, coins, kills)
		}
	})
}

func TestArenaGoesOnAfterBreaksLostSessionsAndANewCell(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		m := r.startMatch(8, mobile())
		phone, lost := m.bots[0], m.bots[1]
		m.play(5 * time.Second)
		r.must(phone.player.Away())
		lost.socket.SetLink(cut())
		m.play(20 * time.Second)
		phone.player.Back()
		m.play(55 * time.Second) // past the time that the cell allows away
		lost.socket.SetLink(mobile())
		m.play(15 * time.Second)
		equal(t, "joins of the one that was away", phone.joins, 1)
		equal(t, "joins of the one that was cut off", lost.joins, 2)
		before := [2]uint32{phone.score.Hits, lost.score.Hits}
		m.measure(40 * time.Second)
		equal(t, "both play", phone.score.Hits > before[0] && lost.score.Hits > before[1], true)

		_ = m.link.Close() // its last ticks may be lost
		m.startCell()
		m.play(8 * time.Second)
		m.measure(40 * time.Second)
	})
}
