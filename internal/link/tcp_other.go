//go:build !linux

package link

import "syscall"

func limitUnacknowledged(_, _ string, _ syscall.RawConn) error { return nil }
