package grains

import (
	"context"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/module/grainedit"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

func (m module) readers() []registry.Function {
	fallback := function.Param{Name: "default", Type: function.Any, Default: value.Text(""), Help: "The answer for a grain that is not there."}
	path, delimiter := grainedit.PathParam(), grainedit.DelimiterParam()
	sanitize := flag("sanitize", "Mask the host's names and serial number.")
	return []registry.Function{
		{Run: m.items, Spec: function.Spec{
			Name: "grains.items", Help: "Return all grains.", Traits: function.ReadOnly,
			Params: []function.Param{sanitize},
		}},
		{Run: m.item, Spec: function.Spec{
			Name: "grains.item", Help: "Return the named grains, as a map.", Traits: function.ReadOnly,
			Rest:    &function.Param{Name: "keys", Type: function.Text, Help: "Grains, or paths into them."},
			Options: []function.Param{fallback, delimiter, sanitize},
		}},
		{Run: m.get, Spec: function.Spec{
			Name: "grains.get", Help: "Return one grain.", Traits: function.ReadOnly,
			Params: []function.Param{path, fallback, delimiter, flag("ordered", "Accepted as in Salt; maps always keep their order.")},
		}},
		{Run: m.ls, Spec: function.Spec{Name: "grains.ls", Help: "List the names of all grains.", Traits: function.ReadOnly}},
		{Run: m.hasValue, Spec: function.Spec{
			Name: "grains.has_value", Help: "Say whether a grain exists.", Traits: function.ReadOnly,
			Params: []function.Param{path},
		}},
	}
}

func (m module) items(_ context.Context, call *registry.Call) (value.Value, error) {
	all := m.store.All().Clone()
	if call.Bool("sanitize") {
		mask(all)
	}
	return all, nil
}

func (m module) item(_ context.Context, call *registry.Call) (value.Value, error) {
	all, chosen := m.store.All(), value.NewMap()
	for _, key := range call.Rest() {
		chosen.Put(key, lookup(all, value.Str(key), call))
	}
	if call.Bool("sanitize") {
		mask(chosen)
	}
	return chosen, nil
}

func (m module) get(_ context.Context, call *registry.Call) (value.Value, error) {
	return lookup(m.store.All(), call.Text("key"), call), nil
}

func (m module) ls(context.Context, *registry.Call) (value.Value, error) {
	names := value.NewList()
	for name := range m.store.All().All() {
		names.Items = append(names.Items, name)
	}
	slices.SortFunc(names.Items, func(a, b value.Value) int { return strings.Compare(value.Str(a), value.Str(b)) })
	return names, nil
}

func (m module) hasValue(_ context.Context, call *registry.Call) (value.Value, error) {
	_, found := value.Traverse(m.store.All(), call.Text("key"), value.DefaultDelimiter)
	return value.Bool(found), nil
}

// lookup returns a copy, since whoever gets a result is free to change it.
func lookup(all *value.Map, path string, call *registry.Call) value.Value {
	if item, found := value.Traverse(all, path, call.Text("delimiter")); found {
		return value.Clone(item)
	}
	return call.Value("default")
}

func mask(grains *value.Map) {
	for name, item := range grains.All() {
		switch value.Str(name) {
		case "id", "fqdn":
			grains.Put(name, value.Text("MINION.DOMAINNAME"))
		case "host", "localhost", "nodename":
			grains.Put(name, value.Text("MINION"))
		case "domain":
			grains.Put(name, value.Text("DOMAINNAME"))
		case "serialnumber":
			serial := []rune(value.Str(item))
			shown := len(serial) * 3 / 4
			grains.Put(name, value.Text(string(serial[:shown])+strings.Repeat("X", len(serial)-shown)))
		}
	}
}
