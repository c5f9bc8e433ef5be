package samplewire

import "math"

// ArenaMagic opens the Welcome of an arena, which an Arena follows.
const ArenaMagic uint32 = 't' | 's'<<8 | 'c'<<16 | 2<<24

// An Arena gives the pose of any object in any tick. So the cell and the bots each work it out, and a bot can check a
// state that has been rounded. Objects run, dodge, jump and aim about as often as a shooter's players do.
type Arena struct {
	Seed        uint64
	Size, Speed float32
	TickRate    uint32
}

// Each part of a pose picks something new once in a period of its own, in milliseconds.
const (
	dodgePeriod  = 400
	jumpPeriod   = 1100
	yawPeriod    = 500
	pitchPeriod  = 450
	torsoPeriod  = 800
	weaponPeriod = 5000
	flagsPeriod  = 30_000
)

const (
	dodgeChance = 0.35
	dodgeReach  = 0.3 // seconds of running
	jumpChance  = 2.0 / 3
	gravity     = 20
	// An aim moves for a share of its period, by up to so many degrees, and then holds.
	yawShare, yawReach     = 0.6, 70
	pitchShare, pitchReach = 0.45, 25
)

// A dice is a hash, from which a part of a pose draws its choices.
type dice uint64

func (d dice) roll(n uint64) dice { return dice(Mix(Mix(uint64(d), n), uint64(d)>>7)) }

// share returns the nth of three numbers from 0 to 1.
func (d dice) share(nth uint) float64 { return float64(d>>(20*nth)&(1<<20-1)) / (1 << 20) }

// PoseAt returns an object's pose in a tick.
func (a Arena) PoseAt(object, tick uint32) (p Pose) {
	d := dice(a.Seed).roll(uint64(object) + 1)
	ms := uint64(tick)*1000/uint64(a.TickRate) + uint64(d.roll(1))%flagsPeriod
	heading := 360 * d.share(2)
	a.run(&p, d, heading, ms)
	p.jump(d.roll(2), ms)
	p.Yaw = aim(d.roll(3), heading, ms, yawPeriod, yawShare, yawReach)
	p.Pitch = aim(d.roll(4), 0, ms, pitchPeriod, pitchShare, pitchReach)
	p.Torso = uint8(d.roll(5).roll(ms / torsoPeriod))
	p.Weapon = uint8(d.roll(6).roll(ms/weaponPeriod) % 10)
	p.Flags = uint8(d.roll(7).roll(ms/flagsPeriod)) &^ FlagSpawned
	return p
}

// run goes straight on at the arena's speed, with dodges to any side, and bounces off the map's edges.
func (a Arena) run(p *Pose, d dice, heading float64, ms uint64) {
	size, speed := float64(a.Size), float64(a.Speed)
	sin, cos := math.Sincos(heading * math.Pi / 180)
	var dodges [3][2]float64
	for i := range dodges {
		if dodge := d.roll(8).roll(ms/dodgePeriod + uint64(i)); dodge.share(2) < dodgeChance {
			dodges[i] = [2]float64{2*dodge.share(0) - 1, 2*dodge.share(1) - 1}
		}
	}
	t, reach := float64(ms%dodgePeriod)/dodgePeriod, dodgeReach*speed
	for axis, drift := range [...]float64{speed * cos, speed * sin} {
		// A quadratic B-spline, so that the velocity is continuous.
		from, via, to := dodges[0][axis], dodges[1][axis], dodges[2][axis]
		slope, bend := via-from, to-2*via+from
		at := size*d.share(uint(axis)) + drift*float64(ms)/1000 + reach*((from+via)/2+slope*t+bend*t*t/2)
		velocity := drift + reach*(slope+bend*t)*1000/dodgePeriod
		at -= 2 * size * math.Floor(at/(2*size))
		if at > size {
			at, velocity = 2*size-at, -velocity
		}
		p.Position[axis], p.Velocity[axis] = float32(at), float32(velocity)
	}
}

func (p *Pose) jump(d dice, ms uint64) {
	d = d.roll(ms / jumpPeriod)
	since, air := ms%jumpPeriod, jumpPeriod-1-uint64(200*d.share(1))
	if d.share(0) >= jumpChance || since >= air {
		p.Legs = 15
		return
	}
	t, length := float64(since)/1000, float64(air)/1000
	p.Position[2], p.Velocity[2] = float32(gravity*t*(length-t)/2), float32(gravity*(length/2-t))
	p.Legs = 18 + uint8(ms/jumpPeriod%2)<<7 // the top bit restarts an animation
}

// aim makes many small corrections and a few wide swings.
func aim(d dice, middle float64, ms, period uint64, share, reach float64) float32 {
	goal := func(n uint64) float64 {
		side := 2*d.roll(n).share(0) - 1
		return middle + reach*side*math.Abs(side)
	}
	from, to := goal(ms/period), goal(ms/period+1)
	t := min(1, float64(ms%period)/(share*float64(period)))
	degrees := from + (to-from)*t*t*(3-2*t)
	return float32(degrees - 360*math.Floor(degrees/360))
}
