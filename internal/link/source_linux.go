package link

import (
	"net"

	"golang.org/x/sys/unix"
)

const controlSize = 128

// askForDestination has the kernel say which local address each datagram was sent to. A
// wildcard listener must answer from that one, because ENet clients ignore any other.
func askForDestination(socket *net.UDPConn) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return
	}
	// Where an option does not apply, the kernel chooses the source as usual.
	_ = raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
	})
}

// replyControl turns a received datagram's control messages into those for the answer.
func replyControl(received []byte) []byte {
	messages, _ := unix.ParseSocketControlMessage(received)
	var control []byte
	for _, m := range messages {
		switch level, kind := m.Header.Level, m.Header.Type; {
		case level == unix.IPPROTO_IP && kind == unix.IP_PKTINFO && len(m.Data) >= unix.SizeofInet4Pktinfo:
			return unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: [4]byte(m.Data[4:])})
		case level == unix.IPPROTO_IPV6 && kind == unix.IPV6_PKTINFO && len(m.Data) >= unix.SizeofInet6Pktinfo:
			control = unix.PktInfo6(&unix.Inet6Pktinfo{Addr: [16]byte(m.Data)})
		}
	}
	return control
}
