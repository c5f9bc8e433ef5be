package memory

import (
	"testing"
	"testing/synctest"
)

func TestHintsFollowTheScheduler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wake, theirs := make(chan int, 1), make(chan Goroutine, 1)
		if firstReceiver(stateOf(wake)) != 0 {
			t.Error("a new channel has a receiver")
		}
		go func() {
			theirs <- CurrentGoroutine()
			<-wake
		}()
		synctest.Wait()
		if firstReceiver(stateOf(wake)) == 0 {
			t.Error("no receiver was found; this release of Go may have another layout of channels")
		}
		wake <- 1
		if firstReceiver(stateOf(wake)) != 0 {
			t.Error("a receiver remains after its waking")
		}
		if mine, other := CurrentGoroutine(), <-theirs; mine.record == 0 || mine.record == other.record {
			t.Errorf("two goroutines have the records %x and %x", mine.record, other.record)
		}
	})
}
