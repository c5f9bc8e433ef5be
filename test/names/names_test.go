//go:build outside

// These tests run a relay, a cell and a player on real sockets, and need IPv6 on loopback. All of the process's look-ups
// go to a name server of their own.
package names_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/relay"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serveNames gives every name the addresses that the result points to.
func serveNames(t *testing.T) *atomic.Pointer[[]string] {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	system := net.DefaultResolver
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", socket.LocalAddr().String())
	}}
	t.Cleanup(func() {
		net.DefaultResolver = system
		_ = socket.Close()
	})
	records := new(atomic.Pointer[[]string])
	go func() {
		for buffer := make([]byte, 1500); ; {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = socket.WriteTo(answer(buffer[:n], *records.Load()), from)
		}
	}()
	return records
}

func answer(query []byte, records []string) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil {
		return nil
	}
	m.Response, m.Authoritative, m.Additionals = true, true, nil
	q := m.Questions[0]
	header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
	for _, record := range records {
		switch ip := netip.MustParseAddr(record); {
		case ip.Is4() && q.Type == dnsmessage.TypeA:
			m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: ip.As4()}})
		case ip.Is6() && q.Type == dnsmessage.TypeAAAA:
			m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AAAAResource{AAAA: ip.As16()}})
		}
	}
	packed, _ := m.Pack() // a look-up with no answer fails the test
	return packed
}

func portOf(address string) string { return address[strings.LastIndex(address, ":"):] }

// The relay restarts on one address after another, with the same ports, and the name follows it.
func TestCellAndPlayerFollowANameAcrossFamilies(t *testing.T) {
	records := serveNames(t)
	for _, network := range []string{"tcp", "udp"} {
		var link *cell.Link
		var player *client.Client
		welcomePort, cellPort := ":0", ":0"
		for _, step := range []struct {
			host    string
			records []string
		}{
			{"[::1]", []string{"127.0.0.1", "::1"}},
			{"127.0.0.1", []string{"127.0.0.1", "::1"}},
			{"[::1]", []string{"::1"}},
		} {
			records.Store(&step.records)
			r, err := relay.Start(relay.Options{Set: []string{
				"welcome.listen=" + step.host + welcomePort, "cell.listen=" + network + "://" + step.host + cellPort, "admin.listen=",
			}})
			must(t, err)
			defer r.Close()
			if link == nil {
				welcomePort, cellPort = portOf(r.Addrs().Welcome[0]), portOf(r.Addrs().Cell[0])
				link, err = cell.Dial(network+"://relay.test."+cellPort, cell.Options{})
				must(t, err)
				defer link.Close()
				player, err = client.Dial("relay.test."+welcomePort, client.Options{Redial: time.Minute})
				must(t, err)
				defer player.Close()
			}
			if from := play(t, link, player); from.Addr().String() != strings.Trim(step.host, "[]") {
				t.Errorf("the player came to %s from %v", step.host, from)
			}
			drained := make(chan error, 1)
			go func() { drained <- errors.Join(r.Drain(t.Context()), r.Close()) }()
			for ; len(drained) == 0; player.Wait(5 * time.Millisecond) {
				for range player.Poll() {
				}
			}
			must(t, <-drained)
		}
	}
}

// play returns the player's address once it has joined again, and is on its own port.
func play(t *testing.T, link *cell.Link, player *client.Client) (from netip.AddrPort) {
	t.Helper()
	for joined, end := false, time.Now().Add(time.Minute); !joined || !player.OnOwnPort(); player.Wait(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("the player did not join")
		}
		for e := range link.Poll() {
			if e.Kind == cell.EventJoin {
				from = e.Address
				must(t, link.Accept(e.Player, nil))
			}
		}
		link.EndTick()
		for e := range player.Poll() {
			joined = joined || e.Kind == client.EventJoined
		}
	}
	return from
}
