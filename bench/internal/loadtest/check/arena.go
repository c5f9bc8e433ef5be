package check

import (
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
)

const (
	// cachedPoses holds two ticks of 16,384 objects.
	cachedPoses = 1 << 15
	// maxRest is how many ticks old a state may be, which it is once the world has stopped.
	maxRest = 1 << 14
)

// poses keeps the latest that were worked out, since the players of one goroutine see the same objects.
type poses struct {
	arena samplewire.Arena
	cache [cachedPoses]struct {
		object, tick uint32
		pose         samplewire.Pose
	}
}

func (p *poses) at(object, tick uint32) *samplewire.Pose {
	slot := &p.cache[(object+tick%2*cachedPoses/2)%cachedPoses]
	if slot.object != object || slot.tick != tick {
		slot.object, slot.tick, slot.pose = object, tick, p.arena.PoseAt(object, tick)
	}
	return &slot.pose
}

// SetArena says that states are poses, each of which is then held against the arena's. Call it before any event.
func (c *Checker) SetArena(arena samplewire.Arena) {
	if f := c.findings; f.poses == nil || f.poses.arena != arena {
		f.poses = &poses{arena: arena}
	}
	c.poses = c.findings.poses
}

// tickOfPose returns the latest tick whose pose the state is, or 0.
func (c *Checker) tickOfPose(e *client.Event) uint32 {
	id, tick, within := uint32(e.Object), uint32(e.Tick), samplewire.Rounded
	if id == c.welcome.Avatar {
		within = samplewire.Exact
	}
	if c.poses.at(id, tick).Matches(e.State, within) {
		return tick
	}
	// One wrong state fails the run, and searching for many would stall the bots.
	for age := uint32(1); age < min(tick, maxRest) && c.findings.Violations[Integrity] == 0; age++ {
		if pose := c.poses.arena.PoseAt(id, tick-age); pose.Matches(e.State, within) {
			return tick - age
		}
	}
	return 0
}

// parsePose fills in what a pose does not hold.
func (c *Checker) parsePose(e *client.Event) (samplewire.State, bool) {
	tick := c.tickOfPose(e)
	if tick == 0 {
		return samplewire.State{}, false
	}
	at := c.poses.at(uint32(e.Object), tick).Position
	jumped := e.State[samplewire.PoseSize-1]&samplewire.FlagSpawned != 0
	return samplewire.State{Tick: tick, X: at[0], Y: at[1], Owner: uint32(e.Owner), Jumped: jumped}, true
}

// isSamePose reports whether a rounded state can be of both ticks.
func (c *Checker) isSamePose(object, a, b uint32) bool {
	pose := c.poses.arena.PoseAt(object, a)
	return c.poses.at(object, b).Matches(samplewire.AppendPose(nil, &pose), 2*samplewire.Rounded)
}
