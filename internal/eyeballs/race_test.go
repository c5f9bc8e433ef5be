package eyeballs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// A zone answers "NETWORK HOST" with "DELAY ADDRESS...".
type zone map[string]string

func (z zone) LookupNetIP(ctx context.Context, network, host string) (ips []netip.Addr, _ error) {
	words := strings.Fields(z[network+" "+host])
	if len(words) > 0 {
		delay, _ := time.ParseDuration(words[0])
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		for _, word := range words[1:] {
			ips = append(ips, netip.MustParseAddr(word))
		}
	}
	return ips, nil
}

// race returns when each address was started on, in milliseconds. Those in 10/8 have no route, and only winner answers.
func race(t *testing.T, h *Host, winner string) (string, error) {
	var mu sync.Mutex
	var log []string
	start := time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	_, err := Dial(ctx, h, func(ctx context.Context, ip netip.Addr) (net.Conn, error) {
		mu.Lock()
		log = append(log, fmt.Sprint(time.Since(start).Milliseconds()/10*10, " ", ip))
		mu.Unlock()
		switch {
		case ip.String() == winner:
			return nil, nil
		case strings.HasPrefix(ip.String(), "10."):
			return nil, syscall.ENETUNREACH
		}
		<-ctx.Done()
		return nil, ctx.Err()
	})
	return strings.Join(log, ", "), err
}

func TestAddressesStartInTheirOrder(t *testing.T) {
	for name, c := range map[string]struct {
		host, six, four, wellKnown, want string
	}{
		"families take turns":       {"r", "0s ::a ::b ::c", "0s 1.0.0.1 1.0.0.2", "", "0 ::a, 250 1.0.0.1, 500 ::b, 750 1.0.0.2, 1000 ::c"},
		"IPv6 is waited for":        {"r", "40ms ::a", "0s 1.0.0.1", "", "40 ::a, 290 1.0.0.1"},
		"but not for long":          {"r", "1s ::a", "0s 1.0.0.1", "", "50 1.0.0.1, 1000 ::a"},
		"IPv4 is not":               {"r", "0s ::a", "1h 1.0.0.1", "", "0 ::a"},
		"no IPv6":                   {"r", "10ms", "0s 1.0.0.1", "", "10 1.0.0.1"},
		"no route":                  {"r", "", "0s 10.0.0.1 1.0.0.2", "", "0 10.0.0.1, 0 1.0.0.2"},
		"an address":                {"::ffff:1.0.0.1", "", "", "", "0 1.0.0.1"},
		"NAT64":                     {"10.0.0.1", "", "", "20ms 64:ff9b::c000:aa", "0 10.0.0.1, 20 64:ff9b::a00:1"},
		"NAT64 with a prefix of 48": {"10.1.2.3", "", "", "0s 2001:db8:122:c000:0:ab00::", "0 10.1.2.3, 0 2001:db8:122:a01:2:300::"},
	} {
		synctest.Test(t, func(t *testing.T) {
			z := zone{"ip6 r": c.six, "ip4 r": c.four, "ip6 " + wellKnownName: c.wellKnown}
			winner := c.want[strings.LastIndex(c.want, " ")+1:]
			if got, err := race(t, NewHost(t.Context(), z, c.host, netip.Addr{}), winner); got != c.want || err != nil {
				t.Errorf("%s: got %s and %v, want %s", name, got, err, c.want)
			}
		})
	}
}

func TestAFreshStartFollowsTheName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		z := zone{}
		h := NewHost(t.Context(), z, "r", netip.Addr{})
		if _, err := race(t, h, ""); !errors.As(err, new(*net.DNSError)) {
			t.Errorf("an unknown name gives %v", err)
		}
		for _, step := range []struct{ what, six, four, want string }{
			{"it appears", "10ms ::a", "10ms 1.0.0.1", "10 ::a, 260 1.0.0.1"},
			{"what worked goes first", "20ms ::a", "10ms 1.0.0.1", "20 1.0.0.1"},
			{"it moves", "10ms", "10ms 1.0.0.2", "10 1.0.0.2"},
			{"the resolver fails", "10ms", "10ms", "10 1.0.0.2"},
			{"the resolver hangs", "1h", "1h", "1000 1.0.0.2"},
		} {
			z["ip6 r"], z["ip4 r"] = step.six, step.four
			h = h.Renew(t.Context(), time.Now())
			if got, err := race(t, h, step.want[strings.LastIndex(step.want, " ")+1:]); got != step.want || err != nil {
				t.Errorf("%s: got %s and %v, want %s", step.what, got, err, step.want)
			}
		}
	})
}
