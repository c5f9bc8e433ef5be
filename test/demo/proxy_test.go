//go:build outside

package demo

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A proxy stands before the relay's web port, and can block either protocol.
type proxy struct {
	tcp net.Listener
	udp net.PacketConn

	mu                   sync.Mutex
	blocksTCP, blocksUDP bool
	streams              []net.Conn
	flows                map[string]net.Conn // to the relay, by the browser's address
}

// listenTwice takes one port of loopback for both protocols.
func listenTwice(t *testing.T) (net.Listener, net.PacketConn) {
	for range 20 {
		tcp, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		if udp, err := net.ListenPacket("udp", tcp.Addr().String()); err == nil {
			return tcp, udp
		}
		tcp.Close()
	}
	t.Fatal("no port is free for both TCP and UDP")
	return nil, nil
}

// startProxy returns the address at which the relay must listen.
func startProxy(t *testing.T) (p *proxy, relay string) {
	p = &proxy{flows: map[string]net.Conn{}}
	p.tcp, p.udp = listenTwice(t)
	tcp, udp := listenTwice(t)
	relay = tcp.Addr().String()
	tcp.Close()
	udp.Close()
	go p.forwardStreams(relay)
	go p.forwardDatagrams(relay)
	t.Cleanup(func() {
		p.tcp.Close()
		p.udp.Close()
		p.block(true, true)
	})
	return p, relay
}

// block ends the connections of each protocol that it blocks: TCP's with a close, and UDP's in silence.
func (p *proxy) block(tcp, udp bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocksTCP, p.blocksUDP = tcp, udp
	if tcp {
		for _, conn := range p.streams {
			conn.Close()
		}
		p.streams = nil
	}
	if udp {
		for _, conn := range p.flows {
			conn.Close()
		}
		clear(p.flows)
	}
}

func (p *proxy) forwardStreams(relay string) {
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // it ends with either side
		to.Close()
	}
	for {
		browser, err := p.tcp.Accept()
		if err != nil {
			return
		}
		upstream, err := net.Dial("tcp", relay)
		if err != nil {
			browser.Close()
			continue
		}
		p.mu.Lock()
		p.streams = append(p.streams, browser)
		if p.blocksTCP {
			browser.Close()
		}
		p.mu.Unlock()
		go pipe(upstream, browser)
		go pipe(browser, upstream)
	}
}

func (p *proxy) forwardDatagrams(relay string) {
	for buffer := make([]byte, 2048); ; {
		n, browser, err := p.udp.ReadFrom(buffer)
		if err != nil {
			return
		}
		if upstream := p.flow(browser, relay); upstream != nil {
			_, _ = upstream.Write(buffer[:n]) // a datagram may be lost
		}
	}
}

func (p *proxy) flow(browser net.Addr, relay string) net.Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.flows[browser.String()]; known != nil || p.blocksUDP {
		return known
	}
	upstream, err := net.Dial("udp", relay)
	if err != nil {
		return nil
	}
	p.flows[browser.String()] = upstream
	go func() {
		for buffer := make([]byte, 2048); ; {
			n, err := upstream.Read(buffer)
			if err != nil {
				return
			}
			_, _ = p.udp.WriteTo(buffer[:n], browser) // a datagram may be lost
		}
	}()
	return upstream
}
