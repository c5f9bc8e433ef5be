package scenario

import (
	"fmt"
	"math"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/layout"
)

// Sizes on the wire, in bytes.
const (
	stateFraming     = 3  // a slot and a length
	datagramOverhead = 14 // ENet's header and command, and the tick
	deltasOverhead   = 4  // that a datagram of deltas has more
	inputOverhead    = 16
	ipOverhead       = 28 // IPv4 and UDP headers
)

const (
	// lingerFactor is the mean reach of a view: objects enter at the radius and leave at 1.05 times it.
	lingerFactor = 1.025
	// townActiveShare is the share of a town's NPCs that are moving at a time.
	townActiveShare = 0.2
)

// An Estimate is what the load formula gives for a scenario. Rates are of UDP payload unless they say otherwise.
type Estimate struct {
	Format             int      `json:"format"`
	Scenario           string   `json:"scenario"`
	Players            int      `json:"players"`
	Visible            float64  `json:"visible"`
	Changing           float64  `json:"changing"`
	UpdateHz           float64  `json:"update_hz"`
	StateBytes         float64  `json:"state_bytes"`
	CodedBytes         float64  `json:"coded_bytes"` // of a state as it travels, with its framing
	UpdatesPerS        float64  `json:"updates_per_s"`
	BytesPerPlayerPerS float64  `json:"bytes_per_player_per_s"`
	BytesPerS          float64  `json:"bytes_per_s"`
	WireBitsPerS       float64  `json:"wire_bits_per_s"` // with IP and UDP headers
	InputBytesPerS     float64  `json:"input_bytes_per_s"`
	CellBytesPerS      float64  `json:"cell_bytes_per_s"`
	Warnings           []string `json:"warnings"`
}

// Estimate works out visible objects × players × updates a second × state size, and the framing round it.
func (s Scenario) Estimate() Estimate {
	l, sample := s.sampleCell()
	return s.estimate(l, sample)
}

// EstimateLayout is Estimate for states of a layout, in place of the sample cell's.
func (s Scenario) EstimateLayout(text string) (Estimate, error) {
	l, err := layout.Parse(text)
	if err != nil {
		return Estimate{}, err
	}
	s.World.StateSize, s.World.MaxStateSize = l.Size(), 0
	return s.estimate(l, s.moving(l)), nil
}

func (s Scenario) estimate(l *layout.Layout, sample sampler) Estimate {
	e := Estimate{Format: 1, Scenario: s.Name, Players: s.Players, Warnings: []string{}}
	players := float64(s.Players)
	moving := players + float64(s.NPCs)
	if s.World.Town {
		moving = players + townActiveShare*float64(s.NPCs)
	}
	e.Visible = s.visible()
	e.Changing = e.Visible * moving / float64(s.Players+s.NPCs)
	fanouts := min(float64(s.TickRate), s.Relay.Sync.Sendrate)
	e.UpdateHz = fanouts * s.meanRingRate()
	e.StateBytes = float64(s.World.StateSize+max(s.World.StateSize, s.World.MaxStateSize)) / 2

	e.CodedBytes = e.StateBytes + stateFraming
	overhead := float64(datagramOverhead)
	if s.Relay.Sync.Deltas && s.Relay.Players.Protocol != config.ProtocolPlain {
		others := s.meanDelta(l, sample, e.UpdateHz) + meanGap(min(1, e.Changing/float64(s.Players+s.NPCs)))
		own := 0.0 // the share of the states that are of the player's avatar, and go whole
		if !l.Exact() {
			own = min(1, 1/e.Changing)
		}
		e.CodedBytes, overhead = own*e.CodedBytes+(1-own)*others, overhead+deltasOverhead
	}

	updates := e.Changing * e.UpdateHz
	states := updates * e.CodedBytes
	if budget := float64(s.Relay.Sync.Budget); budget > 0 && states > budget {
		e.Warnings = append(e.Warnings, fmt.Sprintf("sync.budget lets through only %.0f%% of the states", 100*budget/states))
		updates, states = updates*budget/states, budget
	}
	datagrams := fanouts * math.Ceil(states/fanouts/(float64(s.Relay.Players.MTU)-overhead))
	e.UpdatesPerS = players * updates
	e.BytesPerPlayerPerS = states + datagrams*overhead
	e.BytesPerS = players * e.BytesPerPlayerPerS
	e.WireBitsPerS = 8 * (e.BytesPerS + players*datagrams*ipOverhead)
	for _, input := range s.Inputs {
		e.InputBytesPerS += players * input.Rate * float64(input.Size+inputOverhead)
	}
	const linkFraming = 16 // length, kind, object and position
	e.CellBytesPerS = moving * float64(s.TickRate) * (e.StateBytes + linkFraming)
	e.Warnings = append(e.Warnings, s.estimateWarnings(fanouts)...)
	return e
}

func (s Scenario) visible() float64 {
	aoi := s.Relay.AOI
	if !aoi.Enabled {
		return float64(s.Players + s.NPCs + s.IdleNPCs)
	}
	share := shareWithin(aoi.Radius * lingerFactor / s.WorldSize())
	others := float64(s.Players-1+s.NPCs) * share
	if s.World.Movement == "gather" {
		others = float64(s.Players-1) + float64(s.NPCs)*share
	}
	if aoi.MaxVisible > 0 {
		others = min(others, float64(aoi.MaxVisible))
	}
	return 1 + others
}

// meanRingRate is the share of updates that the rings leave to objects spread evenly over the circle.
func (s Scenario) meanRingRate() float64 {
	mean, inner := 1.0, 1.0
	if s.Relay.AOI.Enabled {
		for _, ring := range s.Relay.Sync.Rings {
			mean -= (inner - ring.Rate) * (1 - ring.Beyond*ring.Beyond)
			inner = ring.Rate
		}
	}
	return mean
}

func (s Scenario) estimateWarnings(fanouts float64) []string {
	var warnings []string
	if s.World.Brawl {
		warnings = append(warnings, "a brawl's drones, ship and commands are left out, so it costs more than this")
	}
	if s.World.Movement == "travel" {
		warnings = append(warnings, "travelling players bunch up on the roads, so they see more than this even spread gives")
	}
	if !s.Relay.AOI.Enabled {
		return warnings
	}
	if rings := s.Relay.Sync.Rings; len(rings) > 0 {
		fanouts *= rings[len(rings)-1].Rate
	}
	radius := s.Relay.AOI.Radius
	sight := s.LineOfSight(radius)
	if closing := 2 * s.World.Speed / fanouts; closing > radius-sight {
		warnings = append(warnings, fmt.Sprintf(
			"objects can pop in: two that meet head on close %.3g m between updates, and the line of sight (%.3g m) is only %.3g m inside aoi.radius; raise the radius to %.3g m, or raise the rate",
			closing, sight, radius-sight, sight+closing))
	}
	return warnings
}
