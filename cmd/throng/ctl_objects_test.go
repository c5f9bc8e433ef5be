package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/relay"
)

func TestCtlShowsObjectsAndTheirTraffic(t *testing.T) {
	t.Setenv(config.EnvAdminToken, "")
	r, err := relay.Start(relay.Options{
		Set: []string{"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "redirect.enabled=false"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	link, err := cell.Dial(r.Addrs().Cell[0], cell.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	player, err := client.Dial(r.Addrs().Welcome[0], client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer player.Close()
	err = errors.Join(
		link.SetLayout(5, "x:f32/0.5 hp:i8"),
		link.Spawn(cell.Object{ID: 1, Type: 5, State: []byte{0, 0, 0xa0, 0x3f, 0xfe, 0xab}}),
		link.Spawn(cell.Object{ID: 2, Type: 5, Scope: cell.Global, State: []byte{1}}),
		link.Spawn(cell.Object{ID: 3, Type: 6, State: []byte{0xcd}}),
	)
	pending := map[string]string{
		"object 1": `^object 1, type 5, owner none: 6 bytes\nx +1.25\nhp +-2\n\(bytes\) +ab\n$`,
		"object 2": `1 bytes, too few for its layout\n\(bytes\) +\w\w\n$`,
		"object 3": `type 6, owner none: 1 bytes, with no layout\n\(bytes\) +cd\n$`,
		"object 4": `object 4 does not exist`,
		"traffic":  `(?s)\n5 +[1-9].* 100.0% .*\nunfit +[1-9]`,
	}
	for deadline := time.Now().Add(time.Minute); len(pending) > 0; time.Sleep(10 * time.Millisecond) {
		for event := range link.Poll() {
			if event.Kind == cell.EventJoin {
				err = errors.Join(err, link.Accept(event.Player, nil))
			}
		}
		if err = errors.Join(err, link.SetState(2, cell.Position{}, []byte{byte(link.Tick())})); err != nil {
			t.Fatal(err)
		}
		link.EndTick()
		for range player.Poll() {
			continue
		}
		for line, want := range pending {
			if _, out := runCtl(r.Addrs().Admin, line); regexp.MustCompile(want).MatchString(out) {
				delete(pending, line)
			} else if time.Now().After(deadline) {
				t.Fatalf("%s: got\n%s", line, out)
			}
		}
	}
}

func TestCtlWorksOutSharesOfTraffic(t *testing.T) {
	var text strings.Builder
	out := newTextTable(&text)
	showTraffic(out, admin.Traffic{
		States: 200, Bytes: 1000, Types: []admin.TypeTraffic{{Type: "1", States: 50, Bytes: 600}, {Type: "2", States: 150, Bytes: 400}},
		Whole: []admin.WholeStates{{Reason: "owned", States: 10}, {Reason: "unfit", States: 1}},
	})
	out.Flush()
	const want = "TYPE STATES BYTES SHARE EACH 1 50 600 60.0% 12.0 B 2 150 400 40.0% 2.7 B all 200 1000 100.0% 5.0 B " +
		"WENT WHOLE STATES SHARE owned 10 5.0% unfit 1 0.5% all 11 5.5%"
	if got := strings.Join(strings.Fields(text.String()), " "); got != want {
		t.Errorf("got\n%s", &text)
	}
}
