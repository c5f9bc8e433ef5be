//go:build !linux

package udp

import "net/netip"

func newTuned(options Options) (Network, error) { return newPortable(options), nil }

// Only Linux sets Don't Fragment on UDP unasked.
func allowFragments(int, netip.Addr) {}

func kernelDrops(int) uint64 { return 0 }
