package client

import "math"

const (
	sightHysteresis = 1.1  // keeps an object on the border from flickering
	sightMargin     = 0.95 // lets an object enter the view before it must be drawn
)

// InSight says whether to draw an object, given whether it was drawn last time. An object appears
// at radius from the eye and vanishes a tenth further out. Both distances shrink to stay inside
// the player's Radius, so that nothing pops in. A radius of 0 asks for as much as there is.
func (c *Client) InSight(eye, object Position, radius float32, wasInSight bool) bool {
	reach := math.Inf(1)
	if radius > 0 {
		reach = float64(radius)
	}
	if limit := c.Radius(); limit > 0 {
		reach = min(reach, float64(limit)*sightMargin/sightHysteresis)
	}
	if wasInSight {
		reach *= sightHysteresis
	}
	x, y, height := float64(object.X-eye.X), float64(object.Y-eye.Y), float64(object.Height-eye.Height)
	return x*x+y*y+height*height <= reach*reach
}
