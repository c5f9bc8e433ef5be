package loadtest

import (
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/client"
	arenabot "github.com/throng-relay/throng/examples/arena/bot"
)

// brawler returns a bot of the sample arena game, which counts into its worker's totals.
func brawler(b *bot) (NativeBot, client.Options) {
	game, options := arenabot.New(b.rand.Uint64()), arenabot.Options()
	game.Stats = &b.w.totals.brawl
	options.Redial = 0 // it would hide disconnects
	return game, options
}

// measureBrawl leaves the shares unknown if no such bot has played.
func (s span) measureBrawl(out *report.Result) {
	from, to := s.from.brawl, s.to.brawl
	out.Shots = to.Aimed - from.Aimed
	out.HitShare = report.Figure(to.Hits-from.Hits) / report.Figure(out.Shots)
	out.HitShareWithoutRewind = report.Figure(to.HitsWithoutRewind-from.HitsWithoutRewind) / report.Figure(out.Shots)
	out.MissedShare = report.Figure(to.Missed-from.Missed) / report.Figure(to.Ticks-from.Ticks)
	out.StarvedShare = report.Figure(to.Starved-from.Starved) / report.Figure(to.Frames-from.Frames)
}
