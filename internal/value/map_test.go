package value_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

// The map grows and shrinks across the size at which it gains an index.
func TestMapAgreesWithAPlainModel(t *testing.T) {
	keys := []value.Value{value.None{}, value.Bool(true), value.Float(1), value.Text("1"), value.Bytes("1")}
	for number := range 19 {
		keys = append(keys, value.Int(number))
	}
	random := rand.New(rand.NewPCG(1, 2))
	entries, items := value.NewMap(), map[value.Value]value.Value{}
	var order []value.Value
	for step := range 3000 {
		key := keys[random.IntN(len(keys))]
		_, present := items[key]
		switch random.IntN(5) {
		case 0, 1:
			entries.Put(key, value.Int(step))
			if items[key] = value.Int(step); !present {
				order = append(order, key)
			}
		case 2, 3:
			if entries.Delete(key) != present {
				t.Fatalf("step %d: Delete did not return %v", step, present)
			}
			delete(items, key)
			order = slices.DeleteFunc(order, func(other value.Value) bool { return other == key })
		default:
			entries = entries.Clone()
		}
		var gotOrder []value.Value
		for key := range entries.All() {
			gotOrder = append(gotOrder, key)
		}
		if !slices.Equal(gotOrder, order) || entries.Len() != len(order) {
			t.Fatalf("step %d: keys are %v, want %v", step, gotOrder, order)
		}
		for _, key := range keys {
			if item, found := entries.Lookup(key); item != items[key] || found != (item != nil) {
				t.Fatalf("step %d: %v holds %v, want %v", step, key, item, items[key])
			}
		}
	}
}

func TestNilMapReadsAsEmpty(t *testing.T) {
	var entries *value.Map
	_, found := entries.Get("a")
	if found || entries.Len() != 0 || entries.Delete(value.Text("a")) || !value.Equal(entries.Clone(), value.NewMap()) {
		t.Error("a nil map is not empty")
	}
	if got := value.Repr(entries) + string(value.AppendJSON(nil, entries, 4)); got != "{}{}" {
		t.Errorf("a nil map prints as %s", got)
	}
}

func TestOnlyScalarsCanBeKeys(t *testing.T) {
	for document, want := range map[string]bool{`null`: true, `1`: true, `1.5`: true, `""`: true, `true`: true, `[]`: false, `{}`: false} {
		if value.IsScalar(valuetest.JSON(t, document)) != want {
			t.Errorf("IsScalar(%s) is not %v", document, want)
		}
	}
}
