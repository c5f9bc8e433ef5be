//go:build unix

package udp

import (
	"errors"
	"net"
	"net/netip"
	"strconv"

	"golang.org/x/sys/unix"
)

func isInUse(err error) bool { return errors.Is(err, unix.EADDRINUSE) }

func isOutOfDescriptors(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)
}

// write goes round package net, which would wait for room in a full send buffer.
func (s *portableSocket) write(to netip.AddrPort, datagram []byte) error {
	var sendErr error
	err := s.raw.Control(func(fd uintptr) { sendErr = unix.Sendto(int(fd), datagram, 0, sockaddr(to)) })
	return errors.Join(err, sendErr)
}

func sockaddr(addr netip.AddrPort) unix.Sockaddr {
	if addr.Addr().Is4() {
		return &unix.SockaddrInet4{Port: int(addr.Port()), Addr: addr.Addr().As4()}
	}
	return &unix.SockaddrInet6{Port: int(addr.Port()), Addr: addr.Addr().As16(), ZoneId: zoneIndex(addr.Addr())}
}

func zoneIndex(addr netip.Addr) uint32 {
	zone := addr.Zone()
	if zone == "" {
		return 0
	}
	if index, err := strconv.ParseUint(zone, 10, 32); err == nil {
		return uint32(index)
	}
	if device, err := net.InterfaceByName(zone); err == nil {
		return uint32(device.Index)
	}
	return 0
}
