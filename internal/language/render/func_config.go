package render

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/value"
)

func configFunctions() []Function {
	omitOpts := flag("omit_opts", false, "Skip the configuration.")
	omitGrains := flag("omit_grains", false, "Skip the grains.")
	omitPillar := flag("omit_pillar", false, "Skip the pillar.")
	omitMaster := flag("omit_master", false, "Skip the pillar's key master.")
	return []Function{
		define("config.get", "Return a value from the configuration, the grains or the pillar, whichever has it first.", configGet,
			keyParam(), defaultParam(), delimiterParam(),
			optional("merge", function.Any, nil, "Merge what all of them have: recurse or overwrite."),
			omitOpts, omitPillar, omitMaster, omitGrains).withPillar(),
		define("config.option", "Like config.get, for a top key that is not a path.", configOption,
			required("value", function.Text, "The key."), defaultParam(), omitOpts, omitGrains, omitPillar, omitMaster,
			flag("omit_all", false, "Skip them all."),
			flag("wildcard", false, "Take the key as a glob, and return a map of the matches.")).withPillar(),
	}
}

// configSources returns the maps to search, the strongest first.
func (s *Scope) configSources(args function.Args) []*value.Map {
	underMaster, _ := s.Pillar.Get("master")
	master, _ := underMaster.(*value.Map)
	sources := []*value.Map{s.Opts, s.Grains, s.Pillar, master}
	for i, omit := range []string{"omit_opts", "omit_grains", "omit_pillar", "omit_master"} {
		if args.Bool(omit) {
			sources[i] = nil
		}
	}
	return sources
}

func configGet(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	sources := s.configSources(args)
	if args.Has("merge") {
		strategy := MergeStrategy("recurse")
		if args.Value("merge") == value.Text("overwrite") {
			strategy = "overwrite"
		}
		merged, err := mergeSources(ctx, sources, args, strategy, s.flagOption("pillar_merge_lists"))
		if err != nil {
			return nil, err
		}
		sources = []*value.Map{merged}
	}
	for _, source := range sources {
		item, found := value.Traverse(source, args.Text("key"), args.Text("delimiter"))
		if text, _ := item.(value.Text); strings.HasPrefix(string(text), "sdb://") {
			return nil, errors.New("the value is an sdb:// reference, which is not supported; put the value itself in the pillar")
		}
		if found {
			return item, nil
		}
	}
	return args.Value("default"), nil
}

// mergeSources merges only the top key that the call reads.
func mergeSources(ctx context.Context, sources []*value.Map, args function.Args, strategy MergeStrategy, mergeLists bool) (*value.Map, error) {
	top, _, _ := strings.Cut(args.Text("key"), args.Text("delimiter"))
	merged := value.NewMap()
	for _, source := range slices.Backward(sources) {
		if item, found := value.Child(source, top); found {
			var err error
			if merged, err = newWalk(ctx).merge(merged, value.NewMap().Set(top, item), strategy, mergeLists); err != nil {
				return nil, err
			}
		}
	}
	return merged, nil
}

func configOption(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	sources, key, wildcard := s.configSources(args), args.Text("value"), args.Bool("wildcard")
	if args.Bool("omit_all") {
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
	hasDefault := args.Has("default") && args.Value("default") != value.None{}
	switch {
	case matches.Len() == 0 && hasDefault:
		return args.Value("default"), nil
	case wildcard:
		return matches, nil
	case matches.Len() == 0:
		return value.Text(""), nil
	default:
		return entryOrNone(matches, value.Text(key)), nil
	}
}
