// Package config has the functions that look for a setting in the configuration, the grains and the pillar.
package config

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/language/render"
	"brine/internal/language/render/budget"
	"brine/internal/module/lookup"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	const traits = function.ReadOnly | function.UsesPillar | function.ShowsPillar
	return render.Functions{
		function.Define(function.Spec{
			Name:    "config.get",
			Help:    "Return a value from the configuration, the grains or the pillar, whichever has it first.",
			Example: "ntp:server", Traits: traits,
		}, get),
		function.Define(function.Spec{
			Name: "config.option", Help: "Like config.get, for a top key that is not a path.",
			Example: "master", Traits: traits,
		}, option),
	}
}

// sourcesOf returns the maps to search, the strongest first. One that is omitted is nil.
func sourcesOf(s *render.Scope, omitOpts, omitGrains, omitPillar, omitMaster bool) []*value.Map {
	underMaster, _ := s.Pillar.Get("master")
	master, _ := underMaster.(*value.Map)
	sources := []*value.Map{s.Opts, s.Grains, s.Pillar, master}
	for i, omit := range []bool{omitOpts, omitGrains, omitPillar, omitMaster} {
		if omit {
			sources[i] = nil
		}
	}
	return sources
}

type getArgs struct {
	Key string `arg:"key,required" help:"A key, or a path such as site:rack."`
	lookup.Options
	Merge      function.Optional[value.Value] `arg:"merge" help:"Merge what all of them have: recurse or overwrite."`
	OmitOpts   bool                           `arg:"omit_opts" default:"false" help:"Skip the configuration."`
	OmitPillar bool                           `arg:"omit_pillar" default:"false" help:"Skip the pillar."`
	OmitMaster bool                           `arg:"omit_master" default:"false" help:"Skip the pillar's key master."`
	OmitGrains bool                           `arg:"omit_grains" default:"false" help:"Skip the grains."`
}

func get(ctx context.Context, s *render.Scope, args *getArgs) (value.Value, error) {
	sources := sourcesOf(s, args.OmitOpts, args.OmitGrains, args.OmitPillar, args.OmitMaster)
	if args.Merge.Given {
		strategy := budget.MergeStrategy("recurse")
		if args.Merge.Value == value.Text("overwrite") {
			strategy = "overwrite"
		}
		merged, err := mergeSources(ctx, sources, args, strategy, lookup.Flag(s, "pillar_merge_lists"))
		if err != nil {
			return nil, err
		}
		sources = []*value.Map{merged}
	}
	for _, source := range sources {
		item, found := value.Traverse(source, args.Key, args.Delimiter)
		if text, _ := item.(value.Text); strings.HasPrefix(string(text), "sdb://") {
			return nil, errors.New("the value is an sdb:// reference, which is not supported; " +
				"put the value itself in the pillar")
		}
		if found {
			return item, nil
		}
	}
	return args.Default.Value, nil
}

// mergeSources merges only the top key that the call reads.
func mergeSources(
	ctx context.Context, sources []*value.Map, args *getArgs, strategy budget.MergeStrategy, mergeLists bool,
) (*value.Map, error) {
	top, _, _ := strings.Cut(args.Key, args.Delimiter)
	merged := value.NewMap()
	for _, source := range slices.Backward(sources) {
		if item, found := value.Child(source, top); found {
			var err error
			merged, err = budget.NewWalk(ctx).Merge(merged, value.NewMap().Set(top, item), strategy, mergeLists)
			if err != nil {
				return nil, err
			}
		}
	}
	return merged, nil
}

type optionArgs struct {
	Value      string                         `arg:"value,required" help:"The key."`
	Default    function.Optional[value.Value] `arg:"default" default:"''" help:"The answer for a key that is not there."`
	OmitOpts   bool                           `arg:"omit_opts" default:"false" help:"Skip the configuration."`
	OmitGrains bool                           `arg:"omit_grains" default:"false" help:"Skip the grains."`
	OmitPillar bool                           `arg:"omit_pillar" default:"false" help:"Skip the pillar."`
	OmitMaster bool                           `arg:"omit_master" default:"false" help:"Skip the pillar's key master."`
	OmitAll    bool                           `arg:"omit_all" default:"false" help:"Skip them all."`
	Wildcard   bool                           `arg:"wildcard" default:"false" help:"Take the key as a glob, and return a map of the matches."`
}

func option(_ context.Context, s *render.Scope, args *optionArgs) (value.Value, error) {
	sources := sourcesOf(s, args.OmitOpts, args.OmitGrains, args.OmitPillar, args.OmitMaster)
	key, wildcard := args.Value, args.Wildcard
	if args.OmitAll {
		sources = nil
	}
	matches := value.NewMap()
	for _, source := range slices.Backward(sources) {
		if wildcard {
			for name, item := range source.All() {
				if glob.Match(key, value.Str(name)) {
					matches.Put(name, item)
				}
			}
		} else if item, found := source.Get(key); found {
			matches.Set(key, item)
		}
	}
	hasDefault := args.Default.Given && args.Default.Value != value.None{}
	switch {
	case matches.Len() == 0 && hasDefault:
		return args.Default.Value, nil
	case wildcard:
		return matches, nil
	case matches.Len() == 0:
		return value.Text(""), nil
	default:
		return lookup.Entry(matches, value.Text(key)), nil
	}
}
