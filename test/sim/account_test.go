package sim

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/token"
)

func withTokens(o *engine.Options) { o.Secrets.Token = config.NewSecret(testKey) }

func (r *rig) tokenOf(account string) string {
	keys, err := token.ParseSecret(testKey)
	r.must(err)
	signed, err := token.Mint(keys, "default", account, time.Minute, nil, time.Now())
	r.must(err)
	return signed
}

func (r *rig) joinAs(account string) *player {
	p := r.dial(clean(), client.Options{Token: r.tokenOf(account)})
	r.awaitReady(p)
	return p
}

func TestAJoinReplacesItsAccountsSessionEvenOnAFullRelay(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		old, other := r.joinAs("ann"), r.joinAs("bob")
		r.awaitEnd(r.dial(clean(), client.Options{Token: r.tokenOf("eve")}), client.ReasonFull)
		r.awaitEnd(r.dial(clean(), client.Options{Token: r.mint(testKey+", but another", "default", time.Minute)}), client.ReasonTokenInvalid)
		r.alive(old)

		heir := r.joinAs("ann")
		r.awaitLeave(old, client.ReasonReplaced)
		r.alive(heir, other)
		present := 0
		for _, e := range r.cell.events {
			present += map[cell.EventKind]int{cell.EventJoin: 1, cell.EventLeave: -1}[e.Kind]
			between(t, "players that the cell has at once", present, 0, 2)
		}
	}, withTokens, set("token.one_session=true", "players.max=2", "players.queue=0"))
}

func TestOfManyJoinsOfOneAccountAtOnceOneStays(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.joinAs("ann")
		for range 5 {
			r.dial(clean(), client.Options{Token: r.tokenOf("ann")})
		}
		r.run(3 * time.Second)
		replaced := 0
		for _, p := range r.players {
			if p.ending != nil && p.ending.Reason == client.ReasonReplaced {
				replaced++
			}
		}
		equal(t, "replaced", replaced, 5)
		equal(t, "players in the cell", len(r.cell.ready), 1)
	}, withTokens, set("token.one_session=true", "players.max=1", "players.queue=0"))
}

func TestSessionsShareAnAccountUnlessTheOperatorSaysOtherwise(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		first, second, nameless := r.joinAs("ann"), r.joinAs("ann"), r.joinAs("")
		r.apply("token.one_session=true")
		r.alive(first, second, nameless, r.joinAs(""))
	}, withTokens)
}

// redialler answers each EventRedial a frame later, as a game that asks its login server would.
func (r *rig) redialler(patience time.Duration) (p *player, at *[]time.Time) {
	p, at = r.dial(clean(), client.Options{Token: r.tokenOf("ann"), Data: []byte("ann"), Redial: patience}), new([]time.Time)
	p.onEvent = func(e *client.Event) {
		if e.Kind == client.EventRedial {
			*at = append(*at, time.Now())
			r.must(p.Redial(r.tokenOf("ann")))
		}
	}
	r.awaitReady(p)
	return p, at
}

func TestRedialJoinsAgainWithAFreshToken(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(3)
		p, redials := r.redialler(2 * time.Minute)
		r.awaitWorld(p)
		before := p.ID()
		p.socket.SetLink(cut())
		r.run(40 * time.Second)
		equal(t, "objects meanwhile", len(p.objects), 0)
		between(t, "attempts", len(*redials), 2, 3)
		p.socket.SetLink(clean())
		r.awaitWorld(p)
		equal(t, "a new id", p.ID() != before, true)
		equal(t, "join data", p.welcome, "ann")
		equal(t, "resets", p.seen[client.EventReset], 1)

		r.must(r.cell.Kick(p.ID(), 0, "go away"))
		r.awaitEnd(p, client.ReasonKicked)
	}, withTokens)
}

func TestRedialBacksOffAndGivesUp(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p, redials := r.redialler(30 * time.Second)
		other, otherRedials := r.redialler(30 * time.Second)
		go func() { _ = r.relay.Drain(t.Context()) }() // it returns no error
		r.awaitEnd(p, client.ReasonDraining)
		r.awaitEnd(other, client.ReasonDraining)
		between(t, "seconds until it gave up", int(time.Since((*redials)[0]).Seconds()), 30, 31)
		between(t, "attempts", len(*redials), 6, 18)
		together := 0
		for i, at := range (*redials)[:6] {
			if at.Equal((*otherRedials)[i]) {
				together++
			}
		}
		between(t, "attempts that two players made together", together, 1, 5)
		equal(t, "Redial afterwards fails", p.Redial("") != nil, true)
	}, withTokens)
}
