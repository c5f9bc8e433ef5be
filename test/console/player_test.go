//go:build outside

package console

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/relay"
)

const (
	markup = `<img src=x onerror="faults.push('ran')"><b>Ann</b>`
	token  = "0123456789abcdef"
)

func TestAnOperatorFindsAndKicksAPlayerWhoseNameIsMarkup(t *testing.T) {
	t.Parallel()
	r, err := relay.Start(relay.Options{
		Set: []string{"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "redirect.enabled=false"},
		Env: []string{"THRONG_ADMIN_TOKEN=" + token},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	play(t, r.Addrs(), welcome)

	p := open(t, r.Addrs().Admin)
	p.MustElement("#token").MustWaitVisible().MustInput("wrong").MustType(input.Enter)
	p.MustElement("#login-error").MustWaitVisible()
	for _, unsendable := range []string{"a\x01b", strings.Repeat("x", 30000)} {
		p.MustEval(`(text) => { document.getElementById("token").value = text }`, unsendable)
		p.MustElement("#token").MustType(input.Enter)
		p.MustElement("#login-error").MustWaitVisible()
	}
	p.MustElement("#token").MustInput(token).MustType(input.Enter)
	p.awaitText("#players td:nth-child(2)", markup)
	p.awaitText("#map-count", "3 objects")

	p.pointAt("#map", 0.5)
	p.await("a click to choose the player", func() bool {
		p.Mouse.MustClick(proto.InputMouseButtonLeft)
		time.Sleep(time.Second) // a click hides the card until the next poll
		return p.MustElement("#selection").MustVisible()
	})
	p.awaitText("#selection-name", markup)
	if p.MustHas("main img, main b") {
		t.Error("the name became elements")
	}

	if err := p.Keyboard.Press(input.ShiftLeft); err != nil {
		t.Fatal(err)
	}
	p.pointAt("#map", 0.05)
	p.Mouse.MustClick(proto.InputMouseButtonLeft)
	p.await("an explanation", func() bool { return strings.HasPrefix(p.text("#why"), "Object 2 is out of view") })
	p.awaitText("#object-name", "Object 2")
	p.awaitText("#object-fields dt", "hp")
	p.awaitText("#object-fields dd", "300")

	if err := p.Keyboard.Release(input.ShiftLeft); err != nil {
		t.Fatal(err)
	}

	box := p.MustElement("#map").MustShape().Box()
	p.Touch.MustTap(box.X+0.95*box.Width, box.Y+box.Height/2+15) // a finger's width off
	p.awaitPart("#why", "Object 3 is out of view")
	p.MustElement("#pick").MustClick()
	p.Touch.MustTap(box.X+box.Width/2, box.Y+box.Height/2)
	p.awaitPart("#why", "Object 1 is in view")

	p.MustElement("#kick").MustClick()
	p.MustElement("#kick-confirm").MustClick()
	p.awaitText("#kick-outcome", "Kicked.")
	p.awaitText("#selection-fate", "Was kicked.")
	p.awaitText("#players-more", "No players")
}

// play runs a cell and one player until the test ends.
func play(t *testing.T, addrs relay.Addrs, welcome func(*cell.Link, cell.PlayerID) error) {
	link, err := cell.Dial(addrs.Cell[0], cell.Options{})
	if err != nil {
		t.Fatal(err)
	}
	player, err := client.Dial(addrs.Welcome[0], client.Options{Data: []byte(markup)})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		defer link.Close()
		defer player.Close()
		for t.Context().Err() == nil {
			for event := range link.Poll() {
				if event.Kind == cell.EventJoin {
					if err := welcome(link, event.Player); err != nil {
						t.Error(err)
					}
				}
			}
			link.EndTick()
			for range player.Poll() {
				continue
			}
			player.Flush()
			time.Sleep(50 * time.Millisecond)
		}
	})
}

// welcome puts the player in the middle of the map, between two objects beyond its radius.
func welcome(link *cell.Link, player cell.PlayerID) error {
	return errors.Join(
		link.Accept(player, nil),
		link.Spawn(cell.Object{ID: 1, Owner: player}),
		link.SetLayout(1, "hp:u16"),
		link.Spawn(cell.Object{ID: 2, Type: 1, Position: cell.Position{X: -500}, State: []byte{44, 1}}),
		link.Spawn(cell.Object{ID: 3, Position: cell.Position{X: 500}}),
		link.Focus(player, 1),
	)
}
