package bench_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"time"

	"github.com/throng-relay/throng/bench"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/relay"
)

// A shouter sends the time, and measures how long its echo takes.
type shouter struct{ meter bench.Meter }

func (s shouter) Step(player *client.Client) {
	if err := player.Input("Shout", now()); err != nil {
		s.meter.Violation(err.Error())
	}
}

func (s shouter) Handle(event *client.Event) {
	if event.Kind == client.EventCall && event.Name == "Echo" {
		s.meter.RoundTrip(since(event.Payload))
	}
}

func Example() {
	target, stop := startEchoGame()
	defer stop()

	result, err := bench.Run(context.Background(), bench.Options{
		Scenario: "testdata/echo.toml",
		Target:   target,
		Native: func(player int, meter bench.Meter) (bench.NativeBot, client.Options) {
			return shouter{meter}, client.Options{Data: fmt.Appendf(nil, "bot %d", player)}
		},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("passed:", result.Passed()) // print result itself for the whole table
	// Output: passed: true
}

func now() []byte { return binary.LittleEndian.AppendUint64(nil, uint64(time.Now().UnixNano())) }

func since(b []byte) time.Duration {
	return time.Since(time.Unix(0, int64(binary.LittleEndian.Uint64(b))))
}

// startEchoGame stands for your own relay and game.
func startEchoGame(set ...string) (target string, stop func()) {
	r, err := relay.Start(relay.Options{Set: append(set,
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", `admin.listen=""`, "redirect.enabled=false")})
	if err != nil {
		log.Fatal(err)
	}
	link, err := cell.Dial(r.Addrs().Cell[0], cell.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	attached, done := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			echo(link, attached)
		}
	}()
	<-attached
	return r.Addrs().Welcome[0], func() {
		cancel()
		<-done
		link.Close()
		r.Close()
	}
}

func echo(link *cell.Link, attached chan<- struct{}) {
	for event := range link.Poll() {
		var err error
		switch event.Kind {
		case cell.EventAttached:
			attached <- struct{}{}
		case cell.EventJoin:
			err = link.Accept(event.Player, nil)
		case cell.EventInput:
			err = link.CallTo(cell.ToPlayer(event.Player), "Echo", 0, event.Payload, 0)
		case cell.EventPacket:
			err = link.Send(cell.ToPlayer(event.Player), event.Channel, 0, event.Payload, 0)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	link.EndTick()
}
