package surface

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/scenario"
	"github.com/throng-relay/throng/internal/udp"
)

var (
	comment = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	spaces  = regexp.MustCompile(`\s+`)
)

func squeeze(text string) string { return strings.TrimSpace(spaces.ReplaceAllString(text, " ")) }

// cAPI keeps each struct and enum whole, since their layout is promised too.
func cAPI(t *testing.T) (lines []string) {
	declaration := regexp.MustCompile(`(?m)^#define THRONG_\w+ +\d.*|^THRONG_API[^;]+;|^(typedef|enum|struct)[^;{]*(\{[^}]*\}[^;]*)?;`)
	for _, header := range read(t, "sdk/c/include/throng/*.h") {
		for _, found := range declaration.FindAllString(comment.ReplaceAllString(header, ""), -1) {
			lines = append(lines, squeeze(found))
		}
	}
	return lines
}

// csharpAPI reads the source, so that it needs no Mono. Each file's public types start at one indent.
func csharpAPI(t *testing.T) (lines []string) {
	typeStart := regexp.MustCompile(`^ {4}(public|internal) .*?(class|struct|enum|interface|delegate \S+) (\w+)`)
	body := regexp.MustCompile(`\s*(=>|\{).*`)
	for _, source := range read(t, "sdk/csharp/Runtime/*.cs", "sdk/csharp/Runtime/*/*.cs", "sdk/csharp/Unity/*.cs") {
		var owner string
		var isEnum bool
		for line := range strings.Lines(comment.ReplaceAllString(source, "")) {
			if start := typeStart.FindStringSubmatch(line); start != nil {
				if owner, isEnum = start[3], start[2] == "enum"; start[1] != "public" {
					owner = ""
				}
			}
			text := squeeze(body.ReplaceAllString(line, ""))
			if owner != "" && (strings.HasPrefix(text, "public ") || isEnum && strings.HasPrefix(line, "        ") && text != "") {
				lines = append(lines, owner+": "+strings.TrimRight(text, ",;"))
			}
		}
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
	for _, key := range scenario.Keys() {
		lines = append(lines, "scenario "+key.Key+" "+key.Type())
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
