package serialize

import (
	"math"
	"os"
	"strings"
	"testing"

	"brine/internal/language/yamlvalue"
	"brine/internal/language/yamlwriter"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func member(v value.Value, key string) value.Value {
	item, _ := value.Child(v, key)
	return item
}

func TestBytesAreSalts(t *testing.T) {
	recorded, err := os.ReadFile("testdata/salt.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range member(valuetest.JSON(t, string(recorded)), "cases").(*value.List).Items {
		var got string
		var yaml YAMLOptions
		var json JSONOptions
		subject, options := member(c, "value"), member(c, "options").(*value.Map)
		if member(c, "format") == value.Text("yaml") {
			if err = yaml.Set(options); err == nil {
				got, err = YAML(subject, yaml)
			}
		} else if err = json.Set(options); err == nil {
			got, err = JSON(subject, json)
		}
		if want := value.Str(member(c, "want")); got != want || err != nil {
			t.Errorf("%s with %s: %v\n got %q\nwant %q", value.Repr(subject), value.Repr(options), err, got, want)
		}
	}
}

func TestWhatJSONCannotRecord(t *testing.T) {
	shared, numbered, mixed := value.NewList(value.Int(1)), value.NewMap(), value.NewMap().Set("b", value.Int(1))
	numbered.Put(value.Int(10), value.Float(math.Inf(-1)))
	numbered.Put(value.Float(9.5), value.Float(math.NaN()))
	mixed.Put(value.None{}, value.Bytes("\xff"))
	for _, c := range []struct {
		subject value.Value
		layout  yamlwriter.Layout
		want    string
	}{
		{value.NewMap().Set("b", shared).Set("a", shared), yamlwriter.Block, "a: &id001\n- 1\nb: *id001\n"},
		{value.NewList(shared, shared), yamlwriter.Flow, "[&id001 [1], *id001]\n"},
		{numbered, yamlwriter.Flow, "{9.5: .nan, 10: -.inf}\n"},
		{mixed, yamlwriter.FlowLeaves, "b: 1\nnull: !!binary |\n  /w==\n"},
		{mixed, yamlwriter.Flow, "{b: 1, null: !!binary \"/w==\\n\"}\n"},
	} {
		if got, err := YAML(c.subject, YAMLOptions{Layout: c.layout}); got != c.want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
	if got, err := JSON(numbered, JSONOptions{SortKeys: true}); got != `{"9.5": NaN, "10": -Infinity}` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestYAMLReadsBack(t *testing.T) {
	for i, sample := range valuetest.Samples(1000) {
		text, err := YAML(sample, YAMLOptions{Layout: yamlwriter.Layout(i % 3), Unicode: i%2 == 0})
		if err != nil {
			t.Fatal(err)
		}
		if back, err := yamlvalue.Parse(text); err != nil || !value.Equal(back, sample) {
			t.Errorf("%s was written as %q, and read as %s, %v", value.Repr(sample), text, value.Repr(back), err)
		}
	}
}

func TestRunawayValuesAreRefused(t *testing.T) {
	loop := value.NewList()
	loop.Items = append(loop.Items, loop)
	if _, err := JSON(loop, JSONOptions{}); err == nil || !strings.Contains(err.Error(), "holds itself") {
		t.Errorf("a list that holds itself: %v", err)
	}
	var doubled value.Value = value.Text(strings.Repeat("x", 1<<16))
	for range 60 {
		doubled = value.NewList(doubled, doubled)
	}
	if _, err := JSON(doubled, JSONOptions{}); err == nil || !strings.Contains(err.Error(), "larger than 32 MiB") {
		t.Errorf("a list that doubles: %v", err)
	}
}

func TestUnknownOptionsAreRefused(t *testing.T) {
	for _, options := range []string{`{"canonical": true}`, `{"indent": [1]}`, `{"separators": [","]}`} {
		keywords := valuetest.JSON(t, options).(*value.Map)
		if new(YAMLOptions).Set(keywords) == nil || new(JSONOptions).Set(keywords) == nil {
			t.Errorf("%s was taken", options)
		}
	}
}
