package metrics

import (
	"testing"

	"github.com/throng-relay/throng/internal/udp"
)

func TestSocketsAreAskedOnlyAtAScrapeAndNeverCountBackwards(t *testing.T) {
	s, asked := New(), 0
	kernelDrops := []uint64{5, 3, 9}
	s.WatchNetwork(func() udp.Stats {
		asked++
		return udp.Stats{KernelDrops: kernelDrops[asked-1]}
	})
	for scrapes, want := range []float64{5, 5, 9} {
		if asked != scrapes {
			t.Fatalf("asked %d times in %d scrapes", asked, scrapes)
		}
		if _, err := s.Registry.Gather(); err != nil {
			t.Fatal(err)
		}
		if got := read(s.Drop("kernel")).GetCounter().GetValue(); got != want {
			t.Errorf("scrape %d: got %g drops, want %g", scrapes, got, want)
		}
	}
}

func TestTotals(t *testing.T) {
	s := New()
	s.WatchNetwork(func() udp.Stats { return udp.Stats{KernelDrops: 1, Oversized: 2} })
	s.Drop("garbage").Add(4)
	s.Visible.Set(10)
	s.States.Add(20)
	s.SentBytes.Add(30)
	s.ReceivedBytes.Add(40)
	s.FanOut.Observe(0.25)
	s.FanOut.Observe(0.5)
	want := Totals{Visible: 10, States: 20, SentBytes: 30, ReceivedBytes: 40, Drops: 7, FanOuts: 2, FanOutSeconds: 0.75}
	if got := s.Totals(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
