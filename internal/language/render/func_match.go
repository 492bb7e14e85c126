package render

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/target"
	"brine/internal/value"
)

func matchFunctions() []Function {
	minionID := optional("minion_id", function.Text, nil, "The id to match instead of this minion's.")
	kind := optional("tgt_type", function.Text, value.Text(target.Compound), "The kind of the targets.")
	one := func(kind target.Kind, help string, more ...function.Param) Function {
		expression := required("tgt", function.Text, "The target.")
		if kind == target.List {
			expression.Type = function.List
		}
		return define("match."+string(kind), "Say whether this minion matches "+help+".", matchOne(kind, more),
			append([]function.Param{expression}, more...)...)
	}
	return []Function{
		one(target.Glob, "a glob", minionID),
		one(target.PCRE, "a regular expression", minionID),
		one(target.List, "a list of ids", minionID),
		one(target.Grain, "a grain's glob", delimiterParam()),
		one(target.GrainPCRE, "a grain's regular expression", delimiterParam()),
		one(target.Pillar, "a pillar value's glob", delimiterParam()).withPillar(),
		one(target.PillarPCRE, "a pillar value's regular expression", delimiterParam()).withPillar(),
		one(target.IPCIDR, "an address or a subnet"),
		one(target.Compound, "a compound target", minionID).withPillar(),
		define("match.filter_by", "Return the first entry of a map whose key matches this minion.", matchFilterBy,
			required("lookup", function.Map, "The entries, under targets."), kind, minionID,
			optional("merge", function.Any, nil, "A map to lay over the entry."),
			flag("merge_lists", false, "Join lists instead of replacing them."),
			optional("default", function.Any, value.Text("default"), "The key of the entry to use when none matches.")).withPillar(),
		define("match.search_by", "List the keys of a map whose targets match this minion.", matchSearchBy,
			required("lookup", function.Map, "A list of targets under each key."), kind, minionID).withPillar(),
	}
}

func matchOne(kind target.Kind, extra []function.Param) runFunc {
	return func(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
		given := map[string]string{}
		for _, param := range extra {
			given[param.Name] = args.Text(param.Name)
		}
		matched, err := s.matches(ctx, kind, args.Value("tgt"), given["minion_id"], given["delimiter"])
		return value.Bool(matched), err
	}
}

// matches takes a list only as the ids of a list target.
func (s *Scope) matches(ctx context.Context, kind target.Kind, expression value.Value, id, delimiter string) (bool, error) {
	parts := []value.Value{expression}
	if list, isList := expression.(*value.List); isList && kind == target.List {
		parts = list.Items
	}
	words := make([]string, len(parts))
	for i, part := range parts {
		if !value.IsScalar(part) {
			return false, fmt.Errorf("a target must be text, not %s", part.TypeName())
		}
		words[i] = value.Str(part)
	}
	text := strings.Join(words, ",")
	if text == "" {
		// That is what pillar.get gives for a target that is not set.
		return false, nil
	}
	matched := false
	err := search(ctx, text, func() (err error) {
		matched, err = s.matchesText(ctx, kind, text, id, delimiter)
		return err
	})
	return matched, err
}

func (s *Scope) matchesText(ctx context.Context, kind target.Kind, text, id, delimiter string) (bool, error) {
	parsed, err := target.Parse(kind, text, target.Options{
		Delimiter: delimiter, Nodegroups: s.Nodegroups, Budget: target.NewBudget(ctx),
	})
	if err != nil {
		return false, err
	}
	// Matching trusts its data to be within the limits, and a template may have changed it.
	minion := target.Minion{ID: cmp.Or(id, s.ID)}
	if s.Grains.Watched() {
		// A copy would count as a read of every grain.
		minion.Grains = s.Grains
	} else if parsed.NeedsGrains() {
		minion.Grains, err = plainMap(ctx, s.Grains)
	}
	if parsed.NeedsPillar() && err == nil {
		minion.Pillar, err = plainMap(ctx, s.Pillar)
	}
	if err != nil {
		return false, err
	}
	return parsed.Match(minion)
}

func matchFilterBy(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	entries := args.Map("lookup")
	for key, item := range entries.All() {
		matched, err := s.matches(ctx, target.Kind(args.Text("tgt_type")), key, args.Text("minion_id"), "")
		// The default's key need not be a valid target.
		if err != nil && key != args.Value("default") {
			return nil, err
		}
		if matched {
			return withMerge(ctx, item, args, args.Bool("merge_lists"))
		}
	}
	return entryOrNone(entries, args.Value("default")), nil
}

func matchSearchBy(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	keys := value.NewList()
	for key, item := range args.Map("lookup").All() {
		targets, isList := item.(*value.List)
		if !isList {
			return nil, fmt.Errorf("each entry of lookup must be a list of targets, not %s", item.TypeName())
		}
		for _, expression := range targets.Items {
			matched, err := s.matches(ctx, target.Kind(args.Text("tgt_type")), expression, args.Text("minion_id"), "")
			if err != nil {
				return nil, err
			}
			if matched {
				keys.Items = append(keys.Items, key)
			}
		}
	}
	if len(keys.Items) == 0 {
		return value.None{}, nil
	}
	return keys, nil
}
