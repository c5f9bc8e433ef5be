package admin

import (
	"net/http"
	"time"
)

// A Timeline is an Engine that shows a recording, and can move through it.
type Timeline interface {
	Move(Move) (Position, error)
}

// A Move is the body of POST /console/timeline. The zero Move only lets time pass.
type Move struct {
	To    string   `json:"to"`    // a time, as on the command line
	Step  int      `json:"step"`  // above 0 for the next tick, and below for the one before
	Speed *float64 `json:"speed"` // 0 pauses
}

// A Position is where a Timeline stands.
type Position struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	At    time.Time `json:"at"`
	Text  string    `json:"text"` // At, as To takes it
	Tick  uint32    `json:"tick"`
	Speed float64   `json:"speed"`
	Note  string    `json:"note"` // of what playing has skipped
}

// timeline answers null for a live relay.
func (s *Server) timeline(r *http.Request) (any, error) {
	timeline, ok := s.options.Engine.(Timeline)
	if !ok {
		return nil, nil
	}
	var move Move
	if err := readJSON(r, &move); err != nil {
		return nil, err
	}
	position, err := timeline.Move(move)
	if err != nil {
		return nil, failf(http.StatusBadRequest, "%v", err)
	}
	return position, nil
}
