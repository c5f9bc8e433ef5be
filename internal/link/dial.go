package link

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/eyeballs"
)

// A Dialer connects to one URL, again and again. It looks a name up each time, and remembers what has worked.
type Dialer struct {
	address Address
	host    *eyeballs.Host // nil before the first Dial
}

// NewDialer returns a Dialer for a URL that Parse accepts.
func NewDialer(url string) (*Dialer, error) {
	address, err := Parse(url)
	if err != nil {
		return nil, err
	}
	return &Dialer{address: address}, nil
}

// Dial connects once to a URL.
func Dial(ctx context.Context, url string) (net.Conn, error) {
	d, err := NewDialer(url)
	if err != nil {
		return nil, err
	}
	return d.Dial(ctx)
}

// Dial connects. Once it has returned, ctx has no effect. It is for one goroutine at a time.
func (d *Dialer) Dial(ctx context.Context) (net.Conn, error) {
	conn, err := d.race(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", d.address, bare(err))
	}
	return conn, nil
}

func (d *Dialer) race(ctx context.Context) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(d.address.Target) // Parse has checked it
	if d.address.Network == Unix || host == "" {
		return d.dial(ctx, d.address.Target)
	}
	lookups, cancel := context.WithCancel(ctx)
	defer cancel()
	if d.host == nil {
		d.host = eyeballs.NewHost(lookups, nil, host, netip.Addr{})
	} else {
		d.host = d.host.Renew(lookups, time.Now())
	}
	return eyeballs.Dial(ctx, d.host, func(ctx context.Context, ip netip.Addr) (net.Conn, error) {
		return d.dial(ctx, net.JoinHostPort(ip.String(), port))
	})
}

func (d *Dialer) dial(ctx context.Context, target string) (net.Conn, error) {
	switch d.address.Network {
	case TCP:
		dialer := net.Dialer{KeepAliveConfig: keepAlive(), Control: limitUnacknowledged}
		return dialer.DialContext(ctx, TCP, target)
	case UDP:
		return dialUDP(ctx, target)
	}
	return new(net.Dialer).DialContext(ctx, Unix, target)
}
