package portal

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const (
	path = "/portal/v1"
	// maxConnections bounds what strangers can hold open. A relay needs only one, since HTTP/2 shares it.
	maxConnections = 1024
	idleTime       = time.Minute
)

// ErrWrongSecret means that the other relay has another portal secret.
var ErrWrongSecret = errors.New("the other relay has another portal secret")

// Direct lets relays talk without a cluster: HTTPS in which both ends prove one key, which each
// derives from the shared secret.
type Direct struct {
	tls    *tls.Config
	client *http.Client
	server *http.Server
}

// NewDirect returns a Direct that can ask other relays, and does not yet listen.
func NewDirect(secret []byte) (*Direct, error) {
	seed, err := hkdf.Key(sha256.New, secret, nil, "throng portal", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	public := key.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		MinVersion:         tls.VersionTLS13,
		Certificates:       []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true, // there is no authority: the key itself is checked below
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongSecret
			}
			return nil
		},
	}
	transport := &http.Transport{
		TLSClientConfig: config.Clone(), ForceAttemptHTTP2: true, MaxConnsPerHost: 8, IdleConnTimeout: idleTime / 2,
		TLSHandshakeTimeout: 3 * PollTime, HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * PollTime, PingTimeout: 2 * PollTime},
	}
	return &Direct{tls: config, client: &http.Client{Transport: transport}}, nil
}

// Listen answers other relays at a TCP address, and returns that with any port 0 resolved.
func (d *Direct) Listen(address string, h Handler) (net.Addr, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		if request, err := io.ReadAll(io.LimitReader(r.Body, MaxSize+1)); err == nil {
			_, _ = w.Write(h.Answer(r.Context(), request)) // a source that hears nothing gives up
		}
	})
	d.server = &http.Server{
		Handler: mux, TLSConfig: d.tls, ReadTimeout: 5 * PollTime, WriteTimeout: 5 * PollTime, IdleTimeout: idleTime,
		HTTP2:    &http.HTTP2Config{MaxConcurrentStreams: 16384},
		ErrorLog: log.New(io.Discard, "", 0), // a line for each stranger would flood the log; the source logs its failure
	}
	go d.server.ServeTLS(netutil.LimitListener(listener, maxConnections), "", "") //nolint:errcheck // it ends with Close
	return listener.Addr(), nil
}

// Destination returns the relay whose portal listens at host:port.
func (d *Direct) Destination(address string) Destination {
	host, _, _ := net.SplitHostPort(address)
	return Destination{Host: host, Ask: func(ctx context.Context, body []byte) ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+address+path, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		response, err := d.client.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("the relay at %s answered %s", address, response.Status)
		}
		return io.ReadAll(io.LimitReader(response.Body, MaxSize))
	}}
}

// Close stops listening, and drops every connection.
func (d *Direct) Close() error {
	d.client.CloseIdleConnections()
	if d.server == nil {
		return nil
	}
	return d.server.Close()
}
