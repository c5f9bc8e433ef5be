//go:build outside

package console

import (
	"errors"
	"testing"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/relay"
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
	r, err := relay.Start(relay.Options{Set: []string{
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "redirect.enabled=false", "aoi.radius=100",
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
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
