//go:build outside

package dropin

import (
	"net"
	"regexp"
	"sync"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

// offerOnIPv4 carries one client's datagrams from a port of 127.0.0.1 to the same one of ::1, since libenet has no IPv6.
func offerOnIPv4(t *testing.T, port string) {
	t.Helper()
	near, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp4", "127.0.0.1:"+port)
	crig.Must(t, err)
	t.Cleanup(func() { _ = near.Close() })
	far, err := new(net.Dialer).DialContext(t.Context(), "udp6", "[::1]:"+port)
	crig.Must(t, err)
	t.Cleanup(func() { _ = far.Close() })

	carryDown := func(client net.Addr) {
		buffer := make([]byte, 4096)
		for size, err := far.Read(buffer); err == nil; size, err = far.Read(buffer) {
			_, _ = near.WriteTo(buffer[:size], client)
		}
	}
	go func() {
		var first sync.Once
		for buffer := make([]byte, 4096); ; {
			size, client, err := near.ReadFrom(buffer)
			if err != nil {
				return
			}
			first.Do(func() { go carryDown(client) })
			_, _ = far.Write(buffer[:size])
		}
	}()
}

func TestRelayAndClientOnIPv6(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t, plain)
	url := "tcp://[::1]:" + relay.CellPort
	relay.Settings = append(relay.Settings, "welcome.listen=[::1]:"+relay.Port, "cell.listen="+url)
	relay.MustStart(t)
	server := crig.MustStart(t, []string{"THRONG_RELAY=" + url}, rig.Path("linked"), relay.Port, "4")
	crig.Must(t, server.Await(attached, 1))

	offerOnIPv4(t, relay.Port)
	client := startClient(t, relay, "quit")
	crig.Must(t, client.Wait())
	crig.Must(t, server.Wait())
	expectText(t, client.Output(), "disconnect data=44")
	if !regexp.MustCompile(`connect data=\d+ host=f[0-9a-f]{7} `).MatchString(server.Output()) {
		t.Errorf("the client has no stand-in address in 240.0.0.0/4:\n%s", server.Output())
	}
}
