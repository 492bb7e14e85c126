package grainedit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
)

// draft is a private copy of one grain, to be changed at a path inside it.
type draft struct {
	// grain has the grain as its one entry, or is empty if there is none.
	grain *value.Map
	steps []string
}

func newDraft(all *value.Map, path, delimiter string) (draft, error) {
	steps := strings.SplitN(path, cmp.Or(delimiter, value.DefaultDelimiter), value.MaxDepth+1)
	if len(steps) > value.MaxDepth {
		return draft{}, fmt.Errorf("the key has more than %d steps", value.MaxDepth)
	}
	if steps[0] == "" {
		return draft{}, errNoName
	}
	d := draft{value.NewMap(), steps}
	name := keyFor(all, steps[0])
	if item, found := all.Lookup(name); found {
		d.grain.Put(name, value.Clone(item))
	}
	return d, nil
}

// current returns what the path leads to.
func (d draft) current() (value.Value, bool) { return d.follow(d.steps) }

func (d draft) follow(steps []string) (item value.Value, found bool) {
	item = d.grain
	for _, step := range steps {
		if item, found = value.Child(item, step); !found {
			return nil, false
		}
	}
	return item, true
}

// set stores item at the path, and makes the maps that are missing on the way.
func (d draft) set(item value.Value) error {
	for at := len(d.steps) - 1; ; at-- {
		parent, found := d.follow(d.steps[:at])
		if !found {
			item = value.NewMap().Set(d.steps[at], item)
			continue
		}
		if entries := holder(parent, d.steps[at]); entries != nil {
			entries.Put(keyFor(entries, d.steps[at]), item)
			return nil
		}
		list, isList := parent.(*value.List)
		if !isList {
			return fmt.Errorf("%q is of type %s, so it has no key %q: replace it with grains.setval",
				d.steps[at-1], parent.TypeName(), d.steps[at])
		}
		if position, ok := positionIn(list, d.steps[at]); ok {
			list.Items[position] = item
		} else {
			list.Items = append(list.Items, value.NewMap().Set(d.steps[at], item))
		}
		return nil
	}
}

// remove deletes what the path leads to.
func (d draft) remove() {
	last := len(d.steps) - 1
	parent, _ := d.follow(d.steps[:last])
	if entries := holder(parent, d.steps[last]); entries != nil {
		entries.Delete(keyFor(entries, d.steps[last]))
	} else if list, isList := parent.(*value.List); isList {
		if position, ok := positionIn(list, d.steps[last]); ok {
			list.Items = slices.Delete(list.Items, position, position+1)
		}
	}
}

// save puts the grain among those set at run time.
func (d draft) save(saved *value.Map) {
	for name, item := range d.grain.All() {
		saved.Put(name, item)
	}
}

// holder returns the map in which a step is a key: the parent itself, or the
// first map in a list that has the key.
func holder(parent value.Value, step string) *value.Map {
	if list, isList := parent.(*value.List); isList {
		for _, member := range list.Items {
			if entries, isMap := member.(*value.Map); isMap {
				if _, found := value.Child(entries, step); found {
					return entries
				}
			}
		}
	}
	entries, _ := parent.(*value.Map)
	return entries
}

// keyFor returns the key that a step reads, which may be a number or a boolean.
func keyFor(entries *value.Map, step string) value.Value {
	keys := value.NewMap()
	for key := range entries.All() {
		keys.Put(key, key)
	}
	if key, found := value.Child(keys, step); found {
		return key
	}
	return value.TextOrBytes(step)
}

func positionIn(list *value.List, step string) (int, bool) {
	position, err := strconv.Atoi(step)
	if position < 0 {
		position += len(list.Items)
	}
	return position, err == nil && position >= 0 && position < len(list.Items)
}
