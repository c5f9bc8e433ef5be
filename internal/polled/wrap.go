package polled

import (
	"net/netip"
	"time"
)

// Socket is the least that Wrap needs. ReadFrom never blocks, and returns 0 when nothing waits.
type Socket interface {
	ReadFrom([]byte) (int, netip.AddrPort, error)
	WriteTo([]byte, netip.AddrPort) error
	Close() error
}

// Wrap makes a Conn of s. Its Wait tries to read every millisecond.
func Wrap(s Socket) Conn { return &wrapped{Socket: s} }

type wrapped struct {
	Socket
	early []byte // the datagram that ended a Wait
	from  netip.AddrPort
}

func (w *wrapped) Read(b *Batch) (count int, err error) {
	if len(w.early) > 0 {
		b.sizes[0], b.from[0] = copy(b.data[0][:], w.early), unmap(w.from)
		w.early, count = w.early[:0], 1
	}
	for ; count < BatchSize; count++ {
		n, from, err := w.ReadFrom(b.data[count][:])
		if n <= 0 || err != nil {
			return count, err
		}
		b.sizes[count], b.from[count] = n, unmap(from)
	}
	return count, nil
}

func (w *wrapped) Wait(timeout time.Duration) bool {
	if w.early == nil {
		w.early = make([]byte, 0, MaxDatagram)
	}
	for end := time.Now().Add(timeout); len(w.early) == 0; {
		if n, from, err := w.ReadFrom(w.early[:MaxDatagram]); n > 0 && err == nil {
			w.early, w.from = w.early[:n], from
		} else if left := time.Until(end); left > 0 {
			time.Sleep(min(left, time.Millisecond))
		} else {
			return false
		}
	}
	return true
}
