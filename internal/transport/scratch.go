package transport

import "errors"

// ErrInUse means that another socket holds a port.
var ErrInUse = errors.New("the port is in use")

// Scratch is the memory that one lane lends to each connection that it serves, so that buffers do not grow with the
// players. The zero value is ready for use.
type Scratch struct {
	// Traffic is what connections have counted since the lane last emptied it.
	Traffic Traffic

	buffers []any // one for each kind of transport
}

// Traffic counts datagrams.
type Traffic struct {
	SentBytes, SentDatagrams         int
	ReceivedBytes, ReceivedDatagrams int
}

// Take moves another count into this one.
func (t *Traffic) Take(from *Traffic) {
	t.SentBytes += from.SentBytes
	t.SentDatagrams += from.SentDatagrams
	t.ReceivedBytes += from.ReceivedBytes
	t.ReceivedDatagrams += from.ReceivedDatagrams
	*from = Traffic{}
}

// Buffer returns the scratch's one value of a transport's own type.
func Buffer[T any](s *Scratch) *T {
	for _, buffer := range s.buffers {
		if found, ok := buffer.(*T); ok {
			return found
		}
	}
	made := new(T)
	s.buffers = append(s.buffers, made)
	return made
}
