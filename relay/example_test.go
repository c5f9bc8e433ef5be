package relay_test

import (
	"context"
	"fmt"
	"log"

	"github.com/throng-relay/throng/relay"
)

func Example() {
	r, err := relay.Start(relay.Options{Set: []string{
		"welcome.listen=127.0.0.1:0", // port 0 takes a free one, which Addrs tells
		"cell.listen=tcp://127.0.0.1:0",
		"admin.listen=",
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()

	fmt.Println(r.Set("aoi.radius", "50"))
	fmt.Println(r.Set("players.mtu", "1400"))
	fmt.Println(r.Drain(context.Background()))
	// Output:
	// <nil>
	// players.mtu needs a restart; change it in the file or with --set
	// <nil>
}
