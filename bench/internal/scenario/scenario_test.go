package scenario

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func load(t *testing.T, name string, set ...string) Scenario {
	t.Helper()
	s, err := Load(name, set)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestBuiltInScenariosReadBackAsWritten(t *testing.T) {
	if want := []string{"arena", "brawl", "broadcast", "crowd", "siege", "town", "zone"}; !slices.Equal(Names(), want) {
		t.Fatalf("names are %v", Names())
	}
	for _, name := range Names() {
		s, file := load(t, name), filepath.Join(t.TempDir(), "copy.toml")
		if err := os.WriteFile(file, []byte(s.TOML()), 0o600); err != nil {
			t.Fatal(err)
		}
		if again := load(t, file); again.TOML() != s.TOML() || s.Relay.AOI.Radius != 50 || s.TickRate != 20 && !s.World.Brawl {
			t.Errorf("%s:\n%s", name, again.TOML())
		}
	}
}

func TestSetTakesScenarioKeysAndRelaySettings(t *testing.T) {
	s := load(t, "zone", "players=7", "players.mtu=1400", "relay.aoi.radius=30", "redirect.enabled=false", "duration=2s")
	if s.Players != 7 || s.Relay.Players.MTU != 1400 || s.Relay.AOI.Radius != 30 || s.Relay.Redirect.Enabled || s.Duration != 2*time.Second {
		t.Error(s.TOML())
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for set, want := range map[string]string{
		"playres=1":                           "players",
		"aoi.raduis=1":                        "aoi.radius",
		"players=0":                           "100000",
		`arrivals=[{share=0.5, over="1s"}]`:   "add up to 0.5",
		"world.arena=true":                    "does not go with town",
		"world.state_size=300":                "world.max_state_size",
		`inputs=[{name="", size=8, rate=20}]`: "a name must",

		`spells=[{kind="pause"}]`:                       "needs a length",
		`spells=[{kind="pause", at="59m", for="1s"}]`:   "does not fit",
		`spells=[{kind="pause", for="2s", every="1s"}]`: "a second more",
		`spells=[{kind="throttle", for="1s"}]`:          "a share above 0",
		`spells=[{kind="join", share=1, every="2s"}]`:   "only once",
		`spells=[{kind="destroy_idle"}]`:                "needs idle_npcs",
		`spells=[{kind="stop"}]`:                        "pause",
	} {
		if _, err := Load("town", []string{set}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", set, err, want)
		}
	}
}

func TestEmptyFileIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "empty.toml")
	if err := os.WriteFile(file, []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(file, nil); err == nil || !strings.Contains(err.Error(), "is empty") {
		t.Errorf("got %v", err)
	}
}

func TestArrivalsFollowTheirPhases(t *testing.T) {
	s := load(t, "zone", "players=100", `arrivals=[{share=0.5, over="10s"}, {share=0, over="5s"}, {share=0.5, over="2s"}]`)
	for player, want := range map[int]time.Duration{0: 0, 25: 5 * time.Second, 50: 15 * time.Second, 75: 16 * time.Second} {
		if got := s.ArrivalOf(player); got != want {
			t.Errorf("player %d arrives at %s, want %s", player, got, want)
		}
	}
}

func TestShareWithinMatchesSampling(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, radius := range []float64{0.2, 0.9, 1.1, 1.5} {
		const pairs = 100_000
		within := 0.0
		for range pairs {
			if math.Hypot(r.Float64()-r.Float64(), r.Float64()-r.Float64()) <= radius {
				within++
			}
		}
		if got := shareWithin(radius); math.Abs(got-within/pairs) > 0.005 {
			t.Errorf("radius %g: %g, and sampling gives %g", radius, got, within/pairs)
		}
	}
}

func TestEstimateFollowsTheLoadFormula(t *testing.T) {
	for _, c := range []struct {
		scenario Scenario
		updates  float64
	}{
		{load(t, "zone"), 2000 * 105 * 20},
		{load(t, "zone", "players=200", "npcs=800"), 200 * 105 * 20},
		{load(t, "zone", "sync.sendrate=10"), 2000 * 105 * 10},
		{load(t, "zone", "sync.rings=[{beyond=0.5, rate=0.5}]"), 2000 * 105 * 20 * 0.625},
		{load(t, "crowd"), 1000 * 1000 * 20},
		{load(t, "siege"), 2000 * 101 * 20},
	} {
		if e := c.scenario.Estimate(); math.Abs(e.UpdatesPerS/c.updates-1) > 0.01 || len(e.Warnings) > 0 {
			t.Errorf("got %+v, want %g updates a second", e, c.updates)
		}
	}
	if e := load(t, "zone", "world.speed=60", "sync.sendrate=10").Estimate(); len(e.Warnings) != 1 || !strings.Contains(e.Warnings[0], "52 m") {
		t.Errorf("closing at 12 m an update gave %q", e.Warnings)
	}
}

func TestEstimateKnowsOfLayouts(t *testing.T) {
	coded := func(name string, set ...string) float64 { return load(t, name, set...).Estimate().CodedBytes }
	rising := []float64{coded("arena"), coded("arena", "network.delay=200ms"), coded("arena", "world.layouts=false"), coded("arena", "sync.deltas=false")}
	if !slices.IsSorted(rising) || len(slices.Compact(slices.Clone(rising))) != 4 || rising[3] != 39 || coded("zone", "players.protocol=plain") != 23 {
		t.Errorf("got %v", rising)
	}
	// Fields that stay take a bit each, and in a crowd a slot takes a byte.
	if e, err := load(t, "crowd").EstimateLayout("a:u32 b:u16 c:bytes/4"); err != nil || e.StateBytes != 10 || e.CodedBytes != 2 {
		t.Errorf("got %+v, %v", e, err)
	}
	fine, _ := load(t, "crowd").EstimateLayout("x:f32/0.001 yaw:rad/4096 q:quat/16")
	coarse, _ := load(t, "crowd").EstimateLayout("x:f32/0.1 yaw:rad/64 q:quat/8")
	if !(coarse.CodedBytes > 2 && coarse.CodedBytes+4 < fine.CodedBytes && fine.CodedBytes < 24) {
		t.Errorf("fine steps take %g bytes, and coarse ones %g", fine.CodedBytes, coarse.CodedBytes)
	}
	if _, err := load(t, "crowd").EstimateLayout("x:f64"); err == nil || !strings.Contains(err.Error(), "x:f64") {
		t.Errorf("got %v", err)
	}
}

func TestDocsListEveryKey(t *testing.T) {
	page, err := os.ReadFile("../../../docs/load-testing.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range Keys() {
		if !strings.Contains(string(page), "`"+field.Key+"`") {
			t.Errorf("docs/load-testing.md lacks %s", field.Key)
		}
	}
}
