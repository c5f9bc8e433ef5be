package crig

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	comment    = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	definition = regexp.MustCompile(`typedef (struct|enum) \w+ \{([^}]*)\} (\w+);`)
	member     = regexp.MustCompile(`(\w+)(?:\[\w+\])*\s*[,;]`)
)

// Layouts asks the C compiler for the size of each struct and enum in a tree's headers, and the place of each field.
func Layouts(t *testing.T, root string) []string {
	t.Helper()
	include := filepath.Join(root, "sdk", "c", "include")
	headers, _ := filepath.Glob(filepath.Join(include, "throng", "*.h"))
	var includes, prints string
	for _, header := range headers {
		text, err := os.ReadFile(header)
		Must(t, err)
		includes += fmt.Sprintf("#include <throng/%s>\n", filepath.Base(header))
		prints += printLayouts(comment.ReplaceAllString(string(text), ""))
	}
	if prints == "" {
		t.Fatalf("found no struct in %s", include)
	}
	lister := filepath.Join(t.TempDir(), "layout")
	Must(t, os.WriteFile(lister+".c", []byte("#include <stdio.h>\n"+includes+"int main(void) {\n"+prints+"}\n"), 0o600))
	_, err := Run(t.Context(), "cc", "-I"+include, "-o", lister, lister+".c")
	Must(t, err)
	listing, err := Run(t.Context(), lister)
	Must(t, err)
	return strings.Split(strings.TrimSpace(listing), "\n")
}

// printLayouts returns C statements that print the layouts of a header's types.
func printLayouts(header string) string {
	var code strings.Builder
	for _, found := range definition.FindAllStringSubmatch(header, -1) {
		kind, body, name := found[1], found[2], found[3]
		fmt.Fprintf(&code, `printf("%[1]s size %%zu align %%zu\n", sizeof(%[1]s), _Alignof(%[1]s));`, name)
		if kind == "enum" {
			continue
		}
		for _, field := range member.FindAllStringSubmatch(body, -1) {
			fmt.Fprintf(&code, `printf("%[1]s.%[2]s at %%zu size %%zu\n", offsetof(%[1]s, %[2]s), sizeof(((%[1]s *)0)->%[2]s));`, name, field[1])
		}
	}
	return code.String()
}
