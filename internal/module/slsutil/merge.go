package slsutil

import (
	"context"
	"fmt"

	"brine/internal/language/render"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

type merging struct {
	Strategy   budget.MergeStrategy `arg:"strategy" default:"smart" help:"smart, recurse, overwrite, list or none."`
	Renderer   string               `arg:"renderer" default:"yaml" help:"Accepted as in Salt; it has no effect."`
	MergeLists bool                 `arg:"merge_lists" default:"false" help:"Join lists instead of replacing them."`
}

type mergeArgs struct {
	ObjA *value.Map `arg:"obj_a,required" help:"The base."`
	ObjB *value.Map `arg:"obj_b,required" help:"What is laid over it."`
	merging
}

func merge(ctx context.Context, _ *render.Scope, args *mergeArgs) (value.Value, error) {
	return budget.NewWalk(ctx).Merge(args.ObjA, args.ObjB, args.Strategy, args.MergeLists)
}

type mergeAllArgs struct {
	Lst []value.Value `arg:"lst,required" help:"The maps."`
	merging
}

func mergeAll(ctx context.Context, _ *render.Scope, args *mergeAllArgs) (value.Value, error) {
	w := budget.NewWalk(ctx)
	merged := value.NewMap()
	for i, item := range args.Lst {
		over, isMap := item.(*value.Map)
		if !isMap {
			return nil, fmt.Errorf("item %d of lst must be a map, not %s", i+1, item.TypeName())
		}
		var err error
		if merged, err = w.Merge(merged, over, args.Strategy, args.MergeLists); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

type updateArgs struct {
	Dest            *value.Map `arg:"dest,required" help:"The map to change."`
	Upd             *value.Map `arg:"upd,required" help:"What is laid over it."`
	RecursiveUpdate bool       `arg:"recursive_update" default:"true" help:"Merge the maps inside too."`
	MergeLists      bool       `arg:"merge_lists" default:"false" help:"Join lists instead of replacing them."`
}

func update(ctx context.Context, _ *render.Scope, args *updateArgs) (value.Value, error) {
	dest := args.Dest
	if !args.RecursiveUpdate {
		for key, item := range args.Upd.All() {
			dest.Put(key, item)
		}
		return dest, nil
	}
	return dest, budget.NewWalk(ctx).Update(dest, args.Upd, args.MergeLists, 0)
}
