// Package monitoring holds the dashboard, the alert rules and docs/metrics.md to what a relay really exports.
package monitoring

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/throng-relay/throng/relay"
)

const (
	dashboardFile = "../../configs/grafana/throng.json"
	alertsFile    = "../../configs/prometheus/alerts.yml"
	docsFile      = "../../docs/metrics.md"
)

func emptyRelayPage(t *testing.T) string {
	t.Helper()
	r, err := relay.Start(relay.Options{Set: []string{"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0"}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	response, err := http.Get("http://" + r.Addrs().Admin + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("status %d, %v", response.StatusCode, err)
	}
	return string(text)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func findAll(t *testing.T, pattern, text string) [][]string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return found
}

func TestQueriesUseOnlyExportedSeries(t *testing.T) {
	exported := emptyRelayPage(t)
	for _, file := range []string{dashboardFile, alertsFile, docsFile} {
		for _, match := range findAll(t, `\b(?:throng|process)_\w+(\{reason="\w+"\})?`, readFile(t, file)) {
			series := match[0]
			if strings.HasPrefix(series, "process_") && runtime.GOOS != "linux" {
				continue
			}
			isFamily := file == docsFile && strings.Contains(exported, "# TYPE "+series+" ")
			if !isFamily && !strings.Contains(exported, "\n"+series+" ") && !strings.Contains(exported, "\n"+series+"{") {
				t.Errorf("%s uses %s, which the relay does not export", file, series)
			}
		}
	}
}

func TestDocsListEveryMetricAndDropReason(t *testing.T) {
	exported, docs := emptyRelayPage(t), readFile(t, docsFile)
	for _, match := range findAll(t, `# TYPE (throng_\w+) (\w+)`, exported) {
		if row := "| `" + match[1] + "` | " + match[2] + " |"; !strings.Contains(docs, row) {
			t.Errorf("docs/metrics.md lacks the row %s", row)
		}
	}
	for _, match := range findAll(t, `throng_drops_total\{reason="(\w+)"`, exported) {
		if !strings.Contains(docs, "| `"+match[1]+"` |") {
			t.Errorf("docs/metrics.md does not explain the drop reason %s", match[1])
		}
	}
}
