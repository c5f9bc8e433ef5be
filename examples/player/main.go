// Command player joins the example cell, and walks until it sees an avatar that has taken three steps.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/throng-relay/throng/client"
)

func main() {
	relay := flag.String("relay", "127.0.0.1:4001", "the relay's welcome port")
	flag.Parse()
	player, err := client.Dial(*relay, client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = play(player)
	if closeErr := player.Close(); err != nil || closeErr != nil {
		log.Fatal(err, closeErr)
	}
}

func play(player *client.Client) (err error) {
	for frame := time.Tick(16 * time.Millisecond); err == nil; <-frame {
		for event := range player.Poll() {
			switch event.Kind {
			case client.EventEnter, client.EventState:
				fmt.Printf("object %d: %s\n", event.Object, event.State)
				if string(event.State) == "x=3" {
					return nil
				}
				err = player.Input("Walk", nil)
			case client.EventCall:
				fmt.Printf("object %d: %s\n", event.Object, event.Name)
			case client.EventClosed:
				return fmt.Errorf("closed: %s", event.Reason)
			}
		}
	}
	return err
}
