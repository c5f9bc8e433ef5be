package samplecell

import (
	"slices"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

const (
	newsRate    = 14 // a second
	rumourRate  = 4
	audiences   = 7
	largeEvery  = 29 // shares no factor with audiences, so that each audience has its turn
	largeSize   = 20_000
	smallSize   = 24
	listedCount = 5
)

// spreadNews sends calls to each kind of audience in turn, and notes who should get them.
func (g *game) spreadNews() {
	if len(g.ready) == 0 {
		return
	}
	if g.happens(rumourRate) {
		g.must(g.link.CallTo(cell.ToAll(0), samplewire.CallRumour, 0, g.numbered(uint32(g.link.Tick()), smallSize), cell.Unreliable))
	}
	if !g.happens(newsRate) {
		return
	}
	g.lastNews++
	size := smallSize
	if g.lastNews%largeEvery == 0 {
		size = largeSize
	}
	to, object, hears := g.audience(g.lastNews % audiences)
	g.must(g.link.CallTo(to, samplewire.CallNews, object, g.numbered(g.lastNews, size), 0))
	for _, p := range g.ready {
		if hears(p) {
			p.account.news.Add(g.lastNews)
		}
	}
}

func (g *game) audience(turn uint32) (to cell.Audience, object cell.ObjectID, hears func(*player) bool) {
	one := g.anyPlayer()
	switch turn {
	case 0: // those who do not see the object get its bare id
		return cell.ToAll(0), g.anyEntity().id, func(*player) bool { return true }
	case 1:
		return cell.ToAllBut(0, one.id), 0, func(p *player) bool { return p != one }
	case 2:
		return cell.ToOwner(), one.avatar.id, func(p *player) bool { return p == one }
	case 3:
		return cell.ToPlayer(one.id), 0, func(p *player) bool { return p == one }
	case 4:
		return cell.ToGroup(one.team), 0, func(p *player) bool { return p.team == one.team }
	case 5:
		var list []cell.PlayerID
		for range listedCount {
			if id := g.anyPlayer().id; !slices.Contains(list, id) {
				list = append(list, id)
			}
		}
		return cell.ToList(list...), 0, func(p *player) bool { return slices.Contains(list, p.id) }
	default:
		return cell.ToEveryRoom(), 0, func(*player) bool { return true }
	}
}
