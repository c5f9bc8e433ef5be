package settings_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/throng-relay/throng/internal/settings"
)

type game struct {
	Name  string
	NPCs  int `range:"0..1000"`
	Seed  uint64
	World world
	Herds []herd `toml:"herd" range:"0..3"`
}

type world struct {
	Radius     float64 `range:">0..1000"`
	MaxVisible int
	Wraps      bool
	Scope      string        `enum:"known,local"`
	Tick       time.Duration `range:"0s..2h"`
	Backlog    int           `unit:"bytes" range:"0,256..1GiB"`
	Tags       []string
}

type herd struct {
	Size   int `range:"1..99" required:"true"`
	Speeds []float32
}

func (h *herd) Tidy() error {
	if len(h.Speeds) > h.Size {
		return settings.Errorf("speeds", "more speeds than animals")
	}
	return nil
}

func defaults() game { return game{World: world{Radius: 1, Scope: "known"}} }

func read(data string, env []string, set ...string) (game, error) {
	g := defaults()
	r := settings.NewReader(&g)
	if err := r.TOML("game.toml", []byte(data)); err != nil {
		return g, err
	}
	if err := r.Env("GAME_", env); err != nil {
		return g, err
	}
	if err := r.Overrides(set); err != nil {
		return g, err
	}
	return g, r.Finish()
}

const clean = `name = "Öde #1 [x=y]"
npcs = 100

[world]
radius = 50
max_visible = 7
wraps = true
scope = "local"
tick = "90s"
backlog = "4MiB"
tags = ["a"]

[[herd]]
size = 2
speeds = [1.5, 2]

[[herd]]
size = 3
speeds = [1]
`

func cleanGame() game {
	return game{
		Name: "Öde #1 [x=y]", NPCs: 100,
		World: world{50, 7, true, "local", 90 * time.Second, 4 << 20, []string{"a"}},
		Herds: []herd{{2, []float32{1.5, 2}}, {3, []float32{1}}},
	}
}

func edit(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(clean) }

func asUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, data := range map[string]string{
		"clean":             clean,
		"byte-order mark":   "\ufeff" + clean,
		"CRLF":              edit("\n", "\r\n"),
		"CR":                edit("\n", "\r"),
		"UTF-16 LE":         asUTF16(binary.LittleEndian, "\ufeff"+edit("\n", "\r\n")),
		"UTF-16 BE":         asUTF16(binary.BigEndian, "\ufeff"+clean),
		"UTF-16, no mark":   asUTF16(binary.LittleEndian, clean),
		"Latin-1 comment":   "# caf\xe9 \x93x\x94\n" + clean,
		"curly in comment":  clean + "# “quoted”, it’s",
		"floats":            edit("= 100", "= 100.0", "= 50", "= 5e1"),
		"quoted numbers":    edit("= 100", `= "100"`, "= 50", `= " 50.0 "`, "true", `"Yes"`),
		"letter case":       edit("world", "WORLD", "max_visible", "Max_Visible", "local", "LOCAL", "true", "True", "MiB", "mib", "90s", "90S"),
		"other word breaks": edit("max_visible", "maxVisible"),
		"stray spaces":      edit("[world]", " [ world ] ", " = ", "\u00a0=\t", `"local"`, `" local "`, "90s", "90 s", "4MiB", "4 MiB"),
		"other units":       edit("90s", "1 min 30 seconds", `"4MiB"`, "4_194_304"),
		"lone list entry":   edit(`["a"]`, `"a"`),
	} {
		if got, err := read(data, nil); err != nil || !reflect.DeepEqual(got, cleanGame()) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"radius", "radios", ":5: world.radios: unknown key; the nearest is world.radius"},
		{"[world]", "[wrold]", ":4: wrold.backlog: unknown key; the nearest is world.backlog"},
		{"name", "```toml\nname", ":1: this is a Markdown fence"},
		{"npcs", "radius", ":2: radius: unknown key; the nearest is world.radius"},
		{"npcs", `"world.radius"`, ":2: world.radius: write this key without quotes"},
		{"= 50", "= 0", ":5: world.radius: 0 is out of range; allowed: above 0, at most 1000"},
		{"= 50", "= nan", ":5: world.radius: needs a finite number"},
		{"= 50", "= 0,5", ":5: a number has a comma"},
		{"= 50", `= "0,5"`, ":5: world.radius: a number has a comma"},
		{"= 50", "= .5", ":5: write a number as in 0.5"},
		{"= 50", "= [50]", ":5: world.radius: needs one number, not a list"},
		{"= 50", "=", ":5: "},
		{"= 100", "= 1.5", `:2: npcs: needs a whole number, not "1.5"`},
		{"= 100", "= 1e30", `:2: npcs: "1e+30" is too large`},
		{"npcs = 100", "seed = -1", ":2: seed: -1 is out of range"},
		{"true", `"maybe"`, `:7: world.wraps: needs true or false, not "maybe"`},
		{`"local"`, `"far"`, `:8: world.scope: "far" is not known; allowed: known or local`},
		{`"local"`, "“local”", ":8: curly quotes"},
		{`"local"`, `"local”`, ":8: curly quotes"},
		{`"local"`, "local", ":8: the value needs quotes"},
		{`"90s"`, "90", `:9: world.tick: 90 has no unit; write "90s"`},
		{`"90s"`, `"90"`, ":9: world.tick: 90 has no unit"},
		{`"90s"`, "90s", ":9: the value needs quotes"},
		{`"90s"`, `"3h"`, `:9: world.tick: "3h" is out of range; allowed: 0s to 2h`},
		{`"4MiB"`, "100", ":10: world.backlog: 100 is out of range; allowed: 0, or 256 to 1GiB"},
		{"4MiB", "4 megs", ":10: world.backlog: needs a number of bytes"},
		{`"a"`, `"C:\temp\new"`, ":11: world.tags[1]: holds a control character; if it is a Windows path"},
		{`"a"`, "\"caf\xe9\"", ":11: the text is neither UTF-8 nor UTF-16"},
		{"wraps = true", "RADIUS = 2", ":5: world.radius: is also set at game.toml:7"},
		{"size = 2", "size = 0", ":14: herd[1].size: 0 is out of range"},
		{"size = 3", "size = 100", ":18: herd[2].size: 100 is out of range"},
		{"size = 3", "sise = 3", ":18: herd[2].sise: unknown key; the nearest is size"},
		{"size = 3", "", ":17: herd[2]: size is missing"},
		{"size = 2", "size = 1", ":15: herd[1].speeds: more speeds than animals"},
		{"[1]", "[1, 2, 3, 4]", ":19: herd[2].speeds: more speeds than animals"},
		{"[1]", "[1]\n[[herd]]\n[[herd]]", ":13: herd: has 4 entries; allowed: 0 to 3 entries"},
		{"npcs = 100", "name = '''\n= [\n'''", "already been defined"},
		{"\"Öde #1 [x=y]\"\nnpcs = 100", "'''x = [ '' '''' # =\n\nnpcs = -1", ":3: npcs: -1 is out of range"},
		{"npcs", `"\u001b[2J"`, `:2: \x1b[2J: unknown key`},
		{"100", strings.Repeat("[", 100_000), ":2: nested more than 16 levels"},
		{"npcs", strings.Repeat("a.", 100_000), ":2: nested more than 16 levels"},
		{"npcs", strings.Repeat("a", 129), ":2: a key is longer than 128 bytes"},
		{"[world]", "['" + strings.Repeat("a", 100_000) + "']", ":4: a key is longer than 128 bytes"},
		{"[world]", strings.Repeat("[[herd]]\n", 20_000), ":10002: there are more than 10000 keys"},
		{"npcs", strings.Repeat(" ", settings.MaxFileSize), "game.toml: is larger than the limit of 1MiB"},
	} {
		if _, err := read(edit(test.old, test.new), nil); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %q", test.new, err, test.want)
		}
	}
}

func TestFaultsComeInTheOrderOfTheirLines(t *testing.T) {
	_, err := read(edit("= 100", "= -1", "= 50", "= -1", `"4MiB"`, "-1"), nil)
	var lines []string
	for line := range strings.Lines(err.Error()) {
		lines = append(lines, strings.Split(line, ":")[1])
	}
	if got := strings.Join(lines, " "); got != "2 5 10" {
		t.Errorf("lines %s in:\n%v", got, err)
	}
}

func TestHugeFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.toml")
	if err := os.WriteFile(path, make([]byte, 2*settings.MaxFileSize), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := settings.NewReader(new(game)).File(path); err == nil || !strings.Contains(err.Error(), "huge.toml: is larger") {
		t.Error(err)
	}
}

func TestOverrides(t *testing.T) {
	for pair, want := range map[string]string{
		`name=a=b # c`:                    `"a=b # c"`,
		`name=007`:                        `"007"`,
		`name="a b"`:                      `"a b"`,
		`name=C:\temp`:                    `"C:\\temp"`,
		`name=`:                           `""`,
		` World.Max-Visible = 12.0 `:      `12`,
		`world.wraps=OFF`:                 `false`,
		`world.tick=1500us`:               `"1.5ms"`,
		`world.tick=0`:                    `"0s"`,
		`world.backlog=1.5MiB`:            `"1536KiB"`,
		`world.backlog=2kB`:               `2000`,
		`world.tags=["a,b", 'c']`:         `["a,b", "c"]`,
		`world.tags=[tcp://[::1]:1, b]`:   `["tcp://[::1]:1", "b"]`,
		`world.tags=[::1]:1,2`:            `["[::1]:1", "2"]`,
		`world.tags=`:                     `[]`,
		`herd=[]`:                         `[]`,
		`herd=[{size = 1, speeds = [2]}]`: `[{size = 1, speeds = [2]}]`,
	} {
		g, err := read(clean, nil, pair)
		key, _, _ := strings.Cut(pair, "=")
		f, _ := settings.Lookup(g, key)
		if err != nil || f.Text(g) != want {
			t.Errorf("%s: got %s, %v; want %s", pair, f.Text(g), err, want)
		}
	}
}

func TestBadOverrides(t *testing.T) {
	for pair, want := range map[string]string{
		"npcs":                            `--set: "npcs" has no value`,
		"npc=1":                           "--set: npc: unknown key; the nearest is npcs",
		"npcs=":                           "--set: npcs: needs a whole number",
		"npcs=1\nseed=2":                  "--set: npcs: needs a whole number",
		"world.radius=0,5":                "--set: world.radius: a number has a comma",
		"name=“x”":                        "--set: name: curly quotes",
		`name="x`:                         "--set: name: unexpected EOF",
		"herd=[{size = 1,5}]":             "--set: herd: a number has a comma",
		"herd=[{size=1, speeds=[1, 2]}]":  "--set: herd[1].speeds: more speeds",
		"nats://ann:sesame@localhost:422": `"[hidden]@localhost:422" has no value`,
	} {
		if _, err := read(clean, nil, pair); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", pair, err, want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	g, err := read(clean, []string{"GAME_WORLD_MAX_VISIBLE=9", "game_npcs=4", "GAME_SERVICE_HOST=x", "NPCS=5"})
	if err != nil || g.World.MaxVisible != 9 || g.NPCs != 4 {
		t.Errorf("got %+v, %v", g, err)
	}
	for entry, want := range map[string]string{
		"GAME_WORLD_RADIOS=1": "GAME_WORLD_RADIOS: unknown setting; did you mean GAME_WORLD_RADIUS?",
		"GAME_WORLD_TICK=5":   "GAME_WORLD_TICK: world.tick: 5 has no unit",
	} {
		if _, err := read(clean, []string{entry}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

func TestFormatReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := cleanGame()
		want.Name = rapid.StringMatching(`[a-z][\pL\pP\pS ]*[a-z]`).Draw(t, "name")
		want.World.Radius = rapid.Float64Range(1e-12, 1000).Draw(t, "radius")
		want.World.MaxVisible = rapid.Int().Draw(t, "max")
		want.World.Tick = time.Duration(rapid.Int64Range(0, int64(2*time.Hour)).Draw(t, "tick"))
		want.World.Backlog = 256 * rapid.IntRange(0, 1<<22).Draw(t, "backlog")
		if got, err := read(settings.Format(want), nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v from\n%s", got, err, settings.Format(want))
		}
	})
}
