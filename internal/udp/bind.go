package udp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"
)

const (
	lookupTimeout = 5 * time.Second
	freePortTries = 16 // a port that is free on one address may be taken on the next
)

var errWildcardPort = errors.New("a port needs a concrete address")

// A bound is a socket of either path.
type bound interface {
	io.Closer
	LocalAddr() netip.AddrPort
}

// resolve turns "host:port" into the addresses to bind, which may be wildcards.
func resolve(address string) ([]netip.Addr, uint16, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, 0, fmt.Errorf(`%q is not an address; write it as "host:port" or ":port"`, address)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, 0, fmt.Errorf("%q: the port must be a number from 0 to 65535", address)
	}
	hosts, err := resolveHost(host)
	return hosts, uint16(port), err
}

func resolveHost(host string) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	if host == "" || literal == netip.IPv6Unspecified() {
		return []netip.Addr{netip.IPv4Unspecified(), netip.IPv6Unspecified()}, nil
	}
	if err == nil {
		return []netip.Addr{literal.Unmap()}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	hosts, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i := range hosts {
		hosts[i] = hosts[i].Unmap()
	}
	slices.SortFunc(hosts, netip.Addr.Compare)
	return slices.Compact(hosts), err
}

// expand replaces each wildcard with the host's addresses of its family, loopback first.
func expand(hosts []netip.Addr) []netip.Addr {
	var concrete []netip.Addr
	for _, host := range hosts {
		if !host.IsUnspecified() {
			concrete = append(concrete, host)
			continue
		}
		for _, local := range localAddrs() {
			if local.Is4() == host.Is4() && !slices.Contains(concrete, local) {
				concrete = append(concrete, local)
			}
		}
	}
	return concrete
}

// localAddrs leaves out link-local IPv6 addresses, which mean nothing without an interface.
func localAddrs() []netip.Addr {
	assigned, err := net.InterfaceAddrs()
	if err != nil { // some sandboxes forbid the question
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	var loopback, others []netip.Addr
	for _, each := range assigned {
		prefix, err := netip.ParsePrefix(each.String())
		switch addr := prefix.Addr().Unmap(); {
		case err != nil, addr.Is6() && addr.IsLinkLocalUnicast():
		case addr.IsLoopback():
			loopback = append(loopback, addr)
		default:
			others = append(others, addr)
		}
	}
	return append(loopback, others...)
}

// bindAll binds one port on every host that allows it. A port taken on any of them is an error.
func bindAll[S bound](hosts []netip.Addr, port uint16, bind func(netip.AddrPort) (S, error)) ([]S, error) {
	for try := 1; ; try++ {
		sockets, err := bindEach(hosts, port, bind)
		if port != 0 || !errors.Is(err, ErrInUse) || try == freePortTries {
			return sockets, err
		}
	}
}

func bindEach[S bound](hosts []netip.Addr, port uint16, bind func(netip.AddrPort) (S, error)) ([]S, error) {
	var sockets []S
	var refusals []error
	for _, host := range hosts {
		socket, err := bind(netip.AddrPortFrom(host, port))
		switch {
		case err == nil:
			sockets = append(sockets, socket)
			port = socket.LocalAddr().Port()
		case errors.Is(err, ErrInUse) || isOutOfDescriptors(err):
			return nil, errors.Join(err, closeAll(sockets))
		default: // no IPv6, say, or an address that is still tentative
			refusals = append(refusals, err)
		}
	}
	if len(sockets) > 0 {
		return sockets, nil
	}
	if len(refusals) == 0 {
		return nil, fmt.Errorf("UDP port %d: this host has no address to bind", port)
	}
	return nil, errors.Join(refusals...)
}

func closeAll[S io.Closer](sockets []S) (err error) {
	for _, socket := range sockets {
		err = errors.Join(err, socket.Close())
	}
	return err
}

func bindError(local netip.AddrPort, err error) error {
	if isInUse(err) {
		err = ErrInUse
	}
	return fmt.Errorf("cannot bind UDP port %d on %s: %w", local.Port(), local.Addr(), err)
}

func unmap(addr netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

func isConcrete(addr netip.AddrPort) bool {
	return addr.IsValid() && !addr.Addr().IsUnspecified()
}

// A route is a connected port's peer and its handler.
type route struct {
	remote  netip.AddrPort
	handler Handler
}
