// Command bench measures a libenet server's CPU for broadcasting, with and without the drop-in.
// It needs a C compiler, make and libenet, and sends only to loopback.
//
//	go run ./test/dropin/bench
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/throng-relay/throng/test/internal/crig"
)

type load struct{ players, ticks, packets, size int }

type result struct {
	cpu       time.Duration
	delivered int
	digest    string
}

func main() {
	var l load
	flag.IntVar(&l.players, "players", 1000, "players, at most 4095")
	flag.IntVar(&l.ticks, "ticks", 100, "ticks of 50 ms in a run, at most 1200")
	flag.IntVar(&l.packets, "packets", 20, "unreliable broadcasts in a tick")
	flag.IntVar(&l.size, "size", 32, "bytes in a packet, from 4 to 1000")
	runs := flag.Int("runs", 3, "runs of each kind")
	flag.Parse()
	if min(l.players, l.ticks, l.packets, *runs) < 1 || l.players > 4095 || l.ticks > 1200 || l.size < 4 || l.size > 1000 {
		flag.Usage()
		os.Exit(2)
	}
	if err := compare(l, *runs); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func compare(l load, runs int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	rig, err := crig.New(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(rig.Dir) }()
	_, err = rig.Make(ctx, "lib", rig.Path("lib", "libthrong-enet.so"))
	for _, name := range []string{"server", "players"} {
		err = errors.Join(err, rig.Compile(ctx, name, "test/dropin/bench/testdata/"+name+".c", "-O2", "-lenet"))
	}
	if err != nil {
		return err
	}

	fmt.Printf("%d players, %d ticks of %d broadcasts of %d bytes\n", l.players, l.ticks, l.packets, l.size)
	var times [2][]time.Duration
	digests := map[string]bool{}
	due, whole := l.players*l.ticks*l.packets, true
	for i := range 2 * runs {
		r, err := l.run(ctx, rig, i%2 == 1)
		if err != nil {
			return err
		}
		fmt.Printf("%-8s CPU %-12v delivered %d of %d, digest %s\n", []string{"libenet", "drop-in"}[i%2], r.cpu, r.delivered, due, r.digest)
		times[i%2] = append(times[i%2], r.cpu)
		digests[r.digest], whole = true, whole && r.delivered == due
	}
	direct, relayed := median(times[0]), median(times[1])
	fmt.Printf("median server CPU: libenet %v, drop-in %v, ratio 1/%.1f\n", direct, relayed, float64(direct)/float64(relayed))
	if !whole || len(digests) != 1 {
		return errors.New("the runs did not all deliver the same packets")
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

func (l load) run(ctx context.Context, rig *crig.Rig, relayed bool) (r result, err error) {
	relay, err := rig.Relay(ctx, "players.protocol=plain", "players.mtu=1400")
	if err != nil {
		return r, err
	}
	var env []string
	ready := "listening"
	if relayed {
		process, err := relay.Start(ctx)
		if err != nil {
			return r, err
		}
		defer process.Kill()
		env = []string{"LD_PRELOAD=" + rig.Path("lib", "libthrong-enet.so"), "THRONG_RELAY=" + relay.URL()}
		ready = "throng: attached"
	}
	count := strconv.Itoa(l.players)
	server, err := crig.Start(ctx, env, rig.Path("server"), relay.Port, count, strconv.Itoa(l.ticks), strconv.Itoa(l.packets), strconv.Itoa(l.size))
	if err != nil {
		return r, err
	}
	defer server.Kill()
	if err := server.Await(ready, 1); err != nil {
		return r, err
	}
	players, err := crig.Start(ctx, nil, rig.Path("players"), relay.Port, count)
	if err != nil {
		return r, err
	}
	defer players.Kill()
	if err := players.Wait(); err != nil {
		return r, err
	}
	if err := server.Await("cpu ", 1); err != nil {
		return r, err
	}
	_, cpu, _ := strings.Cut(server.Output(), "cpu ")
	_, err = fmt.Sscan(cpu+players.Output(), &r.cpu, &r.delivered, &r.digest)
	return r, err
}
