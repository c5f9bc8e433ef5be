package link

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// deadHostTime is about how long TCP takes to notice that the other host is gone.
const deadHostTime = 10 * time.Second

func keepAlive() net.KeepAliveConfig {
	return net.KeepAliveConfig{Enable: true, Idle: deadHostTime / 2, Interval: deadHostTime / 10, Count: 5}
}

// Listen opens a listener at a URL that Parse accepts. Closing it leaves the connections
// that it has returned open.
func Listen(url string) (net.Listener, error) {
	address, err := Parse(url)
	if err != nil {
		return nil, err
	}
	var listener net.Listener
	switch address.Network {
	case TCP:
		// Package net turns Nagle's algorithm off by itself.
		config := net.ListenConfig{KeepAliveConfig: keepAlive(), Control: limitUnacknowledged}
		config.SetMultipathTCP(false) // it would ignore limitUnacknowledged
		listener, err = config.Listen(context.Background(), TCP, address.Target)
	case UDP:
		listener, err = listenUDP(address.Target)
	default:
		listener, err = listenUnix(address.Target)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", url, bare(err))
	}
	return listener, nil
}

// bare strips the operation and address that package net puts before an error.
func bare(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}
