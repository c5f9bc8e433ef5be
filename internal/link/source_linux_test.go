package link

import (
	"net"
	"testing"
)

func TestUDPWildcardAnswersFromTheAddressThatWasDialed(t *testing.T) {
	listener, err := Listen("udp://:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	// Left to itself, the kernel would answer from 127.0.0.1.
	client, server := connect(t, listener, "udp://127.0.0.2:"+port)
	_, err = server.Write([]byte{1})
	must(t, err)
	_, err = client.Read(make([]byte, 1))
	must(t, err)
}
