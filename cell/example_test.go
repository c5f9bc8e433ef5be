package cell_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/throng-relay/throng/cell"
)

// A whole game: each player gets an avatar, whose state is its latest input.
func Example() {
	link, err := cell.Dial("tcp://127.0.0.1:4002", cell.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer link.Close()

	for range time.Tick(50 * time.Millisecond) {
		for event := range link.Poll() {
			var err error
			switch avatar := cell.ObjectID(event.Player); event.Kind {
			case cell.EventJoin:
				err = errors.Join(
					link.Accept(event.Player, nil),
					link.Spawn(cell.Object{ID: avatar, Owner: event.Player, Scope: cell.Local}),
					link.Focus(event.Player, avatar),
				)
			case cell.EventInput:
				err = link.SetState(avatar, cell.Position{}, event.Payload)
			case cell.EventLeave:
				err = link.Destroy(avatar)
			}
			if err != nil {
				fmt.Println(err)
			}
		}
		link.EndTick()
	}
}
