package limits

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/throng-relay/throng/redirect"
)

func linux(descriptors int, buffers string) host {
	return host{descriptors, fstest.MapFS{
		"net/core/rmem_max":            {Data: []byte(buffers + "\n")},
		"net/core/wmem_max":            {Data: []byte(buffers + "\n")},
		"net/ipv4/ip_local_port_range": {Data: []byte("32768\t60999\n")},
	}}
}

func TestEachLimitHasItsWarning(t *testing.T) {
	usual, roomy := redirect.Range{First: 20000, Last: 29999}, linux(10256, "4194304")
	for name, c := range map[string]struct {
		host      host
		players   int
		redirects bool
		ports     redirect.Range
		want      []string
	}{
		"enough":          {roomy, 10000, true, usual, nil},
		"nothing known":   {host{0, fstest.MapFS{}}, 10000, true, usual, nil},
		"unreadable":      {linux(0, "lots"), 10000, true, usual, nil},
		"few descriptors": {linux(10255, "4194304"), 10000, true, usual, []string{"ulimit -n 10256"}},
		"small buffers":   {linux(0, "212992"), 10000, true, usual, []string{"rmem_max=4194304", "wmem_max=4194304"}},
		"small game":      {linux(1024, "212992"), 200, true, usual, nil},
		"few ports":       {roomy, 10001, true, usual, []string{"has 10000 ports"}},
		"overlap":         {roomy, 10, true, redirect.Range{First: 30000, Last: 32768}, []string{"32768-60999"}},
		"above ephemeral": {roomy, 10, true, redirect.Range{First: 61000, Last: 62000}, nil},
		"no redirects":    {linux(64, "4194304"), 10000, false, redirect.Range{First: 40000, Last: 40001}, nil},
	} {
		got := c.host.check(c.players, c.redirects, c.ports)
		if len(got) != len(c.want) {
			t.Errorf("%s: %q", name, got)
			continue
		}
		for i, want := range c.want {
			if !strings.Contains(got[i].Problem+got[i].Cure, want) {
				t.Errorf("%s: %q lacks %q", name, got[i], want)
			}
		}
	}
}
