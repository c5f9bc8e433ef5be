package check

import (
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
)

func (c *Checker) call(e *client.Event) {
	switch e.Name {
	case samplewire.CallBegin:
		if c.begun {
			c.violate(OnceAndInOrder, "%s came twice", e.Name)
		}
		c.begun = true
	case samplewire.CallCensus:
		if census, _, ok := samplewire.Parse[samplewire.Census](e.Payload); ok {
			c.census = &census
		}
	case samplewire.CallNews, samplewire.CallRumour, samplewire.CallDoor, samplewire.CallHit, samplewire.CallSparkle, samplewire.CallDie:
		if number, ok := samplewire.ParseNumbered(e.Payload); ok {
			c.numbered(e.Name, uint32(e.Object), number)
		} else {
			c.violate(Integrity, "the payload of %s is damaged", e.Name)
		}
	}
}

func (c *Checker) numbered(name string, id, number uint32) {
	switch name {
	case samplewire.CallNews:
		c.requireIncreasing(name, &c.lastNews, number)
		if c.begun {
			c.news.Add(number)
		}
	case samplewire.CallRumour:
		c.requireIncreasing(name, &c.rumour, number)
	default:
		c.callOnObject(name, id, number)
	}
}

func (c *Checker) requireIncreasing(name string, last *uint32, number uint32) {
	if number <= *last {
		c.violate(OnceAndInOrder, "%s %d came after %d", name, number, *last)
	}
	*last = number
}

func (c *Checker) callOnObject(name string, id, number uint32) {
	index, spawned := c.indexOf[id]
	if !spawned || name != samplewire.CallDoor && !c.objects[index].inView {
		c.violate(SpawnFirst, "%s on object %d, which is not spawned or not in view", name, id)
		return
	}
	if name == samplewire.CallSparkle {
		return
	}
	o := &c.objects[index]
	if o.calls != 0 && number != o.calls+1 {
		c.violate(OnceAndInOrder, "%s %d on object %d came after %d", name, number, id, o.calls)
	}
	o.calls, o.dying = number, name == samplewire.CallDie
}

// Audit holds the cell's account against the player's, which has sent so many reliable inputs up to its request.
func (c *Checker) Audit(cell samplewire.Audit, inputs uint32) {
	if cell.Inputs != inputs {
		c.violate(OnceAndInOrder, "it sent %d reliable inputs, and the cell's last was number %d", inputs, cell.Inputs)
	}
	if cell.News != c.news {
		c.violate(OnceAndInOrder, "its %d reliable calls are not the %d that the cell sent it", c.news.Count, cell.News.Count)
	}
}
