package check

import (
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/memory"
)

const (
	// The poses of cachedObjects are kept for cachedTicks.
	cachedObjects, cachedTicks = 1 << 14, 4
	// maxRest is how many ticks old a state may be, which it is once the world has stopped.
	maxRest = 1 << 14
)

// poses keeps the latest that were worked out, since the players of one goroutine see the same objects.
type poses struct {
	arena samplewire.Arena
	cache *[cachedTicks][cachedObjects]cachedPose
}

// A cachedPose is one cache line.
type cachedPose struct {
	object, tick uint32
	pose         samplewire.Pose
	_            [20]byte
}

func (p *poses) at(object, tick uint32) *samplewire.Pose {
	slot := &p.cache[tick%cachedTicks][object%cachedObjects]
	if slot.object != object || slot.tick != tick {
		slot.object, slot.tick, slot.pose = object, tick, p.arena.PoseAt(object, tick)
	}
	return &slot.pose
}

// SetArena says that states are poses, each of which is then held against the arena's. Call it before any event.
func (c *Checker) SetArena(arena samplewire.Arena) {
	if f := c.findings; f.poses == nil || f.poses.arena != arena {
		f.poses = &poses{arena, new([cachedTicks][cachedObjects]cachedPose)}
	}
	c.poses = c.findings.poses
}

// tickOfPose returns the latest tick whose pose the state is, or 0.
func (c *Checker) tickOfPose(e *client.Event) uint32 {
	id, tick, within := uint32(e.Object), uint32(e.Tick), samplewire.Rounded
	if id == c.welcome.Avatar {
		within = samplewire.Exact
	}
	c.prefetchPoses(e.Index, id, tick)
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

// prefetchPoses takes the first state of a tick for a sign that the objects of the ticks before will follow.
func (c *Checker) prefetchPoses(index int, object, tick uint32) {
	if missing := index + 1 - len(c.posed); missing > 0 {
		c.posed = append(c.posed, make([]uint32, missing)...)
	}
	if c.posed[index] = object % cachedObjects; tick > c.posedTick {
		c.posedTick = tick
		memory.PrefetchEach(c.poses.cache[tick%cachedTicks][:], c.posed)
	}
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
