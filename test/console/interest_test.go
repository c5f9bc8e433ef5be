//go:build outside

package console

import (
	"errors"
	"testing"

	"github.com/throng-relay/throng/cell"
)

// recordStrokes keeps what the map's latest frame has outlined. Circles are in units of the first that is drawn.
const recordStrokes = `() => {
	const context = document.getElementById("map").getContext("2d");
	const watch = (name, note) => {
		const draw = context[name].bind(context);
		context[name] = (...args) => { note(...args); draw(...args); };
	};
	let shape, unit;
	watch("clearRect", () => { window.strokes = []; unit = undefined; });
	watch("arc", (x, y, radius) => { shape = radius; });
	watch("lineTo", () => { shape = "line"; });
	watch("strokeRect", () => strokes.push("box"));
	watch("stroke", () => {
		if (shape === "line") strokes.push(shape);
		else if (shape !== 6) strokes.push((context.getLineDash().length ? "dashed " : "") + Math.round(shape / (unit ??= shape)));
	});
}`

func TestTheMapShowsSizesRangesRidersPrivateObjectsAndFoci(t *testing.T) {
	t.Parallel()
	r := startRelay(t, "aoi.radius=100")
	play(t, r.Addrs(), func(link *cell.Link, player cell.PlayerID) error {
		return errors.Join(
			welcome(link, player),
			link.SetSize(1, 50), link.SetRange(2, 200), link.Attach(3, 1), link.SetPrivate(3, 0, true),
			link.SetFocusAt(player, 1, cell.Position{X: 300}),
		)
	})

	p := open(t, r.Addrs().Admin)
	p.MustEval(recordStrokes)
	p.MustElement("#map-traits").MustWaitVisible()
	p.await("the size, the range, the box, the line and both foci", func() bool {
		p.MustEval(`() => document.getElementById("selection").hidden && document.querySelector("#players td")?.click()`)
		return p.MustEval(`() => String(window.strokes)`).Str() == "1,dashed 4,box,line,2,2"
	})
}
