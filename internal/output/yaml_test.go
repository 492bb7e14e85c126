package output_test

import (
	"math"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"brine/internal/output"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

// loaded reads a node by the YAML library's rules, which are those of YAML 1.2.
func loaded(t *testing.T, node *yaml.Node) value.Value {
	switch node.Kind {
	case yaml.DocumentNode:
		return loaded(t, node.Content[0])
	case yaml.SequenceNode:
		list := value.NewList()
		for _, item := range node.Content {
			list.Items = append(list.Items, loaded(t, item))
		}
		return list
	case yaml.MappingNode:
		entries := value.NewMap()
		for i := 0; i < len(node.Content); i += 2 {
			entries.Put(loaded(t, node.Content[i]), loaded(t, node.Content[i+1]))
		}
		return entries
	}
	var scalar any
	if err := node.Decode(&scalar); err != nil {
		t.Fatal(err)
	}
	switch scalar := scalar.(type) {
	case nil:
		return value.None{}
	case bool:
		return value.Bool(scalar)
	case int:
		return value.Int(scalar)
	case int64:
		return value.Int(scalar)
	case float64:
		return value.Float(scalar)
	case string:
		if node.Tag == "!!binary" {
			return value.Bytes(scalar)
		}
		return value.Text(scalar)
	}
	t.Fatalf("%q loads as a %T", node.Value, scalar)
	return nil
}

func expectLoadsBack(t *testing.T, v value.Value) {
	t.Helper()
	for _, indent := range []*int{nil, new(5), new(-1)} {
		document := printed(t, output.Style{Format: output.YAML, Indent: indent}, v)
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(document), &root); err != nil {
			t.Fatalf("%v in\n%s", err, document)
		}
		if back := loaded(t, &root); !value.Equal(back, v) {
			t.Fatalf("%s came back as %s from\n%s", value.Repr(v), value.Repr(back), document)
		}
	}
}

func TestYAMLLoadsBack(t *testing.T) {
	for _, v := range valuetest.Samples(1500) {
		expectLoadsBack(t, v)
	}
	longKey := value.NewMap().Set(strings.Repeat("k", 2000), value.NewList(value.Float(math.Inf(-1))))
	expectLoadsBack(t, value.NewList(longKey, value.NewMap().Set("a", longKey)))
}

func FuzzYAMLText(f *testing.F) {
	f.Add("0x_1F")
	f.Add("\n" + strings.Repeat("it's - a ", 20) + "\n\n--- b ")
	f.Fuzz(func(t *testing.T, data string) {
		v := value.TextOrBytes(data)
		entries := value.NewMap()
		entries.Put(v, value.NewList(v))
		expectLoadsBack(t, v)
		expectLoadsBack(t, entries)
	})
}

func TestYAMLQuotesWhatEitherVersionReadsAsAnotherType(t *testing.T) {
	style := output.Style{Format: output.YAML}
	for text := range strings.SplitSeq("y|N|Off|NO|~|=|<<|0o17|017|089|0b1|0xfF|1_000|1e3|.5|+1.|1:30:15.5|.NaN|+.inf|2031-4-5 1:02:03", "|") {
		expect(t, printed(t, style, value.Text(text)), "'"+text+"'\n")
	}
	for text := range strings.FieldsSeq("10.0.0.1 1.2-3 /etc/hosts http://a/b#c it's 5G nope") {
		expect(t, printed(t, style, value.Text(text)), text+"\n")
	}
	expect(t, printed(t, style, value.NewList(value.Float(1e16), value.Float(math.NaN()))), "- 1.0e+16\n- .nan\n")
}

func TestYAMLIndent(t *testing.T) {
	v := valuetest.JSON(t, `{"a": {"b": [{"c": 1, "d": "x,y"}]}}`)
	expect(t, printed(t, output.Style{Format: output.YAML, Indent: new(4)}, v),
		"a:\n    b:\n    -   c: 1\n        d: x,y\n")
	expect(t, printed(t, output.Style{Format: output.YAML, Indent: new(-1)}, v), "{a: {b: [{c: 1, d: 'x,y'}]}}\n")
}
