// Command cell is the smallest game server: each player gets an avatar that walks when told to.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/throng-relay/throng/cell"
)

func main() {
	relay := flag.String("relay", "tcp://127.0.0.1:4002", "the relay's cell link")
	flag.Parse()
	link, err := cell.Dial(*relay, cell.Options{})
	if err != nil {
		log.Fatal(err)
	}
	walked := map[cell.PlayerID]float32{}

	for range time.Tick(50 * time.Millisecond) {
		for event := range link.Poll() {
			switch player, avatar := event.Player, cell.ObjectID(event.Player); event.Kind {
			case cell.EventJoin:
				check(link.Accept(player, nil))
				check(link.Spawn(cell.Object{ID: avatar, Owner: player, State: []byte("x=0")}))
				check(link.Focus(player, avatar))
			case cell.EventInput:
				walked[player]++
				check(link.SetState(avatar, cell.Position{X: walked[player]}, fmt.Append(nil, "x=", walked[player])))
				check(link.Call("+Footstep", avatar, nil)) // only to those who see the avatar
			case cell.EventLeave:
				delete(walked, player)
				check(link.Destroy(avatar))
			}
		}
		link.EndTick()
	}
}

func check(err error) {
	if err != nil {
		log.Print(err)
	}
}
