package udp

import (
	"errors"
	"net/netip"

	"golang.org/x/sys/windows"
)

// Windows denies access to a port that is held exclusively or reserved by the system.
func isInUse(err error) bool {
	return errors.Is(err, windows.WSAEADDRINUSE) || errors.Is(err, windows.WSAEACCES)
}

func isOutOfDescriptors(err error) bool { return errors.Is(err, windows.WSAEMFILE) }

func (s *portableSocket) write(to netip.AddrPort, datagram []byte) error {
	_, err := s.conn.WriteToUDPAddrPort(datagram, to)
	return err
}
