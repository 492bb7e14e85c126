package budget

import (
	"context"
	"math"

	"brine/internal/language/jinja"
	"brine/internal/language/serialize"
	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

// Set is a set of any values, with lookups in constant time. As in Python, 1, 1.0 and True are equal.
type Set struct {
	ctx     context.Context
	members map[setKey]bool
	// err is the first failure, such as a list that holds itself.
	err error
}

// setKey is a scalar, or else the value written as YAML.
type setKey struct {
	scalar   value.Value
	spelling string
}

// NewSet returns a set of the items. Its work is charged to the render of ctx.
func NewSet(ctx context.Context, items ...value.Value) *Set {
	s := &Set{ctx: ctx, members: make(map[setKey]bool, len(items))}
	for _, item := range items {
		s.Add(item)
	}
	return s
}

// Add adds an item, and reports whether it is new.
func (s *Set) Add(item value.Value) bool {
	key := s.key(item)
	isNew := !s.members[key]
	s.members[key] = true
	return isNew
}

// Err returns the first failure of Add or Has. Check it after using the set.
func (s *Set) Err() error { return s.err }

// Has reports whether the set has an item.
func (s *Set) Has(item value.Value) bool { return s.members[s.key(item)] }

func (s *Set) key(item value.Value) setKey {
	switch item := item.(type) {
	case value.Bool:
		if item {
			return setKey{scalar: value.Int(1)}
		}
		return setKey{scalar: value.Int(0)}
	case value.Float:
		if number := float64(item); number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return setKey{scalar: value.Int(item)}
		}
	}
	if value.IsScalar(item) {
		return setKey{scalar: item}
	}
	if s.err != nil {
		return setKey{}
	}
	var spelling string
	// A copy shares no parts, so it gets no anchors.
	if item, s.err = NewWalk(s.ctx).Copy(item, 0); s.err == nil {
		spelling, s.err = serialize.YAML(item, serialize.YAMLOptions{Layout: yamlwriter.Flow, Width: -1})
	}
	if s.err == nil {
		s.err = jinja.Charge(s.ctx, len(spelling), len(spelling))
	}
	return setKey{spelling: spelling}
}
