package surface

import (
	"regexp"
	"strings"
	"testing"
)

var (
	tsComment  = regexp.MustCompile(`(?s)/\*.*?\*/|(?m:(^|\s)//[^\n]*)`)
	tsExports  = regexp.MustCompile(`(?m)^export (?:(?:type )?\{([^}]*)\}(?: from "\./(\w+)\.js")?|(?:function|const|class|interface|type) (\w+))`)
	tsMember   = regexp.MustCompile(`(?m)^  (?:readonly |override |static |async |get |\*)*(\w+\??)(?:[(:<]| =)`)
	tsProperty = regexp.MustCompile(`[(,] ?readonly (\w+)`)
	tsField    = regexp.MustCompile(`[{;] (\w+\??):`)
	tsLiteral  = regexp.MustCompile(`"\w+"`)
	tsBase     = regexp.MustCompile(`(?:extends|&|typeof) (\w+)`)
)

// typeScriptAPI lists what index.ts exports, with each type's members and string values. It reads the text, so
// that it needs no Node.js, and holds names but not signatures.
func typeScriptAPI(t *testing.T) (lines []string) {
	source := func(module string) string {
		return tsComment.ReplaceAllString(read(t, "sdk/js/src/"+module+".ts")[0], "")
	}
	index, all := source("index"), ""
	for _, text := range read(t, "sdk/js/src/*.ts") {
		all += tsComment.ReplaceAllString(text, "")
	}
	exports := tsExports.FindAllStringSubmatch(index, -1)
	if len(exports) != strings.Count("\n"+index, "\nexport ") {
		t.Fatal("index.ts has a form of export that this test cannot read")
	}
	for _, export := range exports {
		home := index
		if export[2] != "" {
			home = source(export[2])
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(export[1]+export[3], ",", " ")) {
			lines = append(lines, name)
			for _, member := range tsMembers(name, home+all) {
				lines = append(lines, name+" "+member)
			}
		}
	}
	return lines
}

// tsMembers reads the first declaration of a name in the source, and those that it builds on.
func tsMembers(name, source string) (members []string) {
	// A declaration goes on while its lines are indented or empty.
	found := regexp.MustCompile(`(?m)^(?:export )?(class|interface|type|const) ` + name + `\b.*(?:\n(?: .*)?$)*`).FindStringSubmatch(source)
	if found == nil || found[1] == "const" && !strings.Contains(found[0], "= [\n") {
		return nil
	}
	add := func(prefix, text string, pattern *regexp.Regexp) {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			members = append(members, prefix+match[len(match)-1])
		}
	}
	inherit := func(prefix, line string) {
		for _, base := range tsBase.FindAllStringSubmatch(line, -1) {
			for _, member := range tsMembers(base[1], source) {
				members = append(members, prefix+member)
			}
		}
	}
	if kind := found[1]; kind == "class" || kind == "interface" {
		head, body, _ := strings.Cut(found[0], "\n")
		add("", body, tsMember)
		add("", body, tsProperty)
		inherit("", head)
		return members
	}
	for line := range strings.Lines(found[0]) {
		add("", line, tsLiteral)
		variant := tsLiteral.FindString(line) + " "
		add(variant, line, tsField)
		inherit(strings.TrimLeft(variant, " "), line)
	}
	return members
}
