package render

import (
	"context"

	"brine/internal/language/render/budget"
	"brine/internal/value"
)

// Merge merges over into a copy of base, and changes neither. The result shares nothing with them.
// As in Salt, the strategy none is recurse without mergeLists: dropping base is up to the caller.
func Merge(base, over *value.Map, strategy budget.MergeStrategy, mergeLists bool) (*value.Map, error) {
	ctx := context.Background()
	over, err := budget.NewWalk(ctx).CopyMap(over, 0)
	if err != nil {
		return nil, err
	}
	return budget.NewWalk(ctx).Merge(base, over, strategy, mergeLists)
}
