package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"
)

// maxMethods is where a type has surely taken on more than one job.
const maxMethods = 64

func TestNoTypeHasTooManyMethods(t *testing.T) {
	counts := countMethods(t, os.DirFS(root))
	if len(counts) == 0 {
		t.Fatal("found no methods")
	}
	for name, methods := range counts {
		if methods > maxMethods {
			t.Errorf("%s has %d methods, and the limit is %d: give one of its concerns a type of its own", name, methods, maxMethods)
		}
	}
}

func TestMethodsAreCountedByTypeAcrossFiles(t *testing.T) {
	file := func(source string) *fstest.MapFile { return &fstest.MapFile{Data: []byte("package p\n" + source)} }
	got := countMethods(t, fstest.MapFS{
		"a/one.go":           file("func (T) A() {}\nfunc (t *T) b() {}\nfunc free() {}"),
		"a/two_linux.go":     file("func (T) c() {}\nfunc (*G[K]) a() {}\nfunc (H[K, V]) a() {}"),
		"a/two_windows.go":   file("func (T) c() {}"),
		"a/one_test.go":      file("func (T) d() {}"),
		"a/testdata/main.go": file("func (T) e() {}"),
		"b/one.go":           file("func (T) A() {}"),
	})
	if want := map[string]int{"a.T": 3, "a.G": 1, "a.H": 1, "b.T": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// countMethods returns how many each type declares outside tests. One that is written for several systems counts once.
func countMethods(t *testing.T, tree fs.FS) map[string]int {
	counts, seen := map[string]int{}, map[[2]string]bool{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (base == "testdata" || base[0] == '.' || base[0] == '_'):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil {
				owner := path.Dir(name) + "." + receiverName(f.Recv.List[0].Type)
				if key := [2]string{owner, f.Name.Name}; !seen[key] {
					seen[key] = true
					counts[owner]++
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

// receiverName relies on the type's name coming before those of its parameters.
func receiverName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
