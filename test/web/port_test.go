package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webconn"
	"github.com/throng-relay/throng/internal/transport/webdial"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/relay"
)

func TestOriginsAreClosedUntilListed(t *testing.T) {
	onBoth(t, func(t *testing.T, kind transport.Kind) {
		z, o := newZone(t), webdial.Options{Transport: kind, Origin: "https://game.example"}
		p := z.dial(o)
		z.until("it is refused", func() bool { return p.dialer.Err() != nil })
		if err := p.dialer.Err(); !strings.Contains(err.Error(), "403") || z.metric(`throng_web_refusals_total{reason="origin"}`) == 0 {
			t.Errorf("it failed with %v", err)
		}
		must(t, z.Set("web.origins", "https://Game.example:443/"))
		z.join(o)
	})
}

func TestACertificateIsReloadedWithNoDrop(t *testing.T) {
	onBoth(t, func(t *testing.T, kind transport.Kind) {
		dir := t.TempDir()
		settings, trust := certificate(t, dir)
		z := newZone(t, settings...)
		p := z.join(webdial.Options{Transport: kind, TLS: trust})
		must(t, os.WriteFile(filepath.Join(dir, "key.pem"), []byte("half a key"), 0o600))
		if err := z.Reload(); err == nil || !strings.Contains(err.Error(), "key.pem") {
			t.Errorf("a bad key gave %v", err)
		}
		z.join(webdial.Options{Transport: kind, TLS: trust})
		_, trust = certificate(t, dir)
		must(t, z.Reload())
		z.join(webdial.Options{Transport: kind, TLS: trust})
		z.flows(p) // which could not resume, since it trusts only the old one
	})
}

func requireEncryption(t *testing.T) []string {
	return []string{"players.encryption=required", "players.key_files=" + file(t, seal.GenerateKey().File())}
}

func TestRequiredEncryptionRefusesAWebSocketInClear(t *testing.T) {
	t.Parallel()
	z := newZone(t, requireEncryption(t)...)
	z.awaitEnd(z.dial(webdial.Options{Transport: transport.WebSocket}), client.ReasonEncryptionRequired)
	p := z.join(webdial.Options{Transport: transport.WebTransport})
	p.dialer.SetOptions(webdial.Options{Transport: transport.WebSocket})
	p.dialer.Cut()
	z.awaitEnd(p, client.ReasonEncryptionRequired)

	settings, trust := certificate(t, t.TempDir())
	newZone(t, append(settings, requireEncryption(t)...)...).join(webdial.Options{Transport: transport.WebSocket, TLS: trust})
}

// send opens a WebSocket, and writes to it.
func (z *zone) send(header http.Header, data []byte) *websocket.Conn {
	conn, _, err := websocket.Dial(z.t.Context(), "ws://"+z.Addrs().Web+webconn.Path, &websocket.DialOptions{HTTPHeader: header})
	must(z.t, err)
	z.t.Cleanup(func() { _ = conn.CloseNow() })
	must(z.t, conn.Write(z.t.Context(), websocket.MessageBinary, data))
	return conn
}

func wantClose(t *testing.T, conn *websocket.Conn, reason wire.Reason) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	stream, _ := io.ReadAll(websocket.NetConn(ctx, conn, websocket.MessageBinary)) // it ends when the relay hangs up
	end := webconn.End{MaxFrame: 100}
	must(t, end.Receive(stream, time.Now(), func(transport.Mode, []byte) {}))
	if end.Why != transport.Left || end.Code != reason.Code() {
		t.Errorf("the stream %x does not end with %v", stream, reason)
	}
}

func TestAForwardedAddressCountsOnlyFromAListedProxy(t *testing.T) {
	t.Parallel()
	z := newZone(t, requireEncryption(t)...)
	header := http.Header{"X-Forwarded-For": {"198.51.100.7"}, "X-Forwarded-Proto": {"https"}}
	hello := wire.AppendHello(nil, &wire.Hello{Purpose: wire.PurposeJoin, Attempt: 1, Secret: wire.Secret{1}})
	frame := append([]byte{1, byte(len(hello))}, hello...)
	wantClose(t, z.send(header, frame), wire.ReasonEncryptionRequired)
	must(t, z.Set("web.proxies", "127.0.0.0/8"))
	z.send(header, frame)
	z.until("it joins", func() bool { return len(z.seen[cell.EventJoin]) > 0 })
	if got := z.seen[cell.EventJoin][0].Address.Addr().String(); got != "198.51.100.7" {
		t.Errorf("the cell was told %s", got)
	}
}

func TestThePortHasLimitsAndNothingElse(t *testing.T) {
	t.Parallel()
	z := newZone(t)
	idle, err := net.Dial("tcp", z.Addrs().Web)
	must(t, err)
	defer idle.Close()
	large, malformed := z.send(nil, []byte{1, 0x80, 0x80, 0x20}), z.send(nil, []byte{3, 0})
	wantClose(t, large, wire.ReasonTooLarge)
	wantClose(t, malformed, wire.ReasonProtocolError)
	for path, want := range map[string]int{
		"/": 404, "/metrics": 404, "/api/v1/status": 404, webconn.Path: 200, webconn.Path + "?" + strings.Repeat("a", 13<<10): 431,
	} {
		response, err := plainHTTP.Get("http://" + z.Addrs().Web + path)
		must(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%.20s gave %d, want %d", path, response.StatusCode, want)
		}
	}
	must(t, idle.SetDeadline(time.Now().Add(patience)))
	if _, err := io.Copy(&bytes.Buffer{}, idle); err != nil {
		t.Errorf("an idle connection was not closed: %v", err)
	}
}

func TestBadSettingsNameTheirKey(t *testing.T) {
	for setting, want := range map[string]string{
		"web.origins=game.example/play": "web.origins", "web.proxies=nginx": "web.proxies",
		"web.cert_file=cert.pem": "web.key_file", "players.protocol=plain": "web.listen",
	} {
		_, err := relay.Start(relay.Options{Set: []string{"web.listen=127.0.0.1:0", setting}})
		if !errors.Is(err, relay.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", setting, err)
		}
	}
}
