//go:build !linux

package link

import "net"

// TryWriter returns nil: only on Linux is there a write that never waits.
func TryWriter(net.Conn) func([]byte) int { return nil }
