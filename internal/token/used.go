package token

import (
	"container/heap"
	"crypto/sha256"
	"sync"
	"time"
)

// maxUsed allows over 3,000 joins a second with five-minute tokens.
const maxUsed = 1 << 20

// A digest stands for a token's id, whatever its length.
type digest [16]byte

// A usedSet remembers each token until it expires, and never forgets one to make room.
type usedSet struct {
	limit int

	mu        sync.Mutex
	ids       map[digest]struct{}
	byExpiry  expiries
	forgotten int64 // the latest expiry that has been forgotten
}

func (u *usedSet) spend(id string, expiry, now time.Time) error {
	sum := sha256.Sum256([]byte(id))
	token := used{digest(sum[:]), expiry.Unix()}

	u.mu.Lock()
	defer u.mu.Unlock()
	for len(u.byExpiry) > 0 && u.byExpiry[0].expiry <= now.Unix() {
		oldest := heap.Pop(&u.byExpiry).(used)
		delete(u.ids, oldest.id)
		u.forgotten = oldest.expiry
	}
	switch _, seen := u.ids[token.id]; {
	case seen:
		return ErrReplayed
	case token.expiry <= u.forgotten: // the clock has gone back
		return ErrExpired
	case len(u.ids) >= u.limit:
		return ErrFull
	}
	u.ids[token.id] = struct{}{}
	heap.Push(&u.byExpiry, token)
	return nil
}

type used struct {
	id     digest
	expiry int64
}

// expiries is a heap, soonest first.
type expiries []used

func (e expiries) Len() int           { return len(e) }
func (e expiries) Less(i, j int) bool { return e[i].expiry < e[j].expiry }
func (e expiries) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *expiries) Push(x any)        { *e = append(*e, x.(used)) }

func (e *expiries) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
