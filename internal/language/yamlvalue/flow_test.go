package yamlvalue_test

import (
	"strings"
	"testing"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

func TestAFlowCollectionMayGoOnLeftOfItsKey(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n    b: {c: [x,\n  y], d: {\n  e: 1}}\n    f: 2\ng: 3":                     `{'a': {'b': {'c': ['x', 'y'], 'd': {'e': 1}}, 'f': 2}, 'g': 3}`,
		"- - a: {b: 1,\nc: 'x]\ny',\nd: [2]\n,e: 3} # }\n  - f: {\r\ng: 4}\r\n- |\n h": `[[{'a': {'b': 1, 'c': 'x] y', 'd': [2], 'e': 3}}, {'f': {'g': 4}}], 'h']`,
		"a: |\n  text\nb: c: d":        "line 3: invalid YAML: mapping values",
		"a: b\n c: d\ne: [f]":          "line 2: invalid YAML: mapping values",
		"a:\n    b: {\nc: 1}\nd: e: f": "line 4: invalid YAML: mapping values",
	} {
		var got string
		if parsed, err := yamlvalue.Parse(text); err != nil {
			got = err.Error()
		} else {
			got = value.Repr(parsed)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestReadOnceMendsNothing(t *testing.T) {
	const text = "a:\n    b: {c: 1,\nd: 2}\n"
	if _, err := (yamlvalue.Parser{}).ParseTree(text); err != nil {
		t.Error(err)
	}
	if _, err := (yamlvalue.Parser{ReadOnce: true}).ParseTree(text); err == nil {
		t.Error("the text was mended")
	}
}
