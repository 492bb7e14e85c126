package render

import (
	"context"
	"math"

	"brine/internal/language/jinja"
	"brine/internal/language/serialize"
	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

// set tells equal values apart in constant time. As in Python, 1, 1.0 and True are one.
type set struct {
	ctx     context.Context
	members map[setKey]bool
	// err is the first failure, such as a list that holds itself.
	err error
}

// setKey is a scalar, or the spelling of anything else.
type setKey struct {
	scalar   value.Value
	spelling string
}

func newSet(ctx context.Context, items ...value.Value) *set {
	s := &set{ctx: ctx, members: make(map[setKey]bool, len(items))}
	for _, item := range items {
		s.add(item)
	}
	return s
}

// add reports whether the item is new.
func (s *set) add(item value.Value) bool {
	key := s.key(item)
	isNew := !s.members[key]
	s.members[key] = true
	return isNew
}

func (s *set) has(item value.Value) bool { return s.members[s.key(item)] }

func (s *set) key(item value.Value) setKey {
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
