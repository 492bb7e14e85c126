package test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
)

type checkPillarArgs struct {
	nameArgs
	Present    function.OneOrMore `arg:"present" help:"Keys, such as a:b, that must be set."`
	Boolean    function.OneOrMore `arg:"boolean" help:"Keys, such as a:b, that must be true or false."`
	Integer    function.OneOrMore `arg:"integer" help:"Keys, such as a:b, that must be a whole number."`
	String     function.OneOrMore `arg:"string" help:"Keys, such as a:b, that must be text."`
	Listing    function.OneOrMore `arg:"listing" help:"Keys, such as a:b, that must be a list."`
	Dictionary function.OneOrMore `arg:"dictionary" help:"Keys, such as a:b, that must be a map."`
	Verbose    bool               `arg:"verbose" help:"Also list the keys that pass."`
}

func checkPillar(_ context.Context, host *module.Host, args *checkPillarArgs) (state.Plan, error) {
	var faults, passes []string
	for _, kind := range []struct {
		keys   function.OneOrMore
		wanted string
		// sample is a value of the wanted type, or nil if any type will do.
		sample value.Value
	}{
		{args.Present, "set", nil},
		{args.Boolean, "true or false", value.Bool(false)},
		{args.Integer, "a whole number", value.Int(0)},
		{args.String, "text", value.Text("")},
		{args.Listing, "a list", value.NewList()},
		{args.Dictionary, "a map", value.NewMap()},
	} {
		for _, key := range texts(kind.keys) {
			switch item, found := value.Traverse(host.Scope.Pillar, key, ""); {
			case !found || item == value.None{}:
				faults = append(faults, fmt.Sprintf("The pillar has no key %q", key))
			case kind.sample != nil && item.TypeName() != kind.sample.TypeName():
				faults = append(faults,
					fmt.Sprintf("The pillar key %q must be %s, not %s", key, kind.wanted, item.TypeName()))
			default:
				passes = append(passes, fmt.Sprintf("The pillar key %q is %s", key, kind.wanted))
			}
		}
	}
	if len(faults)+len(passes) == 0 {
		return state.Plan{}, errors.New("there is no key to check: " +
			"give present, boolean, integer, string, listing or dictionary")
	}
	lines := faults
	if args.Verbose {
		lines = append(lines, passes...)
	}
	if len(faults) > 0 {
		return state.Plan{}, errors.New(strings.Join(lines, "\n"))
	}
	return state.NoChange(strings.Join(lines, "\n")), nil
}
