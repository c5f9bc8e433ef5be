package udp

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rawAddr is the kernel's form of an address of either family.
type rawAddr unix.RawSockaddrInet6

func (a *rawAddr) inet4() *unix.RawSockaddrInet4 { return (*unix.RawSockaddrInet4)(unsafe.Pointer(a)) }
func (a *rawAddr) port() []byte                  { return (*[2]byte)(unsafe.Pointer(&a.Port))[:] }

func (a *rawAddr) set(addr netip.AddrPort) (size uint32) {
	binary.BigEndian.PutUint16(a.port(), addr.Port())
	if addr.Addr().Is4() {
		a.Family, a.inet4().Addr = unix.AF_INET, addr.Addr().As4()
		return unix.SizeofSockaddrInet4
	}
	a.Family, a.Addr, a.Scope_id = unix.AF_INET6, addr.Addr().As16(), zoneIndex(addr.Addr())
	return unix.SizeofSockaddrInet6
}

func (a *rawAddr) addrPort() netip.AddrPort {
	port := binary.BigEndian.Uint16(a.port())
	if a.Family == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4(a.inet4().Addr), port)
	}
	return netip.AddrPortFrom(addr6(a.Addr, a.Scope_id), port)
}

// addr6 names a zone by its number, which needs no look-up.
func addr6(bytes [16]byte, device uint32) netip.Addr {
	addr := netip.AddrFrom16(bytes).Unmap()
	if device != 0 && addr.IsLinkLocalUnicast() {
		return addr.WithZone(strconv.FormatUint(uint64(device), 10))
	}
	return addr
}

// A control holds ancillary messages: at most a local address and a segment size.
type control struct {
	size  int // first, so that bytes is aligned as the kernel wants
	bytes [64]byte
}

func (c *control) start() *byte { return &c.bytes[0] }

// add appends a message and returns where its data goes.
func (c *control) add(level, kind int32, size int) unsafe.Pointer {
	header := (*unix.Cmsghdr)(unsafe.Pointer(&c.bytes[c.size]))
	header.Level, header.Type = level, kind
	header.SetLen(unix.CmsgLen(size))
	data := unsafe.Pointer(&c.bytes[c.size+unix.CmsgLen(0)])
	c.size += unix.CmsgSpace(size)
	return data
}

func (c *control) addSegmentSize(size int) {
	*(*uint16)(c.add(unix.IPPROTO_UDP, unix.UDP_SEGMENT, 2)) = uint16(size)
}

func (c *control) addSource(source netip.Addr) {
	if source.Is4() {
		info := c.add(unix.IPPROTO_IP, unix.IP_PKTINFO, unix.SizeofInet4Pktinfo)
		*(*unix.Inet4Pktinfo)(info) = unix.Inet4Pktinfo{Spec_dst: source.As4()}
		return
	}
	info := c.add(unix.IPPROTO_IPV6, unix.IPV6_PKTINFO, unix.SizeofInet6Pktinfo)
	*(*unix.Inet6Pktinfo)(info) = unix.Inet6Pktinfo{Addr: source.As16(), Ifindex: zoneIndex(source)}
}

// destination is the local address that a datagram came to. A broadcast or multicast has none.
func (c *control) destination() (local netip.Addr, ok bool) {
	header := (*unix.Cmsghdr)(unsafe.Pointer(&c.bytes))
	data := unsafe.Pointer(&c.bytes[unix.CmsgLen(0)])
	switch {
	case c.size == 0:
	case header.Level == unix.IPPROTO_IP && header.Type == unix.IP_PKTINFO:
		info := (*unix.Inet4Pktinfo)(data)
		return netip.AddrFrom4(info.Addr), info.Addr == info.Spec_dst
	case header.Level == unix.IPPROTO_IPV6 && header.Type == unix.IPV6_PKTINFO:
		info := (*unix.Inet6Pktinfo)(data)
		local = addr6(info.Addr, info.Ifindex)
		return local, !local.IsMulticast()
	}
	return local, false
}
