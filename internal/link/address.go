// Package link carries one ordered byte stream over TCP, a Unix socket or ENet on UDP,
// behind the interfaces of package net.
package link

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// The values of Address.Network.
const (
	TCP  = "tcp"
	UDP  = "udp"
	Unix = "unix"
)

// maxSocketPath is what fits a socket address on every system.
const maxSocketPath = 103

// Address is a parsed link URL.
type Address struct {
	Network string // TCP, UDP or Unix
	Target  string // host:port, or a path
}

// Parse reads tcp://HOST:PORT, udp://HOST:PORT or unix://PATH. For a listener an empty
// host means every address, and port 0 a free port.
func Parse(url string) (Address, error) {
	network, target, _ := strings.Cut(url, "://")
	var problem string
	switch network {
	case TCP, UDP:
		problem = checkHostPort(target)
	case Unix:
		problem = checkPath(target)
	default:
		problem = "must start with tcp://, udp:// or unix://"
	}
	if problem != "" {
		return Address{}, fmt.Errorf(`%q %s; write it as "tcp://127.0.0.1:4002" or "unix:///run/throng.sock"`, url, problem)
	}
	return Address{network, target}, nil
}

func checkHostPort(target string) (problem string) {
	host, port, err := net.SplitHostPort(target)
	if err != nil || strings.ContainsAny(host, "/@?# ") {
		return "needs a host and a port, and nothing else"
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "needs a port from 0 to 65535"
	}
	return ""
}

func checkPath(path string) (problem string) {
	switch {
	case path == "" || strings.ContainsRune(path, 0):
		return "needs a path"
	case path[0] == '@':
		return "names an abstract socket, which file permissions cannot protect"
	case len(path) > maxSocketPath:
		return fmt.Sprintf("has a path of more than %d bytes", maxSocketPath)
	}
	return ""
}

// String returns the URL.
func (a Address) String() string { return a.Network + "://" + a.Target }

// IsLocal says whether only this machine can reach the address: it is a Unix socket, a
// loopback address or "localhost". No other name is looked up.
func (a Address) IsLocal() bool {
	if a.Network == Unix {
		return true
	}
	host, _, _ := net.SplitHostPort(a.Target)
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
