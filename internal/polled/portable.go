package polled

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"time"
)

// portable reads on a goroutine, because package net has no read that never blocks.
type portable struct {
	conn    *net.UDPConn
	queue   chan datagram // when it is full, datagrams wait in the kernel
	arrived chan struct{}
	closing chan struct{}
}

type datagram struct {
	data []byte
	from netip.AddrPort
}

func openPortable(local netip.Addr) (Conn, error) {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: local.AsSlice()})
	if err != nil {
		return nil, err
	}
	_ = conn.SetReadBuffer(receiveBuffer) // a smaller one only loses more in a burst
	p := &portable{conn: conn, queue: make(chan datagram, 1024), arrived: make(chan struct{}, 1), closing: make(chan struct{})}
	go p.run()
	return p, nil
}

func (p *portable) run() {
	buffer := make([]byte, MaxDatagram)
	for {
		n, from, err := p.conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue // an oversized datagram, or an ICMP error
		}
		select {
		case p.queue <- datagram{bytes.Clone(buffer[:n]), unmap(from)}:
		case <-p.closing:
			return
		}
		select {
		case p.arrived <- struct{}{}:
		default:
		}
	}
}

func (p *portable) Read(b *Batch) (int, error) {
	count := min(len(p.queue), BatchSize)
	for i := range count {
		d := <-p.queue
		b.sizes[i], b.from[i] = copy(b.data[i][:], d.data), d.from
	}
	return count, nil
}

func (p *portable) WriteTo(datagram []byte, to netip.AddrPort) error {
	_, err := p.conn.WriteToUDPAddrPort(datagram, to)
	return err
}

func (p *portable) Wait(timeout time.Duration) bool {
	for expired := time.After(timeout); len(p.queue) == 0; {
		select {
		case <-p.arrived:
		case <-expired:
			return false
		}
	}
	return true
}

func (p *portable) Close() error {
	close(p.closing)
	return p.conn.Close()
}
