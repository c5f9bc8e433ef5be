//go:build outside

package cluster_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/token"
)

func TestOneSessionHoldsAcrossTheZone(t *testing.T) {
	t.Parallel()
	const secret = "a key for tests, of more than 32 bytes"
	keys, err := token.ParseSecret(secret)
	must(t, err)
	z := startZone(t, startNATS(t, "").Setting(), "token.one_session=true", "token.key_files="+writeFile(t, secret))
	first, second := z.startEdge(t), z.startEdge(t)
	var old *bot
	for i, at := range []*relay{z.origin, first, second, second, z.origin} {
		signed, err := token.Mint(keys, "default", "ann", time.Minute, nil, time.Now())
		must(t, err)
		heir := startBot(t, at, fmt.Sprint("ann", i), client.Options{Token: signed})
		z.game.awaitPlay(t, heir)
		if old != nil {
			old.await(t, "closed replaced")
			z.game.awaitLeave(t, old, cell.ReasonReplaced)
		}
		old = heir
	}
}
