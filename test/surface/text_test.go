package surface

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench/cli"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/udp"
)

var (
	comment = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	spaces  = regexp.MustCompile(`\s+`)
)

func squeeze(text string) string { return strings.TrimSpace(spaces.ReplaceAllString(text, " ")) }

// cAPI keeps each struct whole, since its layout is promised too. An enum may gain members.
func cAPI(t *testing.T) (lines []string) {
	declaration := regexp.MustCompile(`(?m)^#define THRONG_\w+ +\d.*|^THRONG_API[^;]+;|^(typedef|enum|struct)[^;{]*(\{[^}]*\}[^;]*)?;`)
	enum := regexp.MustCompile(`^(?:typedef )?(enum[^{]*)\{(.*)\}`)
	for _, header := range read(t, "sdk/c/include/throng/*.h") {
		for _, found := range declaration.FindAllString(comment.ReplaceAllString(header, ""), -1) {
			if parts := enum.FindStringSubmatch(squeeze(found)); parts != nil {
				lines = append(lines, enumMembers(t, squeeze(parts[1]), parts[2])...)
			} else {
				lines = append(lines, squeeze(found))
			}
		}
	}
	return lines
}

func enumMembers(t *testing.T, enum, body string) (lines []string) {
	var value int64
	for member := range strings.SplitSeq(strings.TrimRight(body, ", "), ",") {
		name, given, explicit := strings.Cut(member, "=")
		if explicit {
			var err error
			if value, err = strconv.ParseInt(squeeze(given), 0, 64); err != nil {
				t.Fatalf("%s: give %s a plain number: %v", enum, squeeze(name), err)
			}
		}
		lines = append(lines, fmt.Sprintf("%s: %s = %d", enum, squeeze(name), value))
		value++
	}
	return lines
}

func commands(t *testing.T) (lines []string) {
	binary := filepath.Join(t.TempDir(), "throng.exe")
	goCommand(t, "build", "-o", binary, "./cmd/throng")
	subcommand, flagName := regexp.MustCompile(`(?m)^  ([a-z-]+) `), regexp.MustCompile(`(?m)^ +(-\w, )?--[a-z-]+`)
	var visit func(path []string)
	visit = func(path []string) {
		help, err := exec.Command(binary, append(path[1:len(path):len(path)], "--help")...).Output()
		if err != nil {
			t.Fatal(path, err)
		}
		name := strings.Join(path, " ")
		if lines = append(lines, name); !strings.Contains(string(help), "Examples:") {
			t.Errorf("%s --help has no example", name)
		}
		_, flags, _ := strings.Cut(string(help), "\nFlags:")
		for _, found := range flagName.FindAllString(flags, -1) {
			lines = append(lines, name+" "+squeeze(found))
		}
		_, list, _ := strings.Cut(string(help), "Available Commands:")
		list, _, _ = strings.Cut(list, "\n\n")
		for _, found := range subcommand.FindAllStringSubmatch(list, -1) {
			if found[1] == "help" || found[1] == "completion" { // cobra's own
				lines = append(lines, name+" "+found[1])
			} else {
				visit(append(path[:len(path):len(path)], found[1]))
			}
		}
	}
	visit([]string{"throng"})
	return lines
}

func settingKeys(*testing.T) (lines []string) {
	for _, key := range config.Keys() {
		lines = append(lines, "relay "+key.Name+" "+key.Type)
	}
	for key, kind := range cli.ScenarioKeys() {
		lines = append(lines, "scenario "+key+" "+kind)
	}
	return lines
}

func metricNames(t *testing.T) (lines []string) {
	set := metrics.New()
	set.WatchNetwork(func() udp.Stats { return udp.Stats{} })
	set.Drop("any")
	set.Leave("any")
	set.Refusal("any")
	set.CellRefusal("any")
	families, err := set.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "throng_") {
			line := family.GetName() + " " + family.GetType().String()
			for _, label := range family.GetMetric()[0].GetLabel() {
				line += " " + label.GetName()
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// routesAndFields covers the admin API, the load tester's reports, and what relays say to each other.
func routesAndFields(t *testing.T) (lines []string) {
	route := regexp.MustCompile(`"((?:GET|POST|PATCH|PUT|DELETE) /[^"]*)"`)
	structure, field := regexp.MustCompile(`(?s)(\w+) struct \{(.*?)\n\t?\}`), regexp.MustCompile(`json:"(\w+)`)
	for _, pkg := range []string{"admin", "loadtest/report", "scenario", "cluster", "portal"} {
		for _, source := range read(t, "internal/"+pkg+"/*.go") {
			for _, found := range route.FindAllStringSubmatch(source, -1) {
				lines = append(lines, found[1])
			}
			for _, found := range structure.FindAllStringSubmatch(source, -1) {
				for _, name := range field.FindAllStringSubmatch(found[2], -1) {
					lines = append(lines, pkg+" "+found[1]+"."+name[1])
				}
			}
		}
	}
	return lines
}

// wireVectors keeps the bytes of each vector, so that mending a vector cannot hide a break.
func wireVectors(t *testing.T) (lines []string) {
	for line := range strings.Lines(read(t, "testdata/vectors.txt")[0]) {
		if fields := strings.Fields(line); len(fields) >= 3 && !strings.HasPrefix(line, "#") && len(fields[2]) < 400 {
			lines = append(lines, strings.Join(fields[:3], " "))
		}
	}
	return lines
}
