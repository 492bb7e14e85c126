package config

import (
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// key is one row of a daemon's table. Where two keys share a field, the later row wins.
type key struct {
	name string
	// isMap marks a key whose entries add up over the files of the .d folder.
	isMap bool
	reset func()
	set   func(*yamlvalue.Node) error
}

// reader checks a key's value. Its error reads on from the key's name.
type reader[T any] func(*yamlvalue.Node) (T, error)

func newKey[T any](name string, field *T, fallback T, read reader[T]) key {
	return key{
		name:  name,
		reset: func() { *field = fallback },
		set: func(node *yamlvalue.Node) (err error) {
			*field, err = read(node)
			return err
		},
	}
}

func newMapKey[T any](name string, field *T, fallback T, read reader[T]) key {
	row := newKey(name, field, fallback, read)
	row.isMap = true
	return row
}

func setDefaults(keys []key) {
	for _, row := range keys {
		row.reset()
	}
}

func names(keys []key) []string {
	all := make([]string, len(keys))
	for i, row := range keys {
		all[i] = row.name
	}
	return all
}

// merge lays one file's value over another's as Salt does: maps merge at every
// level, lists gain the items that they lack, and anything else is replaced.
func merge(earlier, later *yamlvalue.Node) *yamlvalue.Node {
	switch {
	case isMap(earlier) && isMap(later):
		return mergeMaps(earlier, later)
	case isList(earlier) && isList(later):
		return mergeLists(earlier, later)
	default:
		return later
	}
}

func mergeMaps(earlier, later *yamlvalue.Node) *yamlvalue.Node {
	mapping := value.NewMap()
	merged := &yamlvalue.Node{Line: later.Line, Value: mapping}
	positions := map[string]int{}
	for _, source := range []*yamlvalue.Node{earlier, later} {
		for _, entry := range source.Entries {
			if at, found := positions[entry.Key.Text]; found {
				merged.Entries[at].Item = merge(merged.Entries[at].Item, entry.Item)
			} else {
				positions[entry.Key.Text] = len(merged.Entries)
				merged.Entries = append(merged.Entries, entry)
			}
		}
	}
	for _, entry := range merged.Entries {
		mapping.Put(entry.Key.Value, entry.Item.Value)
	}
	return merged
}

func mergeLists(earlier, later *yamlvalue.Node) *yamlvalue.Node {
	list := value.NewList()
	merged := &yamlvalue.Node{Line: later.Line, Value: list}
	add := func(item *yamlvalue.Node) {
		merged.Items, list.Items = append(merged.Items, item), append(list.Items, item.Value)
	}
	present := map[string]bool{}
	for _, item := range earlier.Items {
		present[value.Repr(item.Value)] = true
		add(item)
	}
	for _, item := range later.Items {
		if !present[value.Repr(item.Value)] {
			add(item)
		}
	}
	return merged
}

func isMap(node *yamlvalue.Node) bool {
	_, ok := node.Value.(*value.Map)
	return ok
}

func isList(node *yamlvalue.Node) bool {
	_, ok := node.Value.(*value.List)
	return ok
}

func isNone(node *yamlvalue.Node) bool { return node.Value == value.None{} }
