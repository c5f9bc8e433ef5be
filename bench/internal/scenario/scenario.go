// Package scenario describes a load test: the world, the bots, the relay's settings and what counts as passing.
package scenario

import (
	"errors"
	"math"
	"time"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/examples/arena/rules"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/replay"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/settings"
)

// A Scenario is one load test. Copies share their lists.
type Scenario struct {
	Name string `toml:"-"`
	// Stretch is the part of the recording that is played, or nil.
	Stretch *replay.Stretch `toml:"-"`

	Players  int           `range:"1..100000" doc:"Bots that play."`
	NPCs     int           `toml:"npcs" range:"0..900000" doc:"Objects that the cell moves by itself."`
	IdleNPCs int           `toml:"idle_npcs" range:"0..900000" doc:"Further objects that never change, out of everyone's view."`
	Duration time.Duration `range:"100ms..1h" doc:"The measured window, which starts after all have joined and warmed up."`
	Warmup   time.Duration `range:"0s..1h" doc:"Play between the last join and the window."`
	TickRate int           `range:"1..240" doc:"Ticks a second of the sample cell. Bots poll as often."`
	Seed     int           `range:"0..2147483647" doc:"Seeds the world and the bots."`
	Churn    float64       `range:"0..10000" doc:"Players a second that leave and are replaced."`

	Transport string `enum:"udp,websocket,webtransport" doc:"What bots connect by. Without a target, the relay is given a web port and a new certificate."`
	Stalled   int    `range:"0..10000" doc:"Further web players, half on each transport, that join before the window and then answer nothing."`

	Encrypted bool   `doc:"Bots encrypt their traffic. Without a target, the relay is given a new key."`
	RelayKey  string `doc:"The target's public key, under which bots encrypt."`

	Link               string   `enum:"tcp,udp,unix" doc:"What carries the cell link."`
	CellCommand        []string `range:"0..64" doc:"Program and arguments to run in place of the sample cell. {relay} stands for the link's address, and {scenario} for a file with the scenario."`
	RelayProgram       string   `doc:"Another throng program to run as the relay, such as an earlier release."`
	RelayCores         int      `range:"0..4096" doc:"GOMAXPROCS of the relay. 0 is every core."`
	ReadBetweenFanouts bool     `doc:"Bots read and send only after the relay has ended a fan-out, and before its next."`

	World      World
	Recording  Recording
	Bots       Bots
	Network    Network
	Arrivals   []Arrival `range:"0..64" doc:"Phases in which the players join. With none, 1,000 join a second."`
	Inputs     []Input   `range:"0..64" doc:"The RPCs that each bot sends."`
	Spells     []Spell   `range:"0..64" doc:"Disturbances during the window, such as a pause of the relay."`
	Thresholds Thresholds
	Relay      config.Config
}

// World is what the sample cell simulates.
type World struct {
	Size         float64 `range:"0..1000000" doc:"Side of the square map in metres. 0 works it out from world.visible."`
	Visible      int     `range:"2..1000000" doc:"Mean number of objects within 50 m of a player."`
	Speed        float64 `range:"0..10000" doc:"Metres a second of whatever moves."`
	Movement     string  `enum:"roam,gather,travel" doc:"Players bounce about, converge on the centre, or go between five towns."`
	StateSize    int     `unit:"bytes" range:"20..16KiB" doc:"Bytes of state an object."`
	MaxStateSize int     `unit:"bytes" range:"0,20..16KiB" doc:"If set, sizes vary from world.state_size up to this."`
	Town         bool    `doc:"Add idling, teleports, pets, combat, doors and RPCs of every kind."`
	Arena        bool    `doc:"States are a shooter's, of 36 bytes, and objects dodge, jump and aim."`
	Brawl        bool    `doc:"The cell and the bots play the sample game of examples/arena."`
	Layouts      bool    `doc:"The sample cell tells the relay what its states hold."`

	Teleport       bool `doc:"NPCs jump to anywhere on the map in every tick."`
	IdleKnown      bool `doc:"Idle NPCs have the scope known, so every player is sent them all."`
	IdleAtOnePoint bool `doc:"Idle NPCs all stand on one point, as in an object pool."`
}

// Bots says how the bots divide the work of measuring.
type Bots struct {
	CheckEvery  int     `range:"1..100000" doc:"One bot in so many runs the full checks."`
	Probes      int     `range:"1..64" doc:"Bots that block on their sockets, to measure state age and round trip."`
	LineOfSight float64 `range:"0..1000000" doc:"An object that first appears nearer than this has popped in. 0 is 80% of the radius."`
	Channels    int     `range:"1..255" doc:"ENet channels that a plain bot asks for."`
	ConnectData int64   `range:"0..4294967295" doc:"The number that a plain bot connects with."`
}

// Network is the simulated path between each bot and the relay, each way.
type Network struct {
	Loss   float64       `range:"0..0.9" doc:"Share of datagrams lost, each way."`
	Delay  time.Duration `range:"0s..2s" doc:"Delay added, each way."`
	Jitter time.Duration `range:"0s..2s" doc:"Most random delay added to that."`
}

// Perfect reports whether the network is left alone.
func (n Network) Perfect() bool { return n == Network{} }

// An Arrival is one phase of joining.
type Arrival struct {
	Share float64       `range:"0..1" required:"true" doc:"Share of the players that join in this phase. 0 is a pause."`
	Over  time.Duration `range:"0s..1h" required:"true" doc:"Length of the phase."`
}

// An Input is an RPC that each bot sends on a fixed schedule.
type Input struct {
	Name     string  `required:"true" doc:"Name of the RPC."`
	Size     int     `unit:"bytes" range:"4..1MiB" required:"true" doc:"Bytes of payload."`
	Rate     float64 `range:">0..1000" required:"true" doc:"Times a second."`
	Reliable bool    `doc:"Send it reliably."`
}

// Thresholds decide whether a run passes. Every player must also be connected.
type Thresholds struct {
	MaxViolations     int           `range:"-1..1000000000" doc:"Most broken guarantees. -1 is no limit."`
	MaxDisconnects    int           `range:"-1..1000000000" doc:"Most sessions that fail or end unasked. -1 is no limit."`
	MaxPopIns         int           `range:"-1..1000000000" doc:"Most objects that pop in. -1 is no limit."`
	MinTickHz         float64       `range:"0..1000" doc:"Lowest tick rate."`
	MinDeliveredRatio float64       `range:"0..1" doc:"Lowest share of the states due that are decoded."`
	MaxStateAge       time.Duration `range:"0s..1h" doc:"Highest p99 of state age. 0 is no limit."`
	MaxRoundTrip      time.Duration `range:"0s..1h" doc:"Highest p99 of the RPC round trip. 0 is no limit."`
	MaxJoinTime       time.Duration `range:"0s..1h" doc:"Highest p99 of the time to join. 0 is no limit."`
	MaxGap            time.Duration `range:"0s..1h" doc:"Longest time for which a probe gets no update. 0 is no limit."`
	MinHitShare       float64       `range:"0..1" doc:"Lowest share of a brawl's shots that hit."`
	MaxMissedShare    float64       `range:"0..1" doc:"Highest share of a brawl's commands that are missed. 0 is no limit."`
	MaxStarvedShare   float64       `range:"0..1" doc:"Highest share of a brawl's frames that run out of states. 0 is no limit."`
	MaxBandwidth      int           `unit:"bytes" range:"0..1GiB" doc:"Most bytes a second to the mean player. 0 is no limit."`
	MaxRelayCores     float64       `range:"0..4096" doc:"Most CPU that the relay uses, in cores. 0 is no limit."`
}

const (
	// densityRadius stays fixed, so that changing aoi.radius does not change the world.
	densityRadius   = 50
	defaultJoinRate = 1000
	maxObjects      = 1_000_000
	maxNameSize     = 128
)

// Default returns the values of the keys that a scenario leaves out.
func Default() Scenario {
	return Scenario{
		Players:    100,
		Duration:   10 * time.Second,
		Warmup:     1500 * time.Millisecond,
		TickRate:   20,
		Seed:       1,
		Link:       "tcp",
		Transport:  TransportUDP,
		World:      World{Visible: 100, Speed: 5, Movement: "roam", StateSize: 20},
		Recording:  Recording{Multiply: 1},
		Bots:       Bots{CheckEvery: 20, Probes: 8, Channels: 2},
		Inputs:     []Input{{Name: "Move", Size: 8, Rate: 20}},
		Thresholds: Thresholds{MaxPopIns: -1},
		Relay:      config.Default(),
	}
}

// Tidy checks the keys against each other.
func (s *Scenario) Tidy() error {
	faults := append(s.spellFaults(), s.recordingFaults()...)
	if s.Players+s.NPCs+s.IdleNPCs > maxObjects {
		faults = append(faults, settings.Errorf("npcs", "players, npcs and idle_npcs may add up to %d at most", maxObjects))
	}
	if most := s.World.MaxStateSize; most != 0 && most < s.World.StateSize {
		faults = append(faults, settings.Errorf("world.max_state_size", "%d is below world.state_size, %d", most, s.World.StateSize))
	}
	if w := s.World; w.Arena && (w.Town || w.Teleport || w.Movement != "roam" || w.StateSize != samplewire.PoseSize || w.MaxStateSize > w.StateSize) {
		faults = append(faults, settings.Errorf("world.arena",
			"an arena needs world.state_size = %d, and does not go with town, teleport, movement or max_state_size", samplewire.PoseSize))
	}
	if w := s.World; w.Brawl && (w.Town || w.Arena || s.NPCs+s.IdleNPCs > 0 || s.TickRate != rules.TickRate || s.Relay.Players.Protocol == config.ProtocolPlain) {
		faults = append(faults, settings.Errorf("world.brawl", "a brawl needs tick_rate = %d and native players, and does not go with town, arena or NPCs", rules.TickRate))
	}
	if s.IdleNPCs > 0 && !s.Relay.AOI.Enabled {
		faults = append(faults, settings.Errorf("idle_npcs", "nothing is out of view with aoi.enabled = false"))
	}
	if _, err := seal.ParsePublicKey(s.RelayKey); s.RelayKey != "" && err != nil {
		faults = append(faults, settings.Errorf("relay_key", "%w", err))
	}
	shares := 0.0
	for _, phase := range s.Arrivals {
		shares += phase.Share
	}
	if len(s.Arrivals) > 0 && math.Abs(shares-1) > 0.011 {
		faults = append(faults, settings.Errorf("arrivals", "the shares add up to %.3g; make them add up to 1", shares))
	}
	for _, input := range s.Inputs {
		if input.Name == "" || len(input.Name) > maxNameSize {
			faults = append(faults, settings.Errorf("inputs", "a name must have 1 to %d bytes", maxNameSize))
		}
	}
	return errors.Join(faults...)
}

// Tick returns the time between two ticks.
func (s Scenario) Tick() time.Duration { return time.Second / time.Duration(s.TickRate) }

// WorldSize returns the side of the map.
func (s Scenario) WorldSize() float64 {
	if s.World.Size > 0 {
		return s.World.Size
	}
	objects := s.Players + s.NPCs
	if s.World.Visible >= objects {
		return 0.7 * densityRadius // the diagonal is shorter than the radius
	}
	low, high := 0.0, 1.0
	for range 50 {
		if mid := (low + high) / 2; 1+float64(objects-1)*shareWithin(mid) < float64(s.World.Visible) {
			low = mid
		} else {
			high = mid
		}
	}
	return densityRadius / high
}

// shareWithin is the chance that two uniform points in a unit square lie within r of each other.
func shareWithin(r float64) float64 {
	switch r2 := r * r; {
	case r <= 1:
		return math.Pi*r2 - 8*r2*r/3 + r2*r2/2
	case r < math.Sqrt2:
		return 1.0/3 + (math.Pi-2)*r2 - r2*r2/2 + 4*(2*r2+1)*math.Sqrt(r2-1)/3 - 4*r2*math.Acos(1/r)
	default:
		return 1
	}
}

// ArrivalOf returns when the player with this index starts to join.
func (s Scenario) ArrivalOf(player int) time.Duration {
	if len(s.Arrivals) == 0 {
		return time.Duration(player) * time.Second / defaultJoinRate
	}
	var start time.Duration
	place := float64(player) / float64(s.Players)
	for _, phase := range s.Arrivals {
		if place < phase.Share {
			return start + time.Duration(float64(phase.Over)*place/phase.Share)
		}
		place -= phase.Share
		start += phase.Over
	}
	return start
}

// LineOfSight returns the line of sight of a player whose area of interest has this radius.
func (s Scenario) LineOfSight(radius float64) float64 {
	if s.Bots.LineOfSight > 0 {
		return s.Bots.LineOfSight
	}
	return 0.8 * radius
}
