package enetudp

import (
	"maps"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/seal"
)

// retiredLife is how long a retired key outlasts its last session. Portals that were promised it arrive within that, and
// so do players who resume to learn why they were ended.
const retiredLife = time.Minute

// A keyring has the relay's keys, and those that are no longer in its settings but that sessions need to resume with.
// It is safe for concurrent use.
type keyring struct {
	mu   sync.Mutex // taken last
	keys map[seal.KeyID]*ringKey
}

type ringKey struct {
	private *seal.PrivateKey

	// Under the ring's lock.
	retired  bool
	sessions int
	usedAt   time.Time
}

func (k *ringKey) isOver(now time.Time) bool {
	return k.retired && k.sessions == 0 && now.Sub(k.usedAt) >= retiredLife
}

func (r *keyring) set(keys []*seal.PrivateKey, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.keys, func(_ seal.KeyID, k *ringKey) bool { return k.isOver(now) })
	for _, k := range r.keys {
		if !k.retired {
			k.retired, k.usedAt = true, now
		}
	}
	for _, private := range keys {
		id := private.Public().ID()
		if k := r.keys[id]; k != nil && k.private.Public() == private.Public() {
			k.retired = false
		} else {
			r.keys[id] = &ringKey{private: private}
		}
	}
}

func (r *keyring) find(id seal.KeyID, now time.Time) *ringKey {
	r.mu.Lock()
	defer r.mu.Unlock()
	if k := r.keys[id]; k != nil && k.isOver(now) {
		delete(r.keys, id)
	}
	return r.keys[id]
}

func (r *keyring) isRetired(k *ringKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return k.retired
}

func (r *keyring) addSessions(id seal.KeyID, n int, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if k := r.keys[id]; k != nil {
		k.sessions, k.usedAt = max(k.sessions+n, 0), now
	}
}
