package client

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/wire"
)

func TestBadRelayKeyIsRefusedAndNotQuoted(t *testing.T) {
	private := seal.GenerateKey()
	for _, key := range []string{" \n", "relay.key", private.Public().String()[1:], string(private.File())} {
		_, err := Dial("127.0.0.1:4001", Options{RelayKey: key})
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "RelayKey") || strings.Contains(err.Error(), key) {
			t.Errorf("%q gives %v", key, err)
		}
	}
}

func TestSealedSessionTakesNoPortalWithoutAKey(t *testing.T) {
	c := &Client{session: &session{home: &destination{key: new(seal.GenerateKey().Public())}}}
	if err := c.applyToSession(&wire.Record{Kind: wire.RecordPortal, Port: 4001}, time.Now()); err == nil || c.portal != nil {
		t.Errorf("got %v, and the portal %v", err, c.portal)
	}
}
