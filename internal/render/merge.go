package render

import (
	"cmp"
	"fmt"

	"brine/internal/value"
)

// MergeStrategy is one of Salt's ways to merge maps: smart, recurse, overwrite, list or none.
type MergeStrategy string

// Merge lays over on base, and changes neither. The result shares nothing with them.
// As in Salt, the strategy none is recurse without mergeLists: to drop base is the caller's part.
func Merge(base, over *value.Map, strategy MergeStrategy, mergeLists bool) (*value.Map, error) {
	var w walk
	over, err := w.copyMap(over, 0)
	if err != nil {
		return nil, err
	}
	return new(walk).merge(base, over, strategy, mergeLists)
}

var errTooManyItems = fmt.Errorf("the data has more than %d items", value.MaxItems)

// walk bounds the work on values that a template made, which may hold
// themselves or share parts many times over.
type walk struct {
	items int
}

func (w *walk) enter(depth, items int) error {
	if w.items += items; w.items > value.MaxItems {
		return errTooManyItems
	}
	if depth >= value.MaxDepth {
		return fmt.Errorf("lists and maps are nested more than %d deep, or one holds itself", value.MaxDepth)
	}
	return nil
}

func isModel(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Map:
		return true
	default:
		return value.IsScalar(v)
	}
}

// copy is value.Clone within the limits. Unlike jinja.Plain, it lets macros and undefined values through.
func (w *walk) copy(v value.Value, depth int) (value.Value, error) {
	switch v := v.(type) {
	case *value.List:
		return w.copyList(v, depth)
	case *value.Map:
		return w.copyMap(v, depth)
	default:
		return v, nil
	}
}

func (w *walk) copyList(list *value.List, depth int) (*value.List, error) {
	err := w.enter(depth, len(list.Items))
	if err != nil {
		return nil, err
	}
	items := make([]value.Value, len(list.Items))
	for i, item := range list.Items {
		if items[i], err = w.copy(item, depth+1); err != nil {
			return nil, err
		}
	}
	return value.NewList(items...), nil
}

func (w *walk) copyMap(m *value.Map, depth int) (*value.Map, error) {
	if err := w.enter(depth, m.Len()); err != nil {
		return nil, err
	}
	copied := value.NewMap()
	for key, item := range m.All() {
		item, err := w.copy(item, depth+1)
		if err != nil {
			return nil, err
		}
		copied.Put(key, item)
	}
	return copied, nil
}

// merge lays over on a copy of base. The result shares parts with over.
func (w *walk) merge(base, over *value.Map, strategy MergeStrategy, mergeLists bool) (*value.Map, error) {
	merged, err := w.copyMap(base, 0)
	if err != nil {
		return nil, err
	}
	switch cmp.Or(strategy, "smart") {
	case "smart", "recurse":
		return merged, w.update(merged, over, mergeLists, 0)
	case "none":
		return merged, w.update(merged, over, false, 0)
	case "overwrite":
		replaceEntries(merged, over)
	case "list":
		for key, item := range merged.All() {
			if other, found := over.Lookup(key); found {
				merged.Put(key, value.NewList(item, other))
			}
		}
	default:
		return nil, fmt.Errorf("%.40q is not a merge strategy; use smart, recurse, overwrite, list or none", strategy)
	}
	return merged, nil
}

func replaceEntries(dest, over *value.Map) {
	for key, item := range over.All() {
		dest.Put(key, item)
	}
}

// update lays over on dest, in place. dest then shares parts with over.
func (w *walk) update(dest, over *value.Map, mergeLists bool, depth int) error {
	err := w.enter(depth, over.Len())
	if err != nil {
		return err
	}
	for key, item := range over.All() {
		old, _ := dest.Lookup(key)
		oldMap, wasMap := old.(*value.Map)
		newMap, isMap := item.(*value.Map)
		oldList, wasList := old.(*value.List)
		newList, isList := item.(*value.List)
		switch {
		case wasMap && isMap:
			item, err = oldMap, w.update(oldMap, newMap, mergeLists, depth+1)
		case wasList && isList && mergeLists:
			item, err = w.extended(oldList, newList, depth+1)
		}
		if err != nil {
			return err
		}
		dest.Put(key, item)
	}
	return nil
}

// extended returns a copy of list, and after it the items of more that it lacks.
func (w *walk) extended(list, more *value.List, depth int) (*value.List, error) {
	merged, err := w.copyList(list, depth)
	if err != nil {
		return nil, err
	}
	known := newSet(merged.Items...)
	for _, item := range more.Items {
		if !known.has(item) {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged, known.err
}
