//go:build outside

package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "promtool", args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("promtool %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func TestMetricsFollowTheConventions(t *testing.T) {
	promtool(t, emptyRelayPage(t), "check", "metrics")
}

func TestEachAlertFiresOnlyWhenItShould(t *testing.T) {
	const cases = "testdata/alerts.yml"
	promtool(t, "", "check", "rules", alertsFile)
	promtool(t, "", "test", "rules", cases)
	for _, match := range findAll(t, `alert: (\w+)`, readFile(t, alertsFile)) {
		if !strings.Contains(readFile(t, cases), `"`+match[1]+`"`) {
			t.Errorf("%s has no case for %s", cases, match[1])
		}
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(readFile(t, dashboardFile)), &dashboard); err != nil {
		t.Fatal(err)
	}
	variables := strings.NewReplacer("$__rate_interval", "1m", "$instance", ".*")
	var rules []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, fmt.Sprintf("{record: query%d, expr: %q}", len(rules), variables.Replace(target.Expr)))
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	file := filepath.Join(t.TempDir(), "rules.yml")
	if err := os.WriteFile(file, []byte("groups: [{name: dashboard, rules: ["+strings.Join(rules, ", ")+"]}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	promtool(t, "", "check", "rules", file)
}
