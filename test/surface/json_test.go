package surface

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// jsonPackages hold the admin API, the load tester's reports, and what relays say to each other.
// Each is found by its last word.
var jsonPackages = []string{"admin", "metrics", "loadtest/report", "scenario", "cluster", "portal"}

func routesAndFields(t *testing.T) (lines []string) {
	route := regexp.MustCompile(`"((?:GET|POST|PATCH|PUT|DELETE) /[^"]*)"`)
	structure, field := regexp.MustCompile(`(?s)(\w+) struct \{(.*?)\n\t?\}`), regexp.MustCompile(`json:"(\w+)`)
	for _, pkg := range jsonPackages {
		for _, source := range read(t, packageDir(t, path.Base(pkg))+"/*.go") {
			for _, found := range route.FindAllStringSubmatch(source, -1) {
				lines = append(lines, found[1])
			}
			for _, found := range structure.FindAllStringSubmatch(source, -1) {
				for _, name := range field.FindAllStringSubmatch(found[2], -1) {
					lines = append(lines, pkg+" "+found[1]+"."+name[1])
				}
			}
		}
	}
	return lines
}

// jsonTypes keeps each JSON field's type and options, and the words of a field that takes one of a few.
func jsonTypes(t *testing.T) (lines []string) {
	packages, _ := compile(t)
	for _, pkg := range jsonPackages {
		for structure, name := range structures(t, packages, packageDir(t, path.Base(pkg))) {
			for _, field := range jsonFields(structure) {
				lines = append(lines, pkg+" "+name+"."+field)
			}
		}
	}
	return lines
}

// structures checks a package's source, since its export data leaves private types out, and names each struct in it.
func structures(t *testing.T, packages types.Importer, dir string) map[*types.Struct]string {
	positions, files := token.NewFileSet(), []*ast.File(nil)
	for name := range strings.FieldsSeq(goCommand(t, "list", "-find", "-f", `{{join .GoFiles " "}}`, "./"+dir)) {
		file, err := parser.ParseFile(positions, filepath.Join(root, dir, name), nil, 0)
		must(t, err)
		files = append(files, file)
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}}
	_, err := (&types.Config{Importer: packages}).Check(module+dir, positions, files, info)
	must(t, err)
	found := map[*types.Struct]string{}
	for expression, typed := range info.Types {
		if _, literal := expression.(*ast.StructType); literal {
			found[typed.Type.(*types.Struct)] = "struct"
		}
	}
	for _, object := range info.Defs {
		if name, ok := object.(*types.TypeName); ok {
			if structure, ok := name.Type().Underlying().(*types.Struct); ok && found[structure] != "" {
				found[structure] = name.Name()
			}
		}
	}
	return found
}

// jsonFields describes a struct's fields, unless none of them has a JSON tag.
func jsonFields(structure *types.Struct) (fields []string) {
	tagged := false
	for i := range structure.NumFields() {
		field := structure.Field(i)
		tag, hasTag := reflect.StructTag(structure.Tag(i)).Lookup("json")
		tagged = tagged || hasTag
		switch {
		case tag == "-", !field.Exported() && !field.Embedded():
			continue
		case !hasTag && field.Embedded():
			tag = "(embedded)"
		case !hasTag:
			tag = field.Name()
		}
		fields = append(fields, tag+" "+jsonType(field.Type()))
		for _, word := range wordsOf(field.Type()) {
			fields = append(fields, tag+" may be "+word)
		}
	}
	if !tagged {
		return nil
	}
	return fields
}

// jsonType spells a type without the names that JSON cannot see.
func jsonType(t types.Type) string {
	for _, method := range []string{"MarshalJSON", "MarshalText"} {
		if types.NewMethodSet(types.NewPointer(t)).Lookup(nil, method) != nil {
			return method + " of " + typeText(t)
		}
	}
	switch under := t.Underlying().(type) {
	case *types.Pointer:
		return "*" + jsonType(under.Elem())
	case *types.Slice:
		return "[]" + jsonType(under.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", under.Len(), jsonType(under.Elem()))
	case *types.Map:
		return "map[" + jsonType(under.Key()) + "]" + jsonType(under.Elem())
	case *types.Basic:
		return types.Typ[under.Kind()].Name()
	case *types.Interface:
		return "any"
	default:
		return typeText(t)
	}
}

// wordsOf lists the constants of a named string type.
func wordsOf(t types.Type) (words []string) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Underlying() != types.Typ[types.String] {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if constant, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(constant.Type(), t) {
			words = append(words, constant.Val().String())
		}
	}
	return words
}
