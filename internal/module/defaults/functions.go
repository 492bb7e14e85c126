// Package defaults has the functions with which a formula reads its defaults, and merges settings over them.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	const pure = function.ReadOnly | function.ReturnsPillar
	return render.Functions{
		function.Define(function.Spec{
			Name: "defaults.get", Help: "Return a value from a formula's defaults.yaml or defaults.json.",
			Example: "ntp:servers", Traits: function.ReturnsPillar,
		}, get),
		function.Define(function.Spec{
			Name: "defaults.merge", Help: "Lay one map over another, in place.",
			Example: "'{a: 1}' '{b: 2}'", Traits: pure,
		}, merge),
		function.Define(function.Spec{
			Name: "defaults.update", Help: "Lay each entry of a map over a copy of the same defaults, in place.",
			Example: "'{web: {}, db: {port: 5432}}' '{port: 80}'", Traits: pure,
		}, update),
		function.Define(function.Spec{
			Name: "defaults.deepcopy", Help: "Return a copy that shares nothing with a value.",
			Example: "'{a: [1]}'", Traits: pure,
		}, deepCopy),
	}
}

type getArgs struct {
	Key     string      `arg:"key,required" help:"The formula's folder, and then a path, such as ntp:servers."`
	Default value.Value `arg:"default" default:"''" help:"The answer for a key that is not there."`
}

func get(ctx context.Context, s *render.Scope, args *getArgs) (value.Value, error) {
	formula, key, _ := strings.Cut(args.Key, value.DefaultDelimiter)
	for _, format := range []render.Format{render.FormatYAML, render.FormatJSON} {
		file, source, err := s.ReadURL(ctx, "salt://"+formula+"/defaults."+string(format), "")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		defaults, err := s.ReadData(ctx, file, source, format)
		if err != nil {
			return nil, err
		}
		if !value.Truthy(defaults) {
			defaults = value.NewMap()
		}
		if key == "" {
			return defaults, nil
		}
		if item, found := value.Traverse(defaults, key, ""); found {
			return item, nil
		}
		break
	}
	if key == "" {
		return value.None{}, nil
	}
	return args.Default, nil
}

type options struct {
	InPlace     bool `arg:"in_place" default:"true" help:"Change dest itself instead of a copy."`
	ConvertNone bool `arg:"convert_none" default:"true" help:"Take None as an empty map."`
}

// destination returns the map to change.
func (o options) destination(ctx context.Context, given value.Value) (*value.Map, error) {
	if given == (value.None{}) && o.InPlace {
		return nil, errors.New("dest is None, which cannot change in place; add in_place=False and use the result")
	}
	dest, err := o.asMap(given, "dest")
	if err != nil || o.InPlace {
		return dest, err
	}
	return budget.NewWalk(ctx).CopyMap(dest, 0)
}

func (o options) asMap(v value.Value, name string) (*value.Map, error) {
	if m, isMap := v.(*value.Map); isMap {
		return m, nil
	}
	if v == (value.None{}) && o.ConvertNone {
		return value.NewMap(), nil
	}
	return nil, fmt.Errorf("%s must be a map, not %s", name, v.TypeName())
}

type mergeArgs struct {
	Dest       value.Value `arg:"dest,required" help:"The map to change."`
	Src        value.Value `arg:"src,required" help:"What is laid over it."`
	MergeLists bool        `arg:"merge_lists" default:"false" help:"Join lists instead of replacing them."`
	options
}

func merge(ctx context.Context, _ *render.Scope, args *mergeArgs) (value.Value, error) {
	dest, err := args.destination(ctx, args.Dest)
	if err != nil {
		return nil, err
	}
	over, err := args.asMap(args.Src, "src")
	if err != nil {
		return nil, err
	}
	return dest, budget.NewWalk(ctx).Update(dest, over, args.MergeLists, 0)
}

type updateArgs struct {
	Dest       value.Value `arg:"dest,required" help:"A map of maps."`
	Defaults   value.Value `arg:"defaults,required" help:"The defaults of each."`
	MergeLists bool        `arg:"merge_lists" default:"true" help:"Join lists instead of replacing them."`
	options
}

func update(ctx context.Context, _ *render.Scope, args *updateArgs) (value.Value, error) {
	dest, err := args.destination(ctx, args.Dest)
	if err != nil {
		return nil, err
	}
	defaults, err := args.asMap(args.Defaults, "defaults")
	if err != nil {
		return nil, err
	}
	w := budget.NewWalk(ctx)
	for key, item := range dest.All() {
		own, err := args.asMap(item, "each entry of dest")
		if err == nil {
			own, err = w.Merge(defaults, own, "recurse", args.MergeLists)
		}
		if err != nil {
			return nil, err
		}
		dest.Put(key, own)
	}
	return dest, nil
}

type deepCopyArgs struct {
	Source value.Value `arg:"source,required" help:"The value."`
}

func deepCopy(ctx context.Context, _ *render.Scope, args *deepCopyArgs) (value.Value, error) {
	return budget.NewWalk(ctx).Copy(args.Source, 0)
}
