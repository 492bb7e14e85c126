package budget

import (
	"cmp"
	"fmt"

	"brine/internal/value"
)

// MergeStrategy is one of Salt's ways to merge maps: smart, recurse, overwrite, list or none.
type MergeStrategy string

// Merge merges over into a copy of base. The result shares parts with over.
func (w *Walk) Merge(base, over *value.Map, strategy MergeStrategy, mergeLists bool) (*value.Map, error) {
	merged, err := w.CopyMap(base, 0)
	if err != nil {
		return nil, err
	}
	switch cmp.Or(strategy, "smart") {
	case "smart", "recurse":
		return merged, w.Update(merged, over, mergeLists, 0)
	case "none":
		return merged, w.Update(merged, over, false, 0)
	case "overwrite":
		for key, item := range over.All() {
			merged.Put(key, item)
		}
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

// Update merges over into dest, in place. dest then shares parts with over.
func (w *Walk) Update(dest, over *value.Map, mergeLists bool, depth int) error {
	err := w.Enter(depth, over.Len())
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
			item, err = oldMap, w.Update(oldMap, newMap, mergeLists, depth+1)
		case wasList && isList && mergeLists:
			item, err = w.Extended(oldList, newList, depth+1)
		}
		if err != nil {
			return err
		}
		dest.Put(key, item)
	}
	return nil
}

// Extended returns a copy of list, and after it the items of more that it lacks.
func (w *Walk) Extended(list, more *value.List, depth int) (*value.List, error) {
	merged, err := w.copyList(list, depth)
	if err != nil {
		return nil, err
	}
	known := NewSet(w.ctx, merged.Items...)
	for _, item := range more.Items {
		if !known.Has(item) {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged, known.err
}
