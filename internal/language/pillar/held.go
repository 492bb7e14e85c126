package pillar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/value"
)

// maxNamed limits the grains that a HeldError's message names.
const maxNamed = 8

// HeldError says that a pillar reads grains whose changes are not approved.
type HeldError struct {
	ID string
	// Grains is sorted.
	Grains []string
}

func (e *HeldError) Error() string {
	var names []string
	for _, name := range e.Grains[:min(len(e.Grains), maxNamed)] {
		names = append(names, fmt.Sprintf("%.40q", name))
	}
	what := "the grain " + names[0] + ", which has"
	if more := len(e.Grains) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	if len(names) > 1 {
		what = "the grains " + strings.Join(names, ", ") + ", which have"
	}
	return fmt.Sprintf("the pillar is held, since it reads %s changed without approval. "+
		"On the master, see `ctl grains pending`, and accept the change with `ctl grains approve %s`", what, e.ID)
}

// SameGrain reports whether two values of a grain are equal. Unlike for value.Equal, NaN equals NaN.
func SameGrain(a, b value.Value) bool { return value.Equal(a, b) || value.Repr(a) == value.Repr(b) }

// unapprovedReads collects the changed grains that one rendering reads. Templates only ever see the approved
// values, so even a read that is missed here cannot let a minion choose its pillar.
type unapprovedReads struct {
	grains map[string]bool
}

// watch records each read of approved for which claimed has a different value. It descends into
// nested maps, so that a new interface does not hold back a pillar that reads only eth0. grain
// is the top-level grain that the two maps belong to, or nil.
func (r *unapprovedReads) watch(approved, claimed *value.Map, grain value.Value) {
	changed := map[value.Value]bool{}
	grainOf := func(key value.Value) value.Value {
		if grain == nil {
			return key
		}
		return grain
	}
	for key := range claimed.All() {
		if _, found := approved.Lookup(key); !found {
			changed[key] = true
		}
	}
	watchesPart := false
	for key, item := range approved.All() {
		other, found := claimed.Lookup(key)
		inner, isMap := item.(*value.Map)
		otherInner, otherIsMap := other.(*value.Map)
		switch {
		case isMap && otherIsMap && inner.Size() > 0 && otherInner.Size() > 0:
			r.watch(inner, otherInner, grainOf(key))
			watchesPart = watchesPart || inner.Watched()
		case !found || !SameGrain(item, other):
			changed[key] = true
		}
	}
	if len(changed) == 0 && !watchesPart {
		return
	}
	if r.grains == nil {
		r.grains = map[string]bool{}
	}
	approved.Watch(func(key value.Value) {
		if key == nil {
			for each := range changed {
				r.grains[value.Str(grainOf(each))] = true
			}
			changed = nil
		} else if value.IsScalar(key) && changed[key] {
			r.grains[value.Str(grainOf(key))] = true
		}
	})
}

// held returns nil unless a changed grain has been read.
func (r *unapprovedReads) held(id string) error {
	if len(r.grains) == 0 {
		return nil
	}
	return &HeldError{ID: id, Grains: slices.Sorted(maps.Keys(r.grains))}
}
