package loadtest

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

// A Trial runs the scenario with one key set to value.
type Trial func(value string) (report.Result, error)

// Sweep tries each value in turn. It stops at an error or an interruption, and returns what it has.
func Sweep(key string, values []string, try Trial) (report.Series, error) {
	s := report.Series{Format: report.Format, Key: key, Runs: []report.Run{}}
	for _, value := range values {
		result, err := try(value)
		if err != nil {
			return s, err
		}
		s.Scenario, s.Runs = result.Scenario, append(s.Runs, report.Run{Value: value, Result: result})
		if result.Interrupted {
			break
		}
	}
	return s, nil
}

// FindMax searches for the most players that pass, to within 5%. It doubles or halves from start, up to limit,
// and then bisects.
func FindMax(start, limit int, try Trial) (report.Series, error) {
	passed, failed := 0, limit+1
	s := report.Series{Format: report.Format, Key: "players", MaxPlayers: &passed, Runs: []report.Run{}}
	for players := min(start, limit); failed-passed > 1 && (failed > limit || failed-passed > passed/20); {
		result, err := try(strconv.Itoa(players))
		if err != nil {
			return s, err
		}
		s.Scenario, s.Runs = result.Scenario, append(s.Runs, report.Run{Value: strconv.Itoa(players), Result: result})
		slices.SortFunc(s.Runs, func(a, b report.Run) int { return cmp.Compare(a.Result.Players, b.Result.Players) })
		switch {
		case result.Interrupted:
			return s, nil
		case result.Passed:
			passed = players
		default:
			failed = players
		}
		players = (passed + failed) / 2
		if failed > limit {
			players = min(2*passed, limit)
		}
	}
	return s, nil
}
