package samplecell_test

import (
	"context"
	"fmt"
	"log"

	"github.com/throng-relay/throng/bench/samplecell"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/relay"
)

func Example() {
	r, err := relay.Start(relay.Options{Set: []string{"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", `admin.listen=""`}})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	link, err := cell.Dial(r.Addrs().Cell[0], cell.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer link.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	err = samplecell.Run(ctx, link, samplecell.Config{
		TickRate: 20, Size: 200, Speed: 5, NPCs: 100, Town: true,
		Notify: func(event cell.Event) {
			if event.Kind == cell.EventAttached {
				fmt.Println("attached to zone", event.Zone)
				stop()
			}
		},
	})
	fmt.Println(err)
	// Output:
	// attached to zone default
	// <nil>
}
