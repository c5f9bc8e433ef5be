//go:build outside

package surface

import (
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

// The recorded figures are those of a 64-bit system.
func TestCLayoutsAreKept(t *testing.T) {
	t.Parallel()
	compare(t, "layout", crig.Layouts(t, root))
}
