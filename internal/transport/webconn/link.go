package webconn

import (
	"context"
	"errors"
	"io"

	"github.com/coder/websocket"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"
)

// A Link is a stream each way. Its calls block, until Close at the latest.
type Link interface {
	// Read may return nothing, for a message that is empty.
	Read(buffer []byte) (int, error)
	Write(data []byte) error
	Close()
}

type datagramLink interface {
	ReadDatagram() ([]byte, error)
	WriteDatagram(data []byte) error
}

type webSocket struct {
	conn    *websocket.Conn
	socket  io.Closer
	message io.Reader // nil between messages
}

// WebSocket returns the Link of a connection. Closing the socket under it spares a wait for a stalled peer.
func WebSocket(conn *websocket.Conn, socket io.Closer) Link {
	conn.SetReadLimit(-1) // messages are read in pieces, and frames have the limit
	return &webSocket{conn: conn, socket: socket}
}

func (w *webSocket) Read(buffer []byte) (n int, err error) {
	if w.message == nil {
		var kind websocket.MessageType
		if kind, w.message, err = w.conn.Reader(context.Background()); err != nil {
			return 0, err
		}
		if kind != websocket.MessageBinary {
			return 0, errors.New("a message is text")
		}
	}
	if n, err = w.message.Read(buffer); err == io.EOF { //nolint:errorlint // a wrapped one is the socket's end
		w.message, err = nil, nil
	}
	return n, err
}

func (w *webSocket) Write(data []byte) error {
	return w.conn.Write(context.Background(), websocket.MessageBinary, data)
}

func (w *webSocket) Close() {
	w.socket.Close()
	_ = w.conn.CloseNow() // fails, since the socket is closed
}

type webTransport struct {
	conn    *quic.Conn
	session *webtransport.Session
	stream  *webtransport.Stream
}

// WebTransport returns the Link of a session that has a QUIC connection to itself.
func WebTransport(conn *quic.Conn, session *webtransport.Session, stream *webtransport.Stream) Link {
	return webTransport{conn, session, stream}
}

func (w webTransport) Read(buffer []byte) (int, error) { return w.stream.Read(buffer) }
func (w webTransport) Close()                          { CloseQUIC(w.conn) }

func (w webTransport) Write(data []byte) error {
	_, err := w.stream.Write(data)
	return err
}

func (w webTransport) ReadDatagram() ([]byte, error) {
	return w.session.ReceiveDatagram(w.conn.Context())
}

// WriteDatagram takes one that the peer has no room for as lost.
func (w webTransport) WriteDatagram(data []byte) error {
	err := w.session.SendDatagram(data)
	if _, lost := errors.AsType[*quic.DatagramTooLargeError](err); lost {
		return nil
	}
	return err
}

// CloseQUIC closes a connection with HTTP/3's code for no error.
func CloseQUIC(conn *quic.Conn) {
	const noError = 0x100
	_ = conn.CloseWithError(noError, "") // it has no way to fail
}
