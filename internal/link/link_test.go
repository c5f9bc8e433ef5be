package link

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func socketPath(t *testing.T) string { return filepath.Join(t.TempDir(), "s") }

func listen(t *testing.T, network string) (net.Listener, string) {
	t.Helper()
	target := "127.0.0.1:0"
	if network == Unix {
		target = socketPath(t)
	}
	listener, err := Listen(network + "://" + target)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener, network + "://" + listener.Addr().String()
}

func connect(t *testing.T, listener net.Listener, url string) (client, server net.Conn) {
	t.Helper()
	client, err := Dial(t.Context(), url)
	must(t, err)
	server, err = listener.Accept()
	must(t, err)
	for _, conn := range []net.Conn{client, server} {
		must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		t.Cleanup(func() { _ = conn.Close() })
	}
	return client, server
}

func pair(t *testing.T, network string) (client, server net.Conn) {
	listener, url := listen(t, network)
	return connect(t, listener, url)
}

func eachNetwork(t *testing.T, test func(t *testing.T, network string)) {
	for _, network := range []string{TCP, UDP, Unix} {
		t.Run(network, func(t *testing.T) { test(t, network) })
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestParse(t *testing.T) {
	for url, local := range map[string]bool{
		"tcp://127.0.0.1:4002": true, "udp://[::1]:0": true, "tcp://localhost:1": true, "unix://a/b.sock": true,
		"tcp://:4002": false, "udp://0.0.0.0:1": false, "tcp://192.0.2.1:1": false, "tcp://localhost.example:1": false,
	} {
		if a, err := Parse(url); err != nil || a.String() != url || a.IsLocal() != local {
			t.Errorf("Parse(%q) = %v (local: %v), %v", url, a, a.IsLocal(), err)
		}
	}
	for _, url := range []string{
		"", "tcp", "127.0.0.1:4002", "http://a:1", "tcp://a", "tcp://a:65536", "udp://a:http", "tcp://a:1/b",
		"tcp://me@a:1", "unix://", "unix://@a", "unix:///" + strings.Repeat("a", 200),
	} {
		if _, err := Parse(url); err == nil || !strings.Contains(err.Error(), url) {
			t.Errorf("Parse(%q): %v", url, err)
		}
	}
}

func TestStreamArrivesWholeAndThenEnds(t *testing.T) {
	eachNetwork(t, func(t *testing.T, network string) {
		client, server := pair(t, network)
		data := noise(3 << 20)
		go func() {
			_, _ = io.CopyN(server, server, int64(len(data)))
			_ = server.Close()
		}()
		go func() {
			random := rand.New(rand.NewPCG(1, 2))
			for rest := data; len(rest) > 0; {
				n, err := client.Write(rest[:min(len(rest), 1+random.IntN(1<<random.IntN(18)))])
				if err != nil {
					return
				}
				rest = rest[n:]
			}
		}()
		if got, err := io.ReadAll(client); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("read %d of %d bytes, %v", len(got), len(data), err)
		}
	})
}

func TestDeadlinesAndCloseWakeAReader(t *testing.T) {
	eachNetwork(t, func(t *testing.T, network string) {
		for want, wake := range map[error]func(net.Conn) error{
			os.ErrDeadlineExceeded: func(c net.Conn) error { return c.SetReadDeadline(time.Now().Add(time.Millisecond)) },
			net.ErrClosed:          net.Conn.Close,
		} {
			client, _ := pair(t, network)
			time.AfterFunc(10*time.Millisecond, func() { _ = wake(client) })
			if _, err := client.Read(make([]byte, 1)); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}

func TestTakenAddressIsNamed(t *testing.T) {
	eachNetwork(t, func(t *testing.T, network string) {
		_, url := listen(t, network)
		if _, err := Listen(url); err == nil || !strings.Contains(err.Error(), url) {
			t.Fatal(err)
		}
	})
}

func TestClosedListenerKeepsConnectionsAndThenFreesItsAddress(t *testing.T) {
	eachNetwork(t, func(t *testing.T, network string) {
		listener, url := listen(t, network)
		client, server := connect(t, listener, url)
		must(t, listener.Close())
		if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Fatal(err)
		}
		_, err := client.Write([]byte("last"))
		must(t, errors.Join(err, client.Close()))
		if got, err := io.ReadAll(server); string(got) != "last" || err != nil {
			t.Fatal(got, err)
		}
		must(t, server.Close())
		again, err := Listen(url)
		must(t, err)
		must(t, again.Close())
		if _, err := Dial(t.Context(), url); err == nil || !strings.Contains(err.Error(), url) {
			t.Fatal(err)
		}
	})
}

func TestUnixReplacesOnlyAStaleSocket(t *testing.T) {
	path := socketPath(t)
	stale, err := net.ListenUnix(Unix, &net.UnixAddr{Name: path})
	must(t, err)
	stale.SetUnlinkOnClose(false)
	must(t, stale.Close())
	listener, err := Listen("unix://" + path)
	must(t, err)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o660 {
		t.Error(info, err)
	}
	must(t, listener.Close())

	must(t, os.WriteFile(path, []byte("precious"), 0o600))
	if _, err := Listen("unix://" + path); err == nil || !strings.Contains(err.Error(), "not a socket") {
		t.Error(err)
	}
	if got, _ := os.ReadFile(path); string(got) != "precious" {
		t.Error("the file was changed")
	}
}

func TestUDPDialObeysItsContext(t *testing.T) {
	silent, err := net.ListenPacket(UDP, "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Dial(ctx, "udp://"+silent.LocalAddr().String()); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
}

func TestUDPStalledReaderStopsTheWriterAndLosesNothing(t *testing.T) {
	t.Parallel()
	client, server := pair(t, UDP)
	data := noise(2 * (maxUnread + maxBacklog))
	must(t, client.SetWriteDeadline(time.Now().Add(udpTimeout+2*time.Second)))
	n, err := client.Write(data)
	if !errors.Is(err, os.ErrDeadlineExceeded) || n > maxUnread+2*maxBacklog {
		t.Fatalf("wrote %d bytes, %v", n, err)
	}
	must(t, client.SetWriteDeadline(time.Time{}))
	go func() { _, _ = client.Write(data[n:]) }()
	got := make([]byte, len(data))
	if _, err := io.ReadFull(server, got); err != nil || !bytes.Equal(got, data) {
		t.Fatal("the stream is not whole:", err)
	}
}

func TestUDPCutStreamIsNotACleanEnd(t *testing.T) {
	t.Parallel()
	client, server := pair(t, UDP)
	_, err := client.Write(noise(maxUnread + maxBacklog/2))
	must(t, err)
	if err := client.Close(); !errors.Is(err, errUnsent) {
		t.Error("Close:", err)
	}
	if _, err := io.ReadAll(server); err == nil {
		t.Error("the reader saw a clean end")
	}
}

func TestUDPSilenceTimesOut(t *testing.T) {
	t.Parallel()
	client, server := pair(t, UDP)
	vanishing, _ := client.(*udpConn)
	vanishing.mu.Lock()
	vanishing.end(net.ErrClosed)
	vanishing.mu.Unlock()
	if _, err := server.Read(make([]byte, 1)); !errors.Is(err, errTimeout) {
		t.Fatal(err)
	}
}

func BenchmarkStream(b *testing.B) {
	for _, network := range []string{TCP, UDP} {
		b.Run(network, func(b *testing.B) {
			listener, err := Listen(network + "://127.0.0.1:0")
			if err != nil {
				b.Fatal(err)
			}
			defer listener.Close()
			go func() {
				if server, err := listener.Accept(); err == nil {
					_, _ = io.Copy(io.Discard, server)
					_ = server.Close()
				}
			}()
			client, err := Dial(b.Context(), network+"://"+listener.Addr().String())
			if err != nil {
				b.Fatal(err)
			}
			defer client.Close()
			tick := noise(256 << 10)
			b.SetBytes(int64(len(tick)))
			for b.Loop() {
				if _, err := client.Write(tick); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestUDPSmallWritesGatherWhileTheOtherEndIsBusy(t *testing.T) {
	client, server := pair(t, UDP)
	writer, _ := client.(*udpConn)
	reader, _ := server.(*udpConn)
	data := noise(5000)
	reader.mu.Lock()
	for i := range data {
		_, _ = client.Write(data[i : i+1])
	}
	writer.mu.Lock()
	packets := writer.peer.UnconfirmedCount(0)
	writer.mu.Unlock()
	reader.mu.Unlock()
	got := make([]byte, len(data))
	if _, err := io.ReadFull(server, got); err != nil || !bytes.Equal(got, data) || packets > maxPackets {
		t.Fatalf("%d packets, %v", packets, err)
	}
}
