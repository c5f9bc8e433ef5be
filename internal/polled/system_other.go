//go:build !linux

package polled

import "net/netip"

type systemBatch struct{}

func openSystem(local netip.Addr) (Conn, error) { return openPortable(local) }
