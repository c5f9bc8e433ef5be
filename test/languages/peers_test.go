//go:build outside

package languages_test

// The test player and the test cell exist in Go (here), C and C# (testdata). Each prints a line for
// each event, or "failed ..." for what should not happen, and exits when its standard input ends.
//
// The player's arguments are ADDRESS DATA TOKEN TIMEOUT_MS HOLD_READY, and its commands
// "input NAME PAYLOAD", "loose NAME PAYLOAD", "ready", "resync" and "leave". With the DATA "homebody",
// a C or C# player declines redirects. RELAY_KEY in its environment seals it.
//
// The cell's arguments are URL SECRET. Its world has a barrel near the origin, a tower out of sight,
// a buffered call and a radius of 50. It gives each player an avatar, refuses the one called
// "banned", and answers the inputs move, travel, boom, echo, portal and quit.
//
// The player's command "probe", and the cell's inputs furnish and warp, make the calls that the first release
// lacks, and print "NAME ok" or "NAME unsupported" for each.

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
)

const (
	barrel, tower, avatars   = 1, 2, 100
	ship, sailor, safe, spot = 5, 6, 7, 8
	shipType                 = 8
)

func probe(name string, err error) {
	switch {
	case err == nil:
		fmt.Println(name, "ok")
	case errors.Is(err, errors.ErrUnsupported):
		fmt.Println(name, "unsupported")
	default:
		report(err)
	}
}

func report(err error) {
	if err != nil {
		fmt.Println("failed", err)
	}
}

func digit(on bool) int {
	if on {
		return 1
	}
	return 0
}

// serve calls step at an interval, and obey for each command, until standard input ends.
func serve(interval time.Duration, step func(), obey func(string)) {
	commands := make(chan string)
	go func() {
		defer close(commands)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			commands <- lines.Text()
		}
	}()
	for ticks := time.Tick(interval); ; {
		select {
		case <-ticks:
			step()
		case command, open := <-commands:
			if !open {
				return
			}
			obey(command)
		}
	}
}

func runGoPlayer(args []string) error {
	player, err := client.Dial(args[0], client.Options{
		Data: []byte(args[1]), Token: args[2], HoldReady: args[4] == "true", RelayKey: os.Getenv("RELAY_KEY"),
	})
	if err != nil {
		return err
	}
	defer player.Close()
	redirected := false
	serve(5*time.Millisecond, func() {
		for event := range player.Poll() {
			fmt.Println(describe(event, player.ID()))
		}
		if redirected != player.OnOwnPort() {
			redirected = !redirected
			fmt.Println("redirected", digit(redirected))
		}
	}, func(command string) {
		switch words := strings.SplitN(command+"  ", " ", 3); words[0] {
		case "ready":
			player.Ready()
		case "resync":
			report(player.Resync())
		case "leave":
			player.Leave()
		case "probe":
			probe("command", player.Command(nil))
			probe("away", player.Away())
		case "loose":
			report(player.InputUnreliable(words[1], []byte(strings.TrimSpace(words[2]))))
		default:
			report(player.Input(words[1], []byte(strings.TrimSpace(words[2]))))
		}
	})
	return nil
}

func describe(e *client.Event, self client.PlayerID) string {
	switch e.Kind {
	case client.EventJoined:
		return fmt.Sprintf("joined %s", e.Data)
	case client.EventSettings:
		return fmt.Sprintf("radius %g", e.Radius)
	case client.EventSpawn:
		return fmt.Sprintf("spawn %d %d %s", e.Object, e.Type, e.Data)
	case client.EventEnter:
		if e.Owner == self {
			return fmt.Sprintf("enter %d mine %s", e.Object, e.State)
		}
		return fmt.Sprintf("enter %d other %s", e.Object, e.State)
	case client.EventState:
		return fmt.Sprintf("state %d %s", e.Object, e.State)
	case client.EventOwnerState:
		return fmt.Sprintf("owner_state %d %s", e.Object, e.State)
	case client.EventLeave:
		return fmt.Sprintf("leave %d", e.Object)
	case client.EventRemove:
		return fmt.Sprintf("remove %d %d", e.Object, digit(e.Destroyed))
	case client.EventCall:
		return fmt.Sprintf("call %s %d %s", e.Name, e.Object, e.Payload)
	case client.EventClosed:
		return fmt.Sprintf("closed %s %s", e.Reason, e.Text)
	default:
		return e.Kind.String()
	}
}

type goCell struct{ *cell.Link }

func runGoCell(args []string) error {
	link, err := cell.Dial(args[0], cell.Options{Secret: []byte(args[1])})
	if err != nil {
		return err
	}
	defer link.Close()
	report(link.Spawn(cell.Object{ID: barrel, Type: 1, Position: cell.Position{X: 5}, Data: []byte("barrel"), State: []byte("whole")}))
	report(link.Spawn(cell.Object{ID: tower, Type: 2, Position: cell.Position{X: 5000}, Data: []byte("tower"), State: []byte("tall")}))
	report(link.CallTo(cell.ToAll(0), "Motd", 0, []byte("hello"), cell.Buffered))
	report(link.TuneAll(cell.Radius, 50))
	serve(20*time.Millisecond, func() {
		for event := range link.Poll() {
			goCell{link}.handle(&event)
		}
		link.EndTick()
	}, func(string) {})
	return nil
}

func (c goCell) handle(e *cell.Event) {
	avatar := avatars + cell.ObjectID(e.Player)
	switch e.Kind {
	case cell.EventAttached, cell.EventReady:
		fmt.Println(e.Kind)
	case cell.EventDetached:
		fmt.Println("detached", e.Reason)
	case cell.EventWarning:
		fmt.Println("failed", e.Text)
	case cell.EventJoin:
		c.join(e, avatar)
	case cell.EventInput:
		c.input(e, avatar)
	case cell.EventLeave:
		fmt.Println("leave", e.Reason)
		report(c.Destroy(avatar))
	default:
	}
}

func (c goCell) join(e *cell.Event, avatar cell.ObjectID) {
	fmt.Printf("join %s %d %s\n", e.Data, digit(e.Kept), e.Handover)
	report(c.Spawn(cell.Object{ID: avatar, Type: 7, Scope: cell.Local, Owner: e.Player, Data: e.Data, State: []byte("born")}))
	if string(e.Data) == "banned" {
		report(c.Refuse(e.Player, 0, "not you"))
		return
	}
	report(c.Accept(e.Player, e.Data))
	report(c.Focus(e.Player, avatar))
	report(c.SetOwnerState(avatar, []byte("gold")))
}

func (c goCell) input(e *cell.Event, avatar cell.ObjectID) {
	sender := cell.ToPlayer(e.Player)
	switch e.Name {
	case "move":
		report(c.SetState(avatar, cell.Position{X: 1, Y: 1}, e.Payload))
	case "travel":
		report(c.SetState(avatar, cell.Position{X: 5000}, []byte("far")))
	case "boom":
		report(c.Call("+Explode", tower, []byte("unseen")))
		report(c.Call("+Explode", barrel, []byte("seen")))
		report(c.Call("OpenDoor", tower, []byte("wide")))
	case "echo":
		name := map[cell.Flags]string{0: "Echo", cell.Unreliable: "LooseEcho"}[e.Flags]
		report(c.CallTo(sender, name, 0, e.Payload, e.Flags))
	case "portal":
		report(c.Transfer(e.Player, string(e.Payload), []byte("luggage")))
	case "furnish":
		c.furnish(e.Player, avatar)
	case "warp":
		report(c.SetState(ship, cell.Position{Y: 100}, e.Payload))
		probe("teleport", c.Teleport(ship))
	case "quit":
		report(c.CallTo(sender, "Farewell", 0, nil, 0))
		report(c.Kick(e.Player, 0, "bye"))
	}
}

// furnish adds objects that are out of sight, or in it, only by the rules of interest.
func (c goCell) furnish(player cell.PlayerID, avatar cell.ObjectID) {
	report(c.SetLayout(shipType, "x:f32/1"))
	report(c.SetHistory(8, time.Second))
	report(c.Spawn(cell.Object{ID: ship, Type: shipType, Position: cell.Position{X: 100}, State: []byte("ship")}))
	report(c.Spawn(cell.Object{ID: sailor, Position: cell.Position{X: 9000}, State: []byte("sailor")}))
	report(c.Spawn(cell.Object{ID: safe, State: []byte("safe")}))
	report(c.Spawn(cell.Object{ID: spot, Position: cell.Position{X: -9000}, State: []byte("spot")}))
	probe("size", c.SetSize(ship, 60))
	probe("range", c.SetRange(tower, 6000))
	probe("attach", c.Attach(sailor, ship))
	probe("private", c.SetPrivate(safe, 0, true))
	probe("focus", c.SetFocusAt(player, 1, cell.Position{X: -9000}))
	probe("control", c.Control(player, avatar))
	probe("allow_away", c.AllowAway(player, time.Minute))
}
