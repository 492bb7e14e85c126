// Package match has the functions that say whether a target selects this minion.
package match

import (
	"context"
	"fmt"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/module/lookup"
	"brine/internal/target"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	const onPillar = function.UsesPillar
	return render.Functions{
		one[byID](target.Glob, "a glob", "'web*'", 0),
		one[byID](target.PCRE, "a regular expression", "'web[0-9]+'", 0),
		one[byIDs](target.List, "a list of ids", "web1,web2", 0),
		one[byPath](target.Grain, "a grain's glob", "os:Debian", 0),
		one[byPath](target.GrainPCRE, "a grain's regular expression", "'os:(Debian|Ubuntu)'", 0),
		one[byPath](target.Pillar, "a pillar value's glob", "role:web", onPillar),
		one[byPath](target.PillarPCRE, "a pillar value's regular expression", "'role:(web|db)'", onPillar),
		one[byAddress](target.IPCIDR, "an address or a subnet", "192.0.2.0/24", 0),
		one[byID](target.Compound, "a compound target", "'web* and G@os:Debian'", onPillar),
		function.Define(function.Spec{
			Name: "match.filter_by", Help: "Return the first entry of a map whose key matches this minion.",
			Example: "'{web*: 80, db*: 5432}'", Traits: function.ReadOnly | onPillar | function.ReturnsPillar,
		}, filterBy),
		function.Define(function.Spec{
			Name: "match.search_by", Help: "List the keys of a map whose targets match this minion.",
			Example: "'{front: [web*], back: [db*]}'", Traits: function.ReadOnly | onPillar,
		}, searchBy),
	}
}

// question is the arguments of a function that matches one target.
type question interface {
	parts() (expression value.Value, id, delimiter string)
}

func one[A question](kind target.Kind, what, example string, traits function.Traits) render.Function {
	return function.Define(function.Spec{
		Name: "match." + string(kind), Help: "Say whether this minion matches " + what + ".",
		Example: example, Traits: function.ReadOnly | traits,
	}, func(ctx context.Context, s *render.Scope, args *A) (value.Value, error) {
		expression, id, delimiter := (*args).parts()
		matched, err := s.Matches(ctx, kind, expression, id, delimiter)
		return value.Bool(matched), err
	})
}

type subject struct {
	MinionID string `arg:"minion_id" help:"The id to match instead of this minion's."`
}

type byID struct {
	Target string `arg:"tgt,required" help:"The target."`
	subject
}

func (a byID) parts() (value.Value, string, string) {
	return value.TextOrBytes(a.Target), a.MinionID, ""
}

type byIDs struct {
	Target []value.Value `arg:"tgt,required" help:"The ids."`
	subject
}

func (a byIDs) parts() (value.Value, string, string) {
	return value.NewList(a.Target...), a.MinionID, ""
}

type byPath struct {
	Target    string `arg:"tgt,required" help:"The target."`
	Delimiter string `arg:"delimiter" default:":" help:"What separates the steps of a path."`
}

func (a byPath) parts() (value.Value, string, string) {
	return value.TextOrBytes(a.Target), "", a.Delimiter
}

type byAddress struct {
	Target string `arg:"tgt,required" help:"The target."`
}

func (a byAddress) parts() (value.Value, string, string) { return value.TextOrBytes(a.Target), "", "" }

type filterByArgs struct {
	Lookup *value.Map  `arg:"lookup,required" help:"The entries, under targets."`
	Kind   target.Kind `arg:"tgt_type" default:"compound" help:"The kind of the targets."`
	subject
	Merge      value.Value `arg:"merge" help:"A map to lay over the entry."`
	MergeLists bool        `arg:"merge_lists" default:"false" help:"Join lists instead of replacing them."`
	Default    value.Value `arg:"default" default:"default" help:"The key of the entry to use when none matches."`
}

func filterBy(ctx context.Context, s *render.Scope, args *filterByArgs) (value.Value, error) {
	entries := args.Lookup
	for key, item := range entries.All() {
		matched, err := s.Matches(ctx, args.Kind, key, args.MinionID, "")
		// The default's key need not be a valid target.
		if err != nil && key != args.Default {
			return nil, err
		}
		if matched {
			return lookup.WithMerge(ctx, item, args.Merge, args.MergeLists)
		}
	}
	return lookup.Entry(entries, args.Default), nil
}

type searchByArgs struct {
	Lookup *value.Map  `arg:"lookup,required" help:"A list of targets under each key."`
	Kind   target.Kind `arg:"tgt_type" default:"compound" help:"The kind of the targets."`
	subject
}

func searchBy(ctx context.Context, s *render.Scope, args *searchByArgs) (value.Value, error) {
	keys := value.NewList()
	for key, item := range args.Lookup.All() {
		targets, isList := item.(*value.List)
		if !isList {
			return nil, fmt.Errorf("each entry of lookup must be a list of targets, not %s", item.TypeName())
		}
		for _, expression := range targets.Items {
			matched, err := s.Matches(ctx, args.Kind, expression, args.MinionID, "")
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
