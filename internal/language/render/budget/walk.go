package budget

import (
	"context"
	"fmt"

	"brine/internal/language/jinja"
	"brine/internal/value"
)

// ErrTooManyItems is the error for data past value.MaxItems.
var ErrTooManyItems = fmt.Errorf("the data has more than %d items", value.MaxItems)

// Walk limits the work on values that a template made. Those may contain themselves,
// or share parts so often that a naive copy would never end.
type Walk struct {
	ctx   context.Context
	items int
}

// NewWalk starts a walk whose work is charged to the render of ctx. Callers pass 0 as the depth.
func NewWalk(ctx context.Context) *Walk { return &Walk{ctx: ctx} }

// What an item of a list or map costs a render.
const (
	StepsPerItem = 2
	bytesPerItem = 64
)

// Enter charges for a list or a map of so many items, at a depth of nesting.
func (w *Walk) Enter(depth, items int) error {
	if w.items += items; w.items > value.MaxItems {
		return ErrTooManyItems
	}
	if depth >= value.MaxDepth {
		return fmt.Errorf("lists and maps are nested more than %d deep, or one holds itself", value.MaxDepth)
	}
	return jinja.Charge(w.ctx, StepsPerItem*(items+1), bytesPerItem*(items+1))
}

// Copy is value.Clone within the limits. Unlike jinja.Plain, it lets macros and undefined values through.
func (w *Walk) Copy(v value.Value, depth int) (value.Value, error) {
	switch v := v.(type) {
	case *value.List:
		return w.copyList(v, depth)
	case *value.Map:
		return w.CopyMap(v, depth)
	default:
		return v, nil
	}
}

func (w *Walk) copyList(list *value.List, depth int) (*value.List, error) {
	err := w.Enter(depth, len(list.Items))
	if err != nil {
		return nil, err
	}
	items := make([]value.Value, len(list.Items))
	for i, item := range list.Items {
		if items[i], err = w.Copy(item, depth+1); err != nil {
			return nil, err
		}
	}
	return value.NewList(items...), nil
}

// CopyMap is Copy for a map.
func (w *Walk) CopyMap(m *value.Map, depth int) (*value.Map, error) {
	if err := w.Enter(depth, m.Len()); err != nil {
		return nil, err
	}
	copied := value.NewMap()
	for key, item := range m.All() {
		item, err := w.Copy(item, depth+1)
		if err != nil {
			return nil, err
		}
		copied.Put(key, item)
	}
	return copied, nil
}

// Visit charges the render for a value that was made by other means. onMap may be nil.
func (w *Walk) Visit(v value.Value, depth int, onMap func(*value.Map)) error {
	switch v := v.(type) {
	case *value.List:
		err := w.Enter(depth, len(v.Items))
		for i := 0; i < len(v.Items) && err == nil; i++ {
			err = w.Visit(v.Items[i], depth+1, onMap)
		}
		return err
	case *value.Map:
		if err := w.Enter(depth, v.Len()); err != nil {
			return err
		}
		if onMap != nil {
			onMap(v)
		}
		for _, item := range v.All() {
			if err := w.Visit(item, depth+1, onMap); err != nil {
				return err
			}
		}
	}
	return nil
}
