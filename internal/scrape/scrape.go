// Package scrape reads a relay's /metrics, for benchmarks and tests.
package scrape

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Series holds values by name and sorted labels, as in `throng_players` or `throng_drops_total{reason="kernel"}`.
type Series map[string]float64

// Get scrapes the admin port at HOST:PORT.
func Get(ctx context.Context, client *http.Client, admin string) (Series, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+admin+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return Parse(response.Body)
}

// Parse reads the text of /metrics.
func Parse(text io.Reader) (Series, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(text)
	if err != nil {
		return nil, err
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	series := Series{}
	for _, sample := range samples {
		series[sample.Metric.String()] = float64(sample.Value)
	}
	return series, err
}

// Value scrapes one series, which must exist.
func Value(ctx context.Context, client *http.Client, admin, name string) (float64, error) {
	series, err := Get(ctx, client, admin)
	value, ok := series[name]
	if err == nil && !ok {
		err = fmt.Errorf("the relay has no series %s", name)
	}
	return value, err
}
