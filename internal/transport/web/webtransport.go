package web

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webconn"
)

const (
	// A player needs two streams, and HTTP/3 three one-way ones. Browsers open a few more to keep servers honest.
	maxStreams, maxOneWayStreams = 4, 8
	receiveWindow                = 256 << 10
)

type quicServer struct {
	socket    net.PacketConn
	transport *quic.Transport
	sessions  *webtransport.Server
	running   sync.WaitGroup
}

// An arrival is a QUIC connection on its way to its one session.
type arrival struct {
	conn     *quic.Conn
	leave    func()
	expiry   *time.Timer
	upgraded atomic.Bool
}

type arrivalKey struct{}

func (n *Network) serveQUIC(socket net.PacketConn) (*quicServer, error) {
	q := &quicServer{socket: socket}
	q.transport = &quic.Transport{
		Conn:                socket,
		VerifySourceAddress: func(net.Addr) bool { return n.gate.busy() },
		ConnContext: func(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
			leave := n.admit(addrOf(client.RemoteAddr).Addr())
			if leave == nil {
				return nil, errors.New("too many handshakes")
			}
			context.AfterFunc(ctx, leave)
			return context.WithValue(ctx, arrivalKey{}, &arrival{leave: leave}), nil
		},
	}
	q.sessions = &webtransport.Server{
		H3: &http3.Server{MaxHeaderBytes: maxHeaders, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { n.answerQUIC(q, w, r) })},
		// Safari wants all three to be set.
		Config:      &webtransport.Config{MaxIncomingStreams: 1, MaxIncomingUniStreams: 1, MaxIncomingData: receiveWindow},
		CheckOrigin: func(*http.Request) bool { return true }, // screen has checked it
	}
	listener, err := q.transport.Listen(&tls.Config{GetCertificate: n.certificate, NextProtos: []string{http3.NextProtoH3}}, &quic.Config{
		HandshakeIdleTimeout: handshakeTime / 2, MaxIdleTimeout: max(n.players.Timeout, handshakeTime),
		MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: maxOneWayStreams,
		InitialStreamReceiveWindow: receiveWindow, MaxStreamReceiveWindow: receiveWindow,
		InitialConnectionReceiveWindow: 2 * receiveWindow, MaxConnectionReceiveWindow: 2 * receiveWindow,
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true,
	})
	if err != nil {
		return nil, err
	}
	q.running.Go(func() {
		for conn, err := listener.Accept(n.ctx); err == nil; conn, err = listener.Accept(n.ctx) {
			q.running.Go(func() { q.serve(n.ctx, conn) })
		}
	})
	return q, nil
}

func (q *quicServer) serve(ctx context.Context, conn *quic.Conn) {
	end := func() { webconn.CloseQUIC(conn) }
	a := conn.Context().Value(arrivalKey{}).(*arrival)
	a.conn, a.expiry = conn, time.AfterFunc(handshakeTime, end)
	defer a.expiry.Stop()
	defer context.AfterFunc(ctx, end)()
	_ = q.sessions.ServeQUICConn(conn) // whatever has gone wrong, the connection is over
	end()
}

func (n *Network) answerQUIC(q *quicServer, w http.ResponseWriter, r *http.Request) {
	a := r.Context().Value(arrivalKey{}).(*arrival)
	if !n.screen(w, r) {
		return
	}
	if a.upgraded.Swap(true) {
		n.refuse(w, r, http.StatusTooManyRequests, "request", "a connection has one session")
		return
	}
	session, err := q.sessions.Upgrade(w, r)
	if err != nil {
		n.refuse(w, r, http.StatusBadRequest, "request", "this is not a WebTransport session")
		return
	}
	stream, err := session.AcceptStream(a.conn.Context())
	if err != nil || !a.expiry.Stop() || !n.enter() {
		webconn.CloseQUIC(a.conn)
		return
	}
	a.leave()
	peer := transport.Peer{Transport: transport.WebTransport, Local: n.addr, Remote: addrOf(a.conn.RemoteAddr()), Sealing: transport.SealedUnproved}
	if _, _, secure := n.WebAddr(); secure {
		peer.Sealing = transport.Sealed
	}
	go func() {
		defer n.running.Done()
		n.serve(webconn.WebTransport(a.conn, session, stream), peer, n.readLimit())
	}()
}

// close follows the end of the network's context, which closes each connection.
func (q *quicServer) close() error {
	q.running.Wait()
	return errors.Join(q.sessions.Close(), q.transport.Close(), q.socket.Close())
}
