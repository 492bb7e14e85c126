package yamlvalue

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"brine/internal/value"
)

type recordedCase struct {
	Name, YAML, Value string
	Error             bool
}

func recordedCases(t testing.TB) []recordedCase {
	data, err := os.ReadFile("testdata/yaml.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []recordedCase }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return file.Cases
}

func TestRecordedCases(t *testing.T) {
	for _, test := range recordedCases(t) {
		got, err := Parse(test.YAML)
		if (err != nil) != test.Error {
			t.Errorf("%s: got error %v, want one: %v", test.Name, err, test.Error)
		} else if err == nil && value.Repr(got) != test.Value {
			t.Errorf("%s: got %s, want %s", test.Name, value.Repr(got), test.Value)
		}
	}
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"":            "None",
		"# only this": "None",
		"---\n":       "None",
		"[9223372036854775807, 9223372036854775808, -9223372036854775808]": "[9223372036854775807, " +
			"'9223372036854775808', -9223372036854775808]",
		"[+5, -0, 0_7, 0x_, -0x10, -1:30, 1:30.5, -.inf, 1.0e+999, ., +]": "[5, 0, 7, '0x_', -16, -90, 90.5, -inf, " +
			"'1.0e+999', '.', '+']",
		"[!!str 5, !!int '5', !!float 5, !!bool yEs, !!null '']": "['5', 5, 5.0, True, None]",
		"a: |\n  yes\nb: >-\n  1\n":                              `{'a': 'yes\n', 'b': '1'}`,
		"'<<': 1":                                                "{'<<': 1}",
		"- &a {x: 1}\n- &b {x: 2}\n- {<<: [*a, *b], x: 3}":       "[{'x': 1}, {'x': 2}, {'x': 3}]",
		"- &a {x: 1}\n- &b {<<: *a, y: 2}\n- {<<: *b}": "[{'x': 1}, {'x': 1, 'y': 2}, {'x': " +
			"1, 'y': 2}]",
		"- &a [&b 1]\n- *a\n- *b": "[[1], [1], 1]",
	} {
		if got, err := Parse(text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if value.Repr(got) != want {
			t.Errorf("%q: got %s, want %s", text, value.Repr(got), want)
		}
	}
}

func TestTreeKeepsLinesAndSpelling(t *testing.T) {
	root, err := ParseTree("# note\nid: 007\nlist:\n  - 'no'\n")
	if err != nil {
		t.Fatal(err)
	}
	if id := root.Entries[0].Item; id.Line != 2 || id.Column != 5 || id.Text != "007" || !id.Plain ||
		id.Value != value.Int(7) {
		t.Errorf("id is %+v", id)
	}
	if item := root.Entries[1].Item.Items[0]; item.Line != 4 || item.Plain || item.Value != value.Text("no") {
		t.Errorf("the item is %+v", item)
	}
}

func TestAliasIsACopy(t *testing.T) {
	root, err := ParseTree("- &a {x: 1}\n- *a\n")
	if err != nil {
		t.Fatal(err)
	}
	root.Items[1].Value.(*value.Map).Set("x", value.Int(2))
	if got := value.Repr(root.Value); got != "[{'x': 1}, {'x': 2}]" {
		t.Errorf("got %s", got)
	}
}

func TestErrorsNameTheLineAndQuoteNoValue(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for level := 1; level < 10; level++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d,", level-1), 10))
	}
	for _, test := range []struct {
		text string
		line int
		want string
	}{
		{"a: 1\nb: 2\na: hunter2\n", 3, `"a": this key is also on line 1`},
		{"a:\n\tb: hunter2\n", 2, "not tabs"},
		{"a: 1\nb: *hunter2\n", 2, "in quotes"},
		{"a: 1\nb: !hunter2\n", 2, "in quotes"},
		{"a: !!int hunter2\n", 1, "does not fit"},
		{"a: !!set {x}\n", 1, "not supported"},
		{"a: 1\nb: @hunter2\n", 2, "single quotes"},
		{"a: 1\nb: 'hunter2\n\n", 4, "starts on line 2"},
		{"a: 1\nb: hunter2\x1b\n", 2, "U+001B"},
		{"a: 1\nb: \xff\n", 2, "UTF-8"},
		{"a: 1\n---\nb: 2\n", 2, "second document"},
		{"a: {{ hunter2 }}\n", 1, "a key cannot be"},
		{"a:\n  <<: hunter2\n", 2, "<< takes"},
		{"a: &x [*x]\n", 1, "contains itself"},
		{"a: &x {<<: *x}\n", 1, "contains itself"},
		{bomb, 6, "aliases expand"},
		{"- &a " + strings.Repeat("x", 1<<20) + "\n- [" + strings.Repeat("*a,", 100) + "]", 2, "aliases expand"},
		{strings.Repeat("[", value.MaxDepth+1) + strings.Repeat("]", value.MaxDepth+1), 1, "nested"},
		{strings.Repeat("[", MaxMarks), 1, "depth"},
		{"[" + strings.Repeat("1,", MaxMarks) + "]", 0, "too large"},
		{"a:\u00A01\nb: 2\n", 2, "no-break space"},
		{strings.Repeat(" ", MaxSize+1), 0, "larger than"},
	} {
		_, err := Parse(test.text)
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.Line != test.line || !strings.Contains(err.Error(), test.want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q on line %d", test.text, err, test.want, test.line)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range recordedCases(f) {
		f.Add(test.YAML)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("%v is not an *Error", err)
			}
			return
		}
		packed, err := value.Pack(parsed)
		if err == nil {
			_, err = value.Unpack(packed)
		}
		if err != nil {
			t.Fatalf("the value cannot travel: %v", err)
		}
	})
}
