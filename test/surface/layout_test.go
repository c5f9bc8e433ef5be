//go:build outside

package surface

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The recorded figures are those of a 64-bit system.
func TestCLayoutsAreKept(t *testing.T) {
	t.Parallel()
	var program strings.Builder
	program.WriteString("#include <stdio.h>\n#include <throng/client.h>\n#include <throng/enet.h>\nint main(void) {\n")
	source := comment.ReplaceAllString(strings.Join(read(t, headers), ""), "")
	member := regexp.MustCompile(`(\w+)(?:\[\w+\])*\s*[,;]`)
	for _, found := range regexp.MustCompile(`typedef (struct|enum) \w+ \{([^}]*)\} (\w+);`).FindAllStringSubmatch(source, -1) {
		kind, body, name := found[1], found[2], found[3]
		fmt.Fprintf(&program, `printf("%[1]s size %%zu align %%zu\n", sizeof(%[1]s), _Alignof(%[1]s));`, name)
		if kind == "enum" {
			continue
		}
		for _, field := range member.FindAllStringSubmatch(body, -1) {
			fmt.Fprintf(&program, `printf("%[1]s.%[2]s at %%zu size %%zu\n", offsetof(%[1]s, %[2]s), sizeof(((%[1]s *)0)->%[2]s));`, name, field[1])
		}
	}
	program.WriteString("}\n")

	lister := filepath.Join(t.TempDir(), "layout")
	must(t, os.WriteFile(lister+".c", []byte(program.String()), 0o600))
	tool(t, "cc", "-I"+root+"/sdk/c/include", "-o", lister, lister+".c")
	compare(t, "layout", strings.Split(strings.TrimSpace(tool(t, lister)), "\n"))
}
