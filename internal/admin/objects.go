package admin

import (
	"cmp"
	"net/http"
	"slices"
)

// Object describes an object, with its latest state as the cell wrote it.
type Object struct {
	ID         uint32  `json:"id"`
	Type       uint32  `json:"type"`
	Owner      uint32  `json:"owner"`
	Layout     string  `json:"layout"`
	StateBytes int     `json:"state_bytes"`
	Fields     []Field `json:"fields"`
	Rest       string  `json:"rest"` // in hex, what is in no field
}

// A Field is one part of a state. Its value is text, since JSON has no NaN.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (s *Server) object(r *http.Request) (any, error) {
	id, err := pathNumber(r, "object")
	if err != nil {
		return nil, err
	}
	o, err := s.options.Engine.Object(id)
	if err != nil {
		return nil, failf(http.StatusNotFound, "%v", err)
	}
	object := Object{ID: o.ID, Type: o.Type, Owner: o.Owner, Layout: o.Layout, StateBytes: o.StateBytes, Fields: []Field{}, Rest: o.Rest}
	for _, f := range o.Fields {
		object.Fields = append(object.Fields, Field(f))
	}
	return object, nil
}

// Traffic counts the states that have been sent to players since the relay started. The largest counts come first.
type Traffic struct {
	States float64       `json:"states"`
	Bytes  float64       `json:"bytes"`
	Types  []TypeTraffic `json:"types"`
	Whole  []WholeStates `json:"whole"`
}

// TypeTraffic is the part of one type of object. Type is its number, or "other".
type TypeTraffic struct {
	Type   string  `json:"type"`
	States float64 `json:"states"`
	Bytes  float64 `json:"bytes"`
}

// WholeStates counts those that were not deltas, for one reason.
type WholeStates struct {
	Reason string  `json:"reason"`
	States float64 `json:"states"`
}

func (s *Server) traffic(*http.Request) (any, error) {
	counts := s.options.Metrics.StateCounts()
	t := Traffic{Types: []TypeTraffic{}, Whole: []WholeStates{}}
	for name, states := range counts.States {
		if states > 0 {
			t.States, t.Bytes = t.States+states, t.Bytes+counts.Bytes[name]
			t.Types = append(t.Types, TypeTraffic{name, states, counts.Bytes[name]})
		}
	}
	for reason, states := range counts.Whole {
		if states > 0 {
			t.Whole = append(t.Whole, WholeStates{reason, states})
		}
	}
	slices.SortFunc(t.Types, func(a, b TypeTraffic) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Type, b.Type)) })
	slices.SortFunc(t.Whole, func(a, b WholeStates) int {
		return cmp.Or(cmp.Compare(b.States, a.States), cmp.Compare(a.Reason, b.Reason))
	})
	return t, nil
}
