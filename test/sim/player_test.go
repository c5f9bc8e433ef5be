package sim

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
)

// A player keeps the world as a game would, and fails the test on any event that is out of turn.
type player struct {
	*client.Client
	rig     *rig
	path    path
	socket  *netsim.Endpoint // the same as path, or nil in memory
	objects map[client.ObjectID]*object
	calls   map[string][]int
	seen    map[client.EventKind]int
	places  []int
	welcome string
	ending  *client.Event

	frozen  bool // it does not poll
	onEvent func(*client.Event)
}

// A path is a player's place on the network, whatever the transport.
type path interface {
	client.Socket
	LocalAddr() netip.AddrPort
	SetLink(netsim.Link)
}

type object struct {
	inView bool
	owner  client.PlayerID
	tick   client.Tick
	state  int
}

func (r *rig) dial(link netsim.Link, options client.Options) *player {
	return r.dialFrom(r.newAddress(), link, options)
}

func (r *rig) dialFrom(address netip.AddrPort, link netsim.Link, options client.Options) *player {
	p := &player{
		rig: r, objects: map[client.ObjectID]*object{}, calls: map[string][]int{}, seen: map[client.EventKind]int{},
	}
	p.place(address, link)
	if options.Socket == nil {
		options.Socket = p.path
	}
	var err error
	p.Client, err = client.Dial(welcome().String(), options)
	r.must(err)
	r.players = append(r.players, p)
	return p
}

// join returns a player that is ready.
func (r *rig) join(link netsim.Link) *player {
	r.t.Helper()
	return r.joinMany(1, link)[0]
}

func (r *rig) joinMany(n int, link netsim.Link) (players []*player) {
	r.t.Helper()
	for range n {
		players = append(players, r.dial(link, client.Options{}))
	}
	r.awaitReady(players...)
	return players
}

func (r *rig) awaitReady(players ...*player) {
	r.t.Helper()
	r.untilAll("ready", players, func(p *player) bool { return r.cell.ready[p.ID()] })
}

func (r *rig) awaitOwnPort(players ...*player) {
	r.t.Helper()
	r.untilAll("on its own port", players, (*player).OnOwnPort)
}

// awaitWorld waits until the players have exactly the cell's objects, in view and in their last states.
func (r *rig) awaitWorld(players ...*player) {
	r.t.Helper()
	r.untilAll("the cell's world", players, (*player).hasWorld)
}

// untilAll waits for something that each of the players must live to see.
func (r *rig) untilAll(what string, players []*player, done func(*player) bool) {
	r.t.Helper()
	r.until("every player: "+what, func() bool {
		r.t.Helper()
		r.alive(players...)
		return !slices.ContainsFunc(players, func(p *player) bool { return !done(p) })
	})
}

func (r *rig) alive(players ...*player) {
	r.t.Helper()
	for _, p := range players {
		if p.ending != nil {
			r.t.Fatalf("player %d ended: %v %s", p.ID(), p.ending.Reason, p.ending.Text)
		}
	}
}

func (r *rig) awaitEnd(p *player, reason client.Reason) {
	r.t.Helper()
	r.until(fmt.Sprint("the player ends as ", reason), func() bool { return p.ending != nil })
	equal(r.t, "the player's reason", p.ending.Reason, reason)
}

// awaitLeave is awaitEnd for a player that had been accepted: the cell and the counter agree.
func (r *rig) awaitLeave(p *player, reason client.Reason) {
	r.t.Helper()
	r.awaitEnd(p, reason)
	r.until("the cell hears of the leave", func() bool { return !r.cell.present[p.ID()] })
	equal(r.t, "the cell's reason", r.cell.told(cell.EventLeave, p.ID())[0].Reason, reason)
	equal(r.t, "leaves counted", value(r.count.Leave(reason.String())), 1)
}

// vanish takes a player off the network without a word.
func (p *player) vanish() {
	p.frozen = true
	p.rig.must(p.path.Close())
}

func (p *player) hasWorld() bool {
	truth := p.rig.cell.states
	for id, state := range truth {
		if o := p.objects[id]; o == nil || !o.inView || o.state != state {
			return false
		}
	}
	return len(p.objects) == len(truth)
}

func (p *player) sees(id client.ObjectID) bool { return p.objects[id] != nil && p.objects[id].inView }

func (p *player) poll() {
	if p.frozen {
		return
	}
	for e := range p.Poll() {
		p.seen[e.Kind]++
		if !p.isInTurn(e) {
			p.rig.t.Fatalf("player %d got %v %q for object %d at tick %d, which it has as %+v", p.ID(), e.Kind, e.Name, e.Object, e.Tick, p.objects[e.Object])
		}
		p.handle(e)
		if p.onEvent != nil {
			p.onEvent(e)
		}
	}
}

func (p *player) isInTurn(e *client.Event) bool {
	o := p.objects[e.Object]
	switch e.Kind {
	case client.EventSpawn:
		return o == nil
	case client.EventEnter:
		return o != nil && !o.inView
	case client.EventState:
		return p.sees(e.Object) && e.Tick.After(o.tick) && number(e.State) >= o.state
	case client.EventLeave:
		return p.sees(e.Object)
	case client.EventRemove, client.EventOwner, client.EventOwnerState:
		return o != nil
	case client.EventCall:
		return !strings.HasPrefix(e.Name, "+") || p.sees(e.Object)
	default:
		return p.ending == nil
	}
}

func (p *player) handle(e *client.Event) {
	switch o := p.objects[e.Object]; e.Kind {
	case client.EventQueued:
		p.places = append(p.places, e.Place)
	case client.EventJoined:
		p.welcome = string(e.Data)
	case client.EventSpawn:
		p.objects[e.Object] = &object{owner: e.Owner}
	case client.EventEnter:
		*o = object{true, e.Owner, e.Tick, number(e.State)}
	case client.EventState:
		o.tick, o.state = e.Tick, number(e.State)
	case client.EventLeave:
		o.inView = false
	case client.EventRemove:
		delete(p.objects, e.Object)
	case client.EventOwner:
		o.owner = e.Owner
	case client.EventCall:
		p.calls[e.Name] = append(p.calls[e.Name], number(e.Payload))
	case client.EventReset:
		clear(p.objects)
	case client.EventClosed:
		p.ending = &client.Event{Reason: e.Reason, Text: e.Text}
	default:
	}
}

// without drops the datagrams that hold a text.
func without(text string) netsim.Filter {
	return func(d netsim.Datagram) bool { return !bytes.Contains(d.Data, []byte(text)) }
}
