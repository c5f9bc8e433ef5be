package cluster

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/config"
)

func TestWhoHoldsAZone(t *testing.T) {
	const now = 900
	answering := func(id string, since int64) []rival { return []rival{{Member{ID: id, Since: since}, true}} }
	silent := []rival{{Member{ID: "a", Since: 100}, false}}
	for _, c := range []struct {
		name        string
		since       int64
		rivals      []rival
		unlisted    bool
		want        int64
		hasConflict bool
	}{
		{name: "alone", want: now},
		{name: "alone, as far as is known yet", unlisted: true},
		{name: "second", rivals: answering("a", 100), hasConflict: true},
		{name: "second to one whose clock is ahead", rivals: answering("a", 2000), hasConflict: true},
		{name: "second to one without claims", rivals: answering("a", 0), hasConflict: true},
		{name: "second to one that may be gone", rivals: silent},
		{name: "the earlier claim", since: 100, rivals: answering("a", 200), want: 100, hasConflict: true},
		{name: "the later claim", since: 200, rivals: answering("z", 100), hasConflict: true},
		{name: "later than one that may be gone", since: 200, rivals: silent, want: 200},
		{name: "a tie that is won", since: 100, rivals: answering("z", 100), want: 100, hasConflict: true},
		{name: "a tie that is lost", since: 100, rivals: answering("a", 100), hasConflict: true},
		{name: "before one without claims", since: 100, rivals: answering("a", 0), want: 100, hasConflict: true},
	} {
		claim := claim{since: c.since}
		claim.judge("m", c.rivals, !c.unlisted, time.UnixMilli(now))
		if since, conflict := claim.state(); since != c.want || (conflict != nil) != c.hasConflict {
			t.Errorf("%s: got %d and %v", c.name, since, conflict)
		}
	}
}

func TestEdgesPreferTheOriginThatHasAClaim(t *testing.T) {
	var n Node
	n.members.update("first", []byte(`{"zone":"north","role":"`+config.RoleOrigin+`","ready":true,"since":100}`))
	n.members.update("second", []byte(`{"zone":"north","role":"`+config.RoleOrigin+`","ready":true}`))
	if origin, _ := n.originOf("north"); origin.ID != "first" {
		t.Errorf("got %+v", origin)
	}
}
