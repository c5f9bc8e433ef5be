package link

import (
	"io"
	"net"
	"path/filepath"
	"testing"
)

func TestTryWriterFillsABareSocketWithoutWaiting(t *testing.T) {
	for _, url := range []string{"tcp://127.0.0.1:0", "unix://" + filepath.Join(t.TempDir(), "s")} {
		listener, err := Listen(url)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		conn, err := net.Dial(listener.Addr().Network(), listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		tryWrite, chunk, written := TryWriter(conn), make([]byte, 1<<20), 0
		for count := -1; count != 0; written += count {
			count = tryWrite(chunk)
		}
		conn.Close()
		peer, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer peer.Close()
		if read, err := io.Copy(io.Discard, peer); err != nil || written == 0 || read != int64(written) {
			t.Errorf("%s: wrote %d bytes and read %d: %v", url, written, read, err)
		}
	}
}

func TestTryWriterLeavesAWrapperAlone(t *testing.T) {
	if TryWriter(struct{ *net.TCPConn }{new(net.TCPConn)}) != nil {
		t.Error("the wrapper's Write would be bypassed")
	}
}
