package schedule

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestClockCountsOnlyStallsAsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := NewClock()
		for _, gap := range []time.Duration{Stall, time.Millisecond, 2 * time.Second, Stall} {
			time.Sleep(gap)
			c.Now()
		}
		if lost, running := c.Lost(), c.Running(c.Now()); lost != 2*time.Second || running != 2*Stall+time.Millisecond {
			t.Errorf("lost %v, and ran for %v", lost, running)
		}
	})
}

func TestAlarmFollowsTheEarliestDeadline(t *testing.T) {
	var alarm Alarm
	var early, late Deadline
	alarm.Clear()
	late.Set(&alarm, 20)
	early.Set(&alarm, 10)
	if alarm.Due(9) || !alarm.Due(10) {
		t.Error("the alarm is not due at the earlier deadline")
	}
	alarm.Clear()
	if !early.Passed(&alarm, 10) || late.Passed(&alarm, 10) || alarm.Due(19) || !alarm.Due(20) {
		t.Error("the alarm is not set again for the later one")
	}
}

func TestSlowQueriesTakeTurnsWithTheLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, queries, posts := NewMailbox(), 0, 0
		for range 10 {
			go m.Query(func() {
				queries++
				time.Sleep(queryTime)
			})
			m.Post(func() { posts++ })
		}
		synctest.Wait()
		for run := 1; run <= 3; run++ {
			<-m.Poked()
			m.Run()
			if queries != run || posts != 10 {
				t.Errorf("after run %d, %d queries and %d posts are done", run, queries, posts)
			}
		}
		m.Close() // or the rest would wait for ever, and fail the test
	})
}
