//go:build outside && linux

// Package netns plays the town scenario across a router that misbehaves. It needs root, iproute2 and nftables.
//
//	players 10.1.0.2 ── 10.1.0.1 router 10.2.0.1 ── 10.2.0.2 and 10.2.0.3 server (relay and cell)
//
// Each is a network namespace without a name, which ends with the process that holds it. None is linked to the host's.
package netns

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/throng-relay/throng/test/internal/stage"
)

func TestMain(m *testing.M) { stage.Main(m) }

// A host is a namespace, known by the process that holds it.
type host struct{ pid int }

func newHost(t *testing.T) host {
	holder := stage.Start(t, "namespace", []string{"unshare", "--net", "sh", "-c", "echo unshared && exec sleep 1200"})
	// Until it has said so, the holder may still be in the machine's own namespace.
	stage.Await(t, "a namespace", func() bool {
		if err := holder.Err(); err != nil {
			t.Fatalf("these tests need root: %v", err)
		}
		return holder.Output() == "unshared"
	})
	h := host{holder.PID()}
	h.ip(t, "link set lo up")
	return h
}

func (h host) path() string { return fmt.Sprintf("/proc/%d/ns/net", h.pid) }

func (h host) inside(argv []string) []string {
	return slices.Concat([]string{"nsenter", "--net=" + h.path(), "--"}, argv)
}

func (h host) run(t *testing.T, input string, argv ...string) string {
	t.Helper()
	argv = h.inside(argv)
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s\n%s", argv, err, out, input)
	}
	return string(out)
}

func (h host) ip(t *testing.T, commands ...string) {
	t.Helper()
	h.run(t, strings.Join(commands, "\n")+"\n", "ip", "-batch", "-")
}

// dial connects from inside the namespace, on a thread that goes back before anything else may use it.
func (h host) dial(ctx context.Context, network, address string) (net.Conn, error) {
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, err
	}
	defer home.Close()
	away, err := os.Open(h.path())
	if err != nil {
		return nil, err
	}
	defer away.Close()
	if err := unix.Setns(int(away.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if unix.Setns(int(home.Fd()), unix.CLONE_NEWNET) == nil {
		runtime.UnlockOSThread()
	}
	return conn, err
}

type network struct{ players, router, server host }

func newNetwork(t *testing.T, playersMTU int) network {
	n := network{newHost(t), newHost(t), newHost(t)}
	n.router.ip(t,
		fmt.Sprintf("link add players mtu %d type veth peer name uplink mtu %[1]d netns %d", playersMTU, n.players.pid),
		fmt.Sprintf("link add server type veth peer name uplink netns %d", n.server.pid),
		"address add 10.1.0.1/24 dev players", "address add 10.2.0.1/24 dev server", "link set players up", "link set server up")
	n.router.run(t, "", "sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
	n.players.ip(t, "address add 10.1.0.2/24 dev uplink", "link set uplink up", "route add default via 10.1.0.1")
	// A veth would carry a GSO write whole. The router must see single datagrams, as on a wire.
	n.server.ip(t, "address add 10.2.0.2/24 dev uplink", "address add 10.2.0.3/24 dev uplink",
		"link set uplink gso_max_segs 1 up", "route add default via 10.2.0.1")
	return n
}

// rules are the router's nftables rules, by hook. One of them counts in "hit", to show that the case took place.
type rules struct{ raw, dnat, forward, snat string }

// apply replaces the router's rules at a stroke.
func (n network) apply(t *testing.T, r rules) {
	t.Helper()
	n.router.run(t, fmt.Sprintf(`table ip router {}
flush table ip router
table ip router {
	counter hit {}
	chain early { type filter hook prerouting priority raw; %s
	}
	chain inward { type nat hook prerouting priority dstnat; %s
	}
	chain through { type filter hook forward priority filter; %s
	}
	chain outward { type nat hook postrouting priority srcnat; %s
	}
}
`, r.raw, r.dnat, r.forward, r.snat), "nft", "-f", "-")
}

func (n network) wasHit(t *testing.T) bool {
	t.Helper()
	return !strings.Contains(n.router.run(t, "", "nft", "list", "counter", "ip", "router", "hit"), "packets 0 ")
}
