package surface

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const headers = "sdk/c/include/throng/*.h"

// Each of these changes a layout or a call and leaves the declarations' text alone. The outside tests also ask a compiler.
func TestHeadersLeaveLayoutsToThePlatform(t *testing.T) {
	steering := regexp.MustCompile(`#\s*pragma\s+(pack|options|align|ms_struct|scalar_storage_order)|\b_{1,2}[Pp]ragma\b|pshpack|\b_*(packed|aligned|[Aa]lignas|stdcall|fastcall)_*\b`)
	for _, header := range read(t, headers) {
		for _, found := range steering.FindAllString(comment.ReplaceAllString(header, ""), -1) {
			t.Errorf("a header has %q, which programs that are already built know nothing of", found)
		}
	}
}

// cAPI keeps each struct whole, since its layout is promised too. An enum may gain members.
func cAPI(t *testing.T) (lines []string) {
	declaration := regexp.MustCompile(`(?m)^#define THRONG_\w+ +\d.*|^THRONG_API[^;]+;|^(typedef|enum|struct)[^;{]*(\{[^}]*\}[^;]*)?;`)
	enum := regexp.MustCompile(`^(?:typedef )?(enum[^{]*)\{(.*)\}`)
	for _, header := range read(t, headers) {
		for _, found := range declaration.FindAllString(comment.ReplaceAllString(header, ""), -1) {
			if parts := enum.FindStringSubmatch(squeeze(found)); parts != nil {
				lines = append(lines, enumMembers(t, squeeze(parts[1]), parts[2])...)
			} else {
				lines = append(lines, squeeze(found))
			}
		}
	}
	return lines
}

func enumMembers(t *testing.T, enum, body string) (lines []string) {
	var value int64
	for member := range strings.SplitSeq(strings.TrimRight(body, ", "), ",") {
		name, given, explicit := strings.Cut(member, "=")
		if explicit {
			var err error
			if value, err = strconv.ParseInt(squeeze(given), 0, 64); err != nil {
				t.Fatalf("%s: give %s a plain number: %v", enum, squeeze(name), err)
			}
		}
		lines = append(lines, fmt.Sprintf("%s: %s = %d", enum, squeeze(name), value))
		value++
	}
	return lines
}
