package redirect

import "errors"

// maxTries keeps one Take short when others hold much of the range.
const maxTries = 64

// ErrExhausted means that Take found no free port. A later call may find one.
var ErrExhausted = errors.New("no free port in the range")

// A Pool hands out the ports of a Range, least recently used first, so that a port's next owner
// is unlikely to get datagrams meant for its last.
type Pool struct {
	free  []uint16 // a queue
	taken map[uint16]struct{}
}

// NewPool returns a pool in which every port is free.
func NewPool(ports Range) *Pool {
	free := make([]uint16, ports.Len())
	for i := range free {
		free[i] = max(ports.First, 1) + uint16(i)
	}
	return &Pool{free: free, taken: map[uint16]struct{}{}}
}

// Take offers free ports to bind until it succeeds, and returns that port. A port that bind finds
// in use goes to the back of the queue; after 64 of them Take gives up with ErrExhausted.
// Any other error from bind ends the call and is returned as it is.
func (p *Pool) Take(bind func(port uint16) (inUse bool, err error)) (uint16, error) {
	for range min(len(p.free), maxTries) {
		port := p.free[0]
		p.free = p.free[1:]
		inUse, err := bind(port)
		if !inUse && err == nil {
			p.taken[port] = struct{}{}
			return port, nil
		}
		p.free = append(p.free, port)
		if !inUse {
			return 0, err
		}
	}
	return 0, ErrExhausted
}

// Release gives a port back. It ignores a port that is not taken.
func (p *Pool) Release(port uint16) {
	if _, ok := p.taken[port]; ok {
		delete(p.taken, port)
		p.free = append(p.free, port)
	}
}

// InUse is the number of ports taken and not yet released.
func (p *Pool) InUse() int { return len(p.taken) }
