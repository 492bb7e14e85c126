package lookup

import (
	"context"
	"fmt"
	"strings"

	"brine/internal/glob"
	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

// Entries is the first argument of grains.filter_by and pillar.filter_by.
type Entries struct {
	LookupDict *value.Map `arg:"lookup_dict,required" help:"The entries, under keys that may be globs."`
}

// Filter has their last arguments.
type Filter struct {
	Merge   value.Value `arg:"merge" help:"A map to lay over the entry."`
	Default value.Value `arg:"default" default:"default" help:"The key of the entry to use when none matches."`
	Base    value.Value `arg:"base" help:"The key of an entry to lay the picked one over."`
}

// Pick returns the entry whose key matches the value at a path in data. Without Base, the result is that
// entry itself and not a copy, and Merge changes it in place. Salt does the same, and formulas depend on it.
func (f Filter) Pick(ctx context.Context, entries, data *value.Map, path string) (value.Value, error) {
	picked, err := pickEntry(ctx, entries, data, path)
	if err != nil {
		return nil, err
	}
	if picked == (value.None{}) {
		if err := jinja.Defined(f.Default); err != nil {
			return nil, err
		}
		picked = Entry(entries, f.Default)
	}
	if value.Truthy(f.Base) {
		if picked, err = overBase(ctx, Entry(entries, f.Base), picked); err != nil {
			return nil, err
		}
	}
	return WithMerge(ctx, picked, f.Merge, false)
}

func pickEntry(ctx context.Context, entries, data *value.Map, path string) (value.Value, error) {
	var candidates []value.Value
	if selector, found := value.Traverse(data, path, ""); found {
		candidates = []value.Value{selector}
		if list, isList := selector.(*value.List); isList {
			candidates = list.Items
		}
	}
	for _, candidate := range candidates {
		text, err := jinja.Str(ctx, candidate)
		if err != nil {
			return nil, err
		}
		for key, item := range entries.All() {
			pattern := value.Str(key)
			// Only a star makes a glob read the text more than once.
			if err := jinja.Charge(ctx, 1+strings.Count(pattern, "*")*len(pattern)*(len(text)/16), 0); err != nil {
				return nil, err
			}
			if !glob.Match(pattern, text) {
				continue
			}
			if item != (value.None{}) {
				return item, nil
			}
			break
		}
	}
	return value.None{}, nil
}

func overBase(ctx context.Context, base, picked value.Value) (value.Value, error) {
	if picked == (value.None{}) {
		return base, nil
	}
	baseMap, isMap := base.(*value.Map)
	if !isMap {
		return picked, nil
	}
	over, isMap := picked.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("the base is a map, so the entry that was picked must be one too, not %s",
			picked.TypeName())
	}
	return budget.NewWalk(ctx).Merge(baseMap, over, "recurse", false)
}

// WithMerge lays a copy of merge over picked, in place. Any empty value,
// such as the "" of a failed pillar.get, counts as an empty map.
func WithMerge(ctx context.Context, picked, merge value.Value, mergeLists bool) (value.Value, error) {
	over, isMap := merge.(*value.Map)
	switch {
	case !value.Truthy(merge):
		return picked, nil
	case !isMap:
		return nil, fmt.Errorf("merge must be a map, not %s", merge.TypeName())
	case picked == value.None{}:
		return over, nil
	}
	dest, isMap := picked.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("merge needs the entry that was picked to be a map, not %s", picked.TypeName())
	}
	over, err := budget.NewWalk(ctx).CopyMap(over, 0)
	if err != nil {
		return nil, err
	}
	return dest, budget.NewWalk(ctx).Update(dest, over, mergeLists, 0)
}
