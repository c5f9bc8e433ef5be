//go:build !linux

package link

import "net"

// Here the system chooses the address that a wildcard listener answers from.

const controlSize = 0

func askForDestination(*net.UDPConn) {}

func replyControl([]byte) []byte { return nil }
