package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/logging"
)

// A connection is the way to NATS for as long as the relay runs. nats.go mends a broken link by itself, but closes for
// good on an error from the server that it does not know, so a closed client is replaced.
type connection struct {
	settings config.Cluster
	changes  zerolog.Logger // of the state: an allowance of their own, so that their consequences cannot crowd them out
	failures zerolog.Logger

	current  atomic.Pointer[client]
	closed   chan struct{}
	losses   atomic.Uint64
	handlers map[string]nats.MsgHandler // by subject; fixed once keepOpen runs
}

type client struct {
	*nats.Conn
	streams jetstream.JetStream
}

// connect starts to connect. A NATS that is down is no error.
func connect(settings config.Cluster, log zerolog.Logger) (*connection, error) {
	if err := checkFiles(settings); err != nil {
		return nil, err
	}
	c := &connection{
		settings: settings, changes: logging.Limited(log), failures: logging.Limited(log),
		closed: make(chan struct{}, 1), handlers: map[string]nats.MsgHandler{},
	}
	if err := c.open(); err != nil {
		return nil, fmt.Errorf("cluster.url: %w", err)
	}
	return c, nil
}

// checkFiles names the setting at fault, which NATS's own errors cannot.
func checkFiles(cfg config.Cluster) error {
	for _, file := range [][2]string{
		{"credentials_file", cfg.CredentialsFile}, {"tls_ca_file", cfg.TLSCAFile}, {"tls_cert_file", cfg.TLSCertFile}, {"tls_key_file", cfg.TLSKeyFile},
	} {
		if _, err := os.Stat(file[1]); file[1] != "" && err != nil {
			return fmt.Errorf("cluster.%s: %w", file[0], err)
		}
	}
	return nil
}

// client returns the client of the moment, which must not be kept past a failure.
func (c *connection) client() *client { return c.current.Load() }

func (c *connection) open() error {
	conn, err := nats.Connect(c.settings.URL, c.options()...)
	if err != nil {
		return err
	}
	streams, err := jetstream.New(conn)
	for subject, handler := range c.handlers {
		if err == nil {
			_, err = conn.Subscribe(subject, handler)
		}
	}
	if err != nil {
		conn.Close()
		return err
	}
	c.current.Store(&client{conn, streams})
	return nil
}

func (c *connection) options() []nats.Option {
	cfg := c.settings
	connected := func(*nats.Conn) { c.changes.Info().Msg("connected to NATS") }
	options := []nats.Option{
		nats.Name("throng " + cfg.Name), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(beat), nats.Timeout(requestTime), nats.PingInterval(requestTime), nats.MaxPingsOutstanding(3),
		nats.FlusherTimeout(3 * requestTime),
		nats.ReconnectBufSize(-1), // a feed keeps what is unconfirmed itself, and all else would be stale
		nats.ConnectHandler(connected), nats.ReconnectHandler(connected),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { c.failures.Warn().Err(err).Msg("cannot connect to NATS") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			c.failures.Warn().Err(err).Msg("NATS reported an error")
		}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil { // it is nil when the client closes
				c.noteLoss(err)
			}
		}),
		nats.ClosedHandler(func(*nats.Conn) {
			select {
			case c.closed <- struct{}{}:
			default:
			}
		}),
	}
	if cfg.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(cfg.CredentialsFile))
	}
	if cfg.TLSCAFile != "" {
		options = append(options, nats.RootCAs(cfg.TLSCAFile))
	}
	if cfg.TLSCertFile != "" {
		options = append(options, nats.ClientCert(cfg.TLSCertFile, cfg.TLSKeyFile))
	}
	return options
}

func (c *connection) noteLoss(cause error) {
	c.losses.Add(1)
	c.changes.Warn().Err(cause).Msg("lost NATS")
}

// subscribe holds for this client and for all that replace it. Call it before keepOpen.
func (c *connection) subscribe(subject string, handler nats.MsgHandler) error {
	c.handlers[subject] = handler
	if _, err := c.client().Subscribe(subject, handler); !errors.Is(err, nats.ErrConnectionClosed) {
		return err
	}
	return nil
}

// keepOpen replaces each client that closes, until ctx ends.
func (c *connection) keepOpen(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.closed:
		}
		if c.client().IsClosed() {
			c.noteLoss(c.client().LastError())
		}
		for c.client().IsClosed() && pause(ctx, beat) {
			if err := c.open(); err != nil {
				c.failures.Warn().Err(err).Msg("cannot connect to NATS")
			}
		}
	}
}
