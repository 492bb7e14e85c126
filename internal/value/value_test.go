package value_test

import (
	"testing"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func TestEqualComparesTypesButNotKeyOrder(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a": 1, "b": [2]}`, `{"b": [2], "a": 1}`, true},
		{`{"a": 1}`, `{"a": 1, "b": 2}`, false},
		{`{"a": null}`, `{"b": null}`, false},
		{`{"a": [1]}`, `{"a": [2]}`, false},
		{`[1, 2]`, `[2, 1]`, false},
		{`[]`, `{}`, false},
		{`1`, `1.0`, false},
		{`1`, `true`, false},
		{`null`, `null`, true},
	} {
		a, b := valuetest.JSON(t, c.a), valuetest.JSON(t, c.b)
		if value.Equal(a, b) != c.want || value.Equal(b, a) != c.want {
			t.Errorf("Equal(%s, %s) is not %v both ways", c.a, c.b, c.want)
		}
	}
	if value.Equal(value.Text("a"), value.Bytes("a")) {
		t.Error("text equals bytes")
	}
}

func TestCloneSharesNothing(t *testing.T) {
	const document = `[{"list": [1]}]`
	original := valuetest.JSON(t, document)
	clone := value.Clone(original)
	entries := clone.(*value.List).Items[0].(*value.Map)
	list, _ := entries.Get("list")
	list.(*value.List).Items[0] = value.Int(2)
	entries.Set("new", value.None{})
	if got := value.Repr(clone); got != "[{'list': [2], 'new': None}]" {
		t.Errorf("the clone is %s", got)
	}
	if !value.Equal(original, valuetest.JSON(t, document)) {
		t.Errorf("the original became %s", value.Repr(original))
	}
}

func TestDataThatIsNotUTF8BecomesBytes(t *testing.T) {
	got := value.TextList([]string{"é", "\xe9"})
	if !value.Equal(got, value.NewList(value.Text("é"), value.Bytes("\xe9"))) {
		t.Errorf("got %s", value.Repr(got))
	}
}
