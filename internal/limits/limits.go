// Package limits finds, at start-up, the limits of the host that a full relay would run into.
package limits

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/redirect"
)

const (
	// spareDescriptors covers listeners, event loops, the cell link and admin requests.
	spareDescriptors = 256

	// bufferPerPlayer is what the kernel charges for one small datagram, with room to spare.
	bufferPerPlayer = 1024
)

// A Warning is a limit that does not stop the start, and the way to lift it.
type Warning struct{ Problem, Cure string }

// Check compares the settings with this host. What it cannot find out, it does not warn of.
func Check(playersMax int, redirects bool, ports redirect.Range) []Warning {
	return host{Descriptors(), os.DirFS("/proc/sys")}.check(playersMax, redirects, ports)
}

type host struct {
	descriptors int
	sysctls     fs.FS
}

func (h host) check(playersMax int, redirects bool, ports redirect.Range) []Warning {
	var warnings []Warning
	if redirects {
		warnings = append(warnings, h.checkDescriptors(min(playersMax, ports.Len()))...)
		warnings = append(warnings, checkRangeSize(playersMax, ports)...)
		warnings = append(warnings, h.checkEphemeral(ports)...)
	}
	warnings = append(warnings, h.checkBuffer("rmem_max", playersMax)...)
	return append(warnings, h.checkBuffer("wmem_max", playersMax)...)
}

// checkDescriptors counts one for each player on a port of its own.
func (h host) checkDescriptors(ports int) []Warning {
	need := ports + spareDescriptors
	if h.descriptors == 0 || h.descriptors >= need {
		return nil
	}
	return []Warning{{
		Problem: fmt.Sprintf("the limit of %d open files is too low for %d players on ports of their own; the rest will share the welcome port",
			h.descriptors, ports),
		Cure: fmt.Sprintf("run `ulimit -n %d`, or set LimitNOFILE=%d in the systemd unit", need, need),
	}}
}

func checkRangeSize(playersMax int, ports redirect.Range) []Warning {
	if ports.Len() >= playersMax {
		return nil
	}
	return []Warning{{
		Problem: fmt.Sprintf("redirect.ports has %d ports and players.max is %d; the rest will share the welcome port",
			ports.Len(), playersMax),
		Cure: "widen redirect.ports, or lower players.max",
	}}
}

func (h host) checkEphemeral(ports redirect.Range) []Warning {
	var ephemeral redirect.Range
	if !h.read("net/ipv4/ip_local_port_range", &ephemeral.First, &ephemeral.Last) ||
		ports.Last < ephemeral.First || ports.First > ephemeral.Last {
		return nil
	}
	return []Warning{{
		Problem: fmt.Sprintf("redirect.ports %s overlaps the ephemeral ports %s, which other programs may take", ports, ephemeral),
		Cure:    "move redirect.ports, or change net.ipv4.ip_local_port_range with sysctl",
	}}
}

func (h host) checkBuffer(name string, playersMax int) []Warning {
	var limit int
	need := min(playersMax, udp.ListenBuffer/bufferPerPlayer) * bufferPerPlayer
	if !h.read("net/core/"+name, &limit) || limit >= need {
		return nil
	}
	return []Warning{{
		Problem: fmt.Sprintf("net.core.%s is %d bytes, so without CAP_NET_ADMIN the welcome port may drop datagrams in a burst",
			name, limit),
		Cure: fmt.Sprintf("run `sysctl -w net.core.%s=%d`", name, udp.ListenBuffer),
	}}
}

func (h host) read(path string, values ...any) bool {
	text, err := fs.ReadFile(h.sysctls, path)
	if err == nil {
		_, err = fmt.Sscan(string(text), values...)
	}
	return err == nil
}
