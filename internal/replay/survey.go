package replay

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/wire"
)

// A Survey is what a whole recording holds.
type Survey struct {
	Spans    []Span    `json:"spans"`
	Sessions []Session `json:"sessions"`
}

// A Span is a stretch of time with nothing lost and no change of cell.
type Span struct {
	From   time.Time       `json:"from"`
	To     time.Time       `json:"to"`
	Cause  recording.Cause `json:"cause"`            // empty if none of it can be read
	Damage string          `json:"damage,omitempty"` // that ends it, with the segment's name

	continues bool
}

// A Session is the time for which one player is in the recording.
type Session struct {
	Player uint32    `json:"player"`
	Name   string    `json:"name"`
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Reason string    `json:"reason"` // for leaving, or empty if that is not recorded
}

// Survey reads every segment, without rebuilding the world or moving the Reader.
func (r *Reader) Survey() Survey {
	survey, open := Survey{Sessions: []Session{}}, map[wire.PlayerID]int{}
	for _, segment := range r.segments {
		follows := false
		if n := len(survey.Spans); n > 0 {
			follows = survey.Spans[n-1].continues && segment.Start.Sub(survey.Spans[n-1].To) < time.Second
		}
		if !follows { // ids start again with the relay
			clear(open)
		}
		span := scan(segment, func(record recording.Record) { survey.note(record, segment.Start.Add(record.Since), open) })
		for _, i := range open {
			survey.Sessions[i].To = span.To
		}
		if n := len(survey.Spans); follows && span.Cause == recording.CauseNext {
			span.From, span.Cause, survey.Spans = survey.Spans[n-1].From, survey.Spans[n-1].Cause, survey.Spans[:n-1]
		}
		survey.Spans = append(survey.Spans, span)
	}
	return survey
}

func (s *Survey) note(record recording.Record, at time.Time, open map[wire.PlayerID]int) {
	switch record.Kind {
	case recording.KindPlayer:
		p, err := recording.ParsePlayer(record.Body)
		if _, known := open[p.ID]; err == nil && !known {
			open[p.ID] = len(s.Sessions)
			s.Sessions = append(s.Sessions, Session{Player: uint32(p.ID), Name: p.Name, From: at})
		}
	case recording.KindLeave:
		id, reason, err := recording.ParseLeave(record.Body)
		if i, known := open[id]; err == nil && known {
			s.Sessions[i].To, s.Sessions[i].Reason = at, reason.String()
			delete(open, id)
		}
	}
}

func scan(segment recording.Segment, visitors ...func(recording.Record)) Span {
	span := Span{From: segment.Start, To: segment.Start}
	err := eachRecord(segment.Path, func(record recording.Record) {
		span.To = segment.Start.Add(record.Since)
		var header recording.Header
		if record.Kind == recording.KindHeader && json.Unmarshal(record.Body, &header) == nil {
			span.Cause = header.Cause
		}
		span.continues = record.Kind == recording.KindEnd && len(record.Body) > 0 && record.Body[0] == 1
		for _, visit := range visitors {
			visit(record)
		}
	})
	if err != nil {
		span.Damage = (&DamageError{segment.Path, err}).Error()
		if errors.Is(err, recording.ErrCutShort) {
			span.Damage = "segment " + segment.Path + " has no end: its relay was killed, could not write, or is still recording"
		}
	}
	return span
}

func eachRecord(path string, visit func(recording.Record)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	records, err := recording.NewReader(file)
	for record := (recording.Record{}); err == nil && record.Kind != recording.KindEnd; {
		if record, err = records.Next(); err == nil {
			visit(record)
		}
	}
	return err
}

func gapReason(next recording.Cause) string {
	switch next {
	case recording.CauseSlow:
		return "because the disk was too slow"
	case recording.CauseError:
		return "because the disk was full or failed"
	case recording.CauseStart:
		return "in which the relay was down or not recording"
	}
	return "because a segment is missing or cut short"
}
