package output_test

import (
	"bytes"
	"strings"
	"testing"

	"brine/internal/output"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func written(t *testing.T, style output.Style, v value.Value) string {
	t.Helper()
	var out bytes.Buffer
	if err := style.Write(&out, v); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestJSONInPiecesIsTheSameDocument(t *testing.T) {
	document := valuetest.JSON(t, `{"a": [1, 2.5, null, {}, [], {"b": ["\n"]}]}`).(*value.Map)
	document.Put(value.Int(1), value.Bytes(strings.Repeat("\x80", 70_000)))
	for shift := range 4 {
		document.Put(value.Int(10+shift), value.Text(strings.Repeat("x", shift)+strings.Repeat("😀", 20_000)))
	}
	for _, indent := range []int{-1, 0, 3} {
		want := string(value.AppendJSON(nil, document, indent)) + "\n"
		if got := written(t, output.Style{Format: output.JSON, Indent: &indent}, document); got != want {
			t.Errorf("indent %d: got %.200q, want %.200q", indent, got, want)
		}
	}
}

// Otherwise ctl would hold every result a second time.
func TestAMemberIsBuiltOnlyOnceTheOneBeforeHasBeenWritten(t *testing.T) {
	const size = 1 << 20
	member := value.NewMap().Set("return", value.Text(strings.Repeat("x", size)))
	for _, style := range []output.Style{{Format: output.JSON}, {Format: output.YAML},
		{Format: output.YAML, Indent: new(-1)}} {
		var out bytes.Buffer
		deferred, plain := value.NewMap(), value.NewMap()
		for before, id := range []string{"a", "b", "c"} {
			plain.Set(id, value.NewList(member))
			deferred.Set(id, value.NewList(output.Deferred(func() value.Value {
				if done := out.Len(); done < before*size-size/2 {
					t.Errorf("%s: %s is built when %d bytes are written", style.Format, id, done)
				}
				return member
			})))
		}
		if err := style.Write(&out, deferred); err != nil || out.String() != written(t, style, plain) {
			t.Errorf("%s: got %.100q, %v", style.Format, out.String(), err)
		}
	}
}
