//go:build !linux

package link

import "net"

// Quick returns the connection as it is: only Linux has the tuned path.
func Quick(conn net.Conn) net.Conn { return conn }
