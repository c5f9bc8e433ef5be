package webdial

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webconn"
)

const (
	fallbackAfter = 1500 * time.Millisecond
	maxDiscovery  = 4 << 10
)

// connect uses ctx only until it returns.
func connect(ctx context.Context, to netip.AddrPort, o Options) (webconn.Link, transport.Kind, error) {
	if o.Transport == transport.WebTransport {
		attempt, cancel := ctx, context.CancelFunc(func() {})
		if o.Fallback {
			attempt, cancel = context.WithTimeout(ctx, fallbackAfter)
		}
		link, err := o.dialWebTransport(attempt, to)
		cancel()
		if err == nil || !o.Fallback {
			return link, transport.WebTransport, err
		}
	}
	link, err := o.dialWebSocket(ctx, to)
	return link, transport.WebSocket, err
}

func (o Options) url(to netip.AddrPort) string {
	if o.TLS == nil {
		return "http://" + to.String() + webconn.Path
	}
	return "https://" + to.String() + webconn.Path
}

func (o Options) header() http.Header {
	if o.Origin == "" {
		return http.Header{}
	}
	return http.Header{"Origin": {o.Origin}}
}

func (o Options) dialWebSocket(ctx context.Context, to netip.AddrPort) (webconn.Link, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.String())
	if err != nil {
		return nil, err
	}
	carrier := &http.Transport{TLSClientConfig: o.TLS, DialContext: func(context.Context, string, string) (net.Conn, error) { return socket, nil }}
	conn, _, err := websocket.Dial(ctx, o.url(to), &websocket.DialOptions{HTTPClient: &http.Client{Transport: carrier}, HTTPHeader: o.header()})
	if err != nil {
		socket.Close()
		return nil, err
	}
	return webconn.WebSocket(conn, socket), nil
}

func (o Options) discover(ctx context.Context, to netip.AddrPort) (found webconn.Discovery, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, o.url(to), nil)
	if err != nil {
		return found, err
	}
	request.Header = o.header()
	response, err := (&http.Transport{TLSClientConfig: o.TLS, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return found, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return found, fmt.Errorf("the relay answered %s", response.Status)
	}
	if err = json.NewDecoder(io.LimitReader(response.Body, maxDiscovery)).Decode(&found); err == nil && !found.WebTransport {
		err = errors.New("the relay has WebTransport off")
	}
	return found, err
}

// trust returns the settings for QUIC's TLS.
func (o Options) trust(hashes []string) *tls.Config {
	config := &tls.Config{}
	if o.TLS != nil {
		config = o.TLS.Clone()
	}
	config.NextProtos = []string{http3.NextProtoH3}
	if len(hashes) > 0 {
		config.InsecureSkipVerify = true // the hash is checked in place of an authority
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if hash := sha256.Sum256(state.PeerCertificates[0].Raw); !slices.Contains(hashes, hex.EncodeToString(hash[:])) {
				return errors.New("the certificate is not the one that the relay announced")
			}
			return nil
		}
	}
	return config
}

func (o Options) dialWebTransport(ctx context.Context, to netip.AddrPort) (_ webconn.Link, err error) {
	found, err := o.discover(ctx, to)
	if err != nil {
		return nil, err
	}
	var conn *quic.Conn
	dialer := &webtransport.Transport{
		TLSClientConfig: o.trust(found.CertificateHashes),
		DialAddr: func(ctx context.Context, addr string, trust *tls.Config, config *quic.Config) (_ *quic.Conn, err error) {
			conn, err = quic.DialAddr(ctx, addr, trust, config)
			return conn, err
		},
	}
	defer func() {
		dialer.Close()
		if err != nil && conn != nil {
			webconn.CloseQUIC(conn)
		}
	}()
	_, session, err := dialer.Dial(ctx, "https://"+to.String()+webconn.Path, o.header())
	if err != nil {
		return nil, err
	}
	stream, err := session.OpenStreamSync(ctx)
	if err != nil {
		return nil, err
	}
	return webconn.WebTransport(conn, session, stream), nil
}
