package client_test

import (
	"fmt"
	"log"
	"time"

	"github.com/throng-relay/throng/client"
)

// A player that greets the cell, and prints what it sees until its session ends.
func Example() {
	player, err := client.Dial("127.0.0.1:4001", client.Options{Data: []byte("ann")})
	if err != nil {
		log.Fatal(err)
	}
	defer player.Close()

	for range time.Tick(time.Second / 60) {
		for event := range player.Poll() {
			switch event.Kind {
			case client.EventJoined:
				if err := player.Input("Say", []byte("hello")); err != nil {
					fmt.Println(err)
				}
			case client.EventEnter, client.EventState:
				fmt.Printf("tick %d: object %d is %x\n", event.Tick, event.Object, event.State)
			case client.EventClosed:
				fmt.Printf("%v %q\n", event.Reason, event.Text)
				return
			}
		}
	}
}
