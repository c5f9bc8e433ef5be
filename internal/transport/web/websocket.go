package web

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webconn"
)

// socketBuffer keeps the kernel from growing a queue of megabytes for a player that does not read.
const socketBuffer = 128 << 10

type gatedListener struct {
	net.Listener
	network *Network
}

// A gatedConn holds a place in the gate until it is upgraded or closed.
type gatedConn struct {
	net.Conn
	leave func()
}

func (l gatedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if leave := l.network.admit(addrOf(conn.RemoteAddr()).Addr()); leave != nil {
			_ = conn.(*net.TCPConn).SetWriteBuffer(socketBuffer) // without it, Pings still bound the queue
			return &gatedConn{conn, leave}, nil
		}
		conn.Close()
	}
}

func (c *gatedConn) Close() error {
	c.leave()
	return c.Conn.Close()
}

type socketKey struct{}

func (n *Network) serveTCP(tcp net.Listener) *http.Server {
	var listener net.Listener = gatedListener{tcp, n}
	if n.settings.CertFile != "" {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: n.certificate, NextProtos: []string{"http/1.1"}, DynamicRecordSizingDisabled: true})
	}
	server := &http.Server{
		Handler: http.HandlerFunc(n.answerTCP), ReadTimeout: handshakeTime, WriteTimeout: handshakeTime, MaxHeaderBytes: maxHeaders,
		ErrorLog: log.New(io.Discard, "", 0), // a line for each stranger would flood the log
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if secure, ok := conn.(*tls.Conn); ok {
				conn = secure.NetConn()
			}
			return context.WithValue(ctx, socketKey{}, conn)
		},
	}
	server.SetKeepAlivesEnabled(false)
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	return server
}

func (n *Network) answerTCP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !n.screen(w, r):
	case r.Method != http.MethodGet:
		n.refuse(w, r, http.StatusMethodNotAllowed, "request", "only GET is served")
	case r.Header.Get("Upgrade") == "":
		n.discover(w, r)
	case n.enter():
		n.upgradeWebSocket(w, r)
	}
}

func (n *Network) discover(w http.ResponseWriter, r *http.Request) {
	discovery := webconn.Discovery{WebTransport: n.settings.WebTransport, CertificateHashes: []string{}}
	if n.settings.WebTransport && n.settings.CertFile == "" {
		own, err := n.own.get(time.Now())
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		hash := sha256.Sum256(own.Certificate[0])
		discovery.CertificateHashes = []string{hex.EncodeToString(hash[:])}
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(discovery) // a player that hears nothing asks again
}

// upgradeWebSocket follows enter. It returns at once, so that the request's memory is not kept.
func (n *Network) upgradeWebSocket(w http.ResponseWriter, r *http.Request) {
	socket := r.Context().Value(socketKey{}).(*gatedConn)
	remote, secure, err := n.policy.Load().client(r, addrOf(socket.RemoteAddr()))
	if err != nil {
		n.refuse(w, r, http.StatusBadRequest, "request", err.Error())
		n.running.Done()
		return
	}
	reads := n.readLimit()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // screen has checked the origin
		OnPingReceived:     func(_ context.Context, data []byte) bool { n.throttle(reads, len(data)); return true },
		OnPongReceived:     func(_ context.Context, data []byte) { n.throttle(reads, len(data)) },
	})
	if err != nil { // Accept has answered
		n.metrics.Refusal("request").Inc()
		n.running.Done()
		return
	}
	socket.leave()
	peer := transport.Peer{Transport: transport.WebSocket, Local: addrOf(socket.LocalAddr()), Remote: remote}
	if secure {
		peer.Sealing = transport.Sealed
	}
	go func() {
		defer n.running.Done()
		n.serve(webconn.WebSocket(conn, socket), peer, reads)
	}()
}
