//go:build linux

package main

import (
	"slices"
	"testing"
)

func pairOfRuns(relay, baseline float64, faults ...string) round {
	return round{
		"relay":    {Figures: map[string]float64{"ns": relay}},
		"baseline": {Figures: map[string]float64{"ns": baseline}, Faults: faults},
	}
}

func TestJudge(t *testing.T) {
	r := row{of: figure{"relay", "ns"}, against: figure{"baseline", "ns"}, target: atMost(1)}
	for name, c := range map[string]struct {
		rounds  []round
		value   float64
		outcome string
	}{
		"median of each round's ratio": {[]round{pairOfRuns(1, 2), pairOfRuns(30, 10), pairOfRuns(75, 100)}, 0.75, met},
		"an even count":                {[]round{pairOfRuns(1, 1), pairOfRuns(2, 1)}, 1.5, missed},
		"one faulty run":               {[]round{pairOfRuns(1, 2), pairOfRuns(1, 2, "lossy"), pairOfRuns(1, 2)}, 0.5, faulty},
		"a run that is missing":        {[]round{pairOfRuns(1, 2), {}}, 0.5, faulty},
		"nothing to divide by":         {[]round{pairOfRuns(1, 2), pairOfRuns(1, 0)}, 0.5, faulty},
	} {
		if v := r.judge(c.rounds); float64(v.Value) != c.value || v.Outcome != c.outcome {
			t.Errorf("%s: got %v, %s; want %v, %s", name, v.Value, v.Outcome, c.value, c.outcome)
		}
	}
}

func TestBrokenRunsAreFaulty(t *testing.T) {
	r, err := parseResult([]byte(`{"players_connected":9,"disconnects":1,"violations":2,"delivered_ratio":null,"tick_hz":12}`))
	if err != nil {
		t.Fatal(err)
	}
	r.requireUnbroken(10)
	r.requireKeepingUp(20)
	if len(r.Faults) != 5 {
		t.Errorf("want five faults, got %q", r.Faults)
	}
}

func TestARunThatFellBehindFailsItsRows(t *testing.T) {
	run := result{Figures: map[string]float64{"ns": 1, "tick_hz": 20, "delivered_ratio": 0.98}}
	run.requireKeepingUp(20)
	v := row{of: figure{"relay", "ns"}, target: atMost(1)}.judge([]round{{"relay": run}})
	if v.Outcome != met+behind || !v.fails(false) || !v.fails(true) {
		t.Errorf("got %+v", v)
	}
}

func TestEveryRowHasItsRuns(t *testing.T) {
	for _, r := range append(allRows(), revisionRows("HEAD")...) {
		for _, name := range r.runs() {
			if !slices.ContainsFunc(lab{}.trials(), func(candidate trial) bool { return candidate.name == name }) {
				t.Errorf("%q needs the unknown run %q", r.label, name)
			}
		}
	}
}

func TestPickRefusesAnUnknownGroup(t *testing.T) {
	if rows, err := pick(allRows(), "siege, cell"); err != nil || !slices.Equal(groups(rows), []string{"cell", "siege"}) {
		t.Errorf("got %v, %v", groups(rows), err)
	}
	if rows, err := pick(allRows(), "release,overload/log"); err != nil || !slices.Equal(groups(rows), []string{"release/zone", "release/crowd", "overload/log"}) {
		t.Errorf("got %v, %v", groups(rows), err)
	}
	if _, err := pick(allRows(), "zones"); err == nil {
		t.Error("an unknown group was accepted")
	}
}

func TestRowsShareTheirRunsAndNeedNoOthers(t *testing.T) {
	rows, err := pick(allRows(), "deltas/arena,deltas/crowd,release/crowd")
	if want := []string{"arena", "arena-c", "arena-release", "crowd", "crowd-release"}; err != nil || !slices.Equal(runsOf(rows), want) {
		t.Errorf("got %v, %v", runsOf(rows), err)
	}
}

func TestAProfileWithoutTheLoopHasNoSerialShare(t *testing.T) {
	if share, err := focusedShare([]byte("Showing nodes accounting for 500ms, 6.25% of 8000ms total")); err != nil || share != 0.0625 {
		t.Errorf("got %v, %v", share, err)
	}
	if _, err := focusedShare([]byte("Showing nodes accounting for 0, 0% of 8000ms total")); err == nil {
		t.Error("no samples passed for a share of 0")
	}
}
