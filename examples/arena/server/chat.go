package server

import (
	"cmp"
	"fmt"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/examples/arena/rules"
)

// A player may send one line or name a second, and so many at once.
const chatBurst = 5

func (g *Game) handleInput(p *player, e cell.Event) {
	if e.Name != rules.InputName && e.Name != rules.InputChat {
		return
	}
	now := g.link.Tick()
	if p.chatPaidAt > now+(chatBurst-1)*rules.TickRate {
		g.check(g.link.CallTo(cell.ToPlayer(p.id), rules.CallTooFast, 0, nil, 0))
		return
	}
	p.chatPaidAt = max(p.chatPaidAt, now) + rules.TickRate

	if e.Name == rules.InputName {
		g.rename(p, e.Payload)
	} else if text := rules.Tidy(e.Payload, rules.MaxChat); text != "" {
		name := cmp.Or(p.name, fmt.Sprint("Player ", p.id))
		g.check(g.link.Call(rules.CallChat, 0, rules.AppendChat(g.buffer[:0], uint32(p.body), name, text)))
	}
}

// rename buffers its call, so that the relay repeats it to each player that comes to see the runner.
func (g *Game) rename(p *player, sent []byte) {
	if name := rules.Tidy(sent, rules.MaxName); name != "" {
		p.name = name
		g.check(g.link.CallTo(cell.ToAll(0), rules.CallName, p.body, []byte(name), cell.Buffered))
	}
}
