package config

import (
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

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
