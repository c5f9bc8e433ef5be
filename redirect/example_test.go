package redirect_test

import (
	"fmt"
	"time"

	"github.com/throng-relay/throng/redirect"
)

func ExampleParseRange() {
	ports, _ := redirect.ParseRange("20000-29999")
	fmt.Println(ports.Len())
	_, err := redirect.ParseRange("29999-20000")
	fmt.Println(err)
	// Output:
	// 10000
	// "29999-20000" ends before it starts; write it as "20000-29999"
}

func ExamplePool() {
	pool := redirect.NewPool(redirect.Range{First: 20000, Last: 20009})
	port, err := pool.Take(func(port uint16) (inUse bool, err error) {
		return port == 20000, nil // a server would bind the port here
	})
	fmt.Println(port, err, pool.InUse())
	pool.Release(port)
	// Output: 20001 <nil> 1
}

func ExampleTickets() {
	tickets := redirect.NewTickets[string](10 * time.Second)
	ticket := tickets.Issue("player 7", time.Now())
	fmt.Println(tickets.Redeem(ticket, time.Now()))
	_, err := tickets.Redeem(ticket, time.Now())
	fmt.Println(err)
	// Output:
	// player 7 <nil>
	// ticket already used
}
