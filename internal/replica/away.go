package replica

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// AwayAllowed returns for how long the cell lets all of its players be away, if it has said.
func (r *Replica) AwayAllowed() (time.Duration, bool) {
	return time.Duration(r.allowAway.AwayMS) * time.Millisecond, r.allowAway.On
}

// TakesAway says whether the cell can be told of players' going and return. An edge knows that from any AllowAway.
func (r *Replica) TakesAway() bool {
	return r.allowAway.Kind != 0 || r.Link != nil && r.Link.Capabilities&wire.CellAway != 0
}

func (r *Replica) appendAway(ops []byte) []byte {
	if !r.TakesAway() {
		return ops
	}
	return wire.AppendOp(ops, &wire.Op{Kind: wire.OpAllowAway, On: r.allowAway.On, AwayMS: r.allowAway.AwayMS})
}
