// Package grains has the functions that read grains. Those that change them are in package grainedit.
package grains

import (
	"context"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/language/render"
	"brine/internal/module/lookup"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	const reader = function.ReadOnly | function.Harmless | function.ShowsGrains
	const quick = reader | function.OnlyGrains
	return render.Functions{
		function.Define(function.Spec{
			Name: "grains.get", Help: "Return one grain.", Example: "os_family", Traits: quick,
		}, get),
		function.Define(function.Spec{
			Name: "grains.item", Help: "Return the named grains, as a map.", Example: "os osrelease", Traits: quick,
		}, item),
		function.Define(function.Spec{
			Name: "grains.items", Help: "Return all grains.", Traits: quick,
		}, items),
		function.Define(function.Spec{
			Name: "grains.ls", Help: "List the names of all grains.", Traits: quick,
		}, names),
		function.Define(function.Spec{
			Name: "grains.has_value", Help: "Say whether a grain exists.", Example: "site:rack", Traits: quick,
		}, hasValue),
		function.Define(function.Spec{
			Name: "grains.equals", Help: "Say whether a grain prints as a value does.",
			Example: "os Debian", Traits: reader,
		}, equals),
		function.Define(function.Spec{
			Name: "grains.filter_by", Help: "Pick an entry of a map by a grain.",
			Example: "'{Debian: apache2, RedHat: httpd}'", Traits: function.ReadOnly | function.ShowsGrains,
		}, filterBy),
	}
}

type keyArgs struct {
	Key string `arg:"key,required" help:"The grain, or a path into one such as site:rack."`
}

type getArgs struct {
	keyArgs
	lookup.Options
	Ordered bool `arg:"ordered" help:"Accepted as in Salt; maps always keep their order."`
}

func get(_ context.Context, s *render.Scope, args *getArgs) (value.Value, error) {
	return args.Get(s.Grains, args.Key), nil
}

type itemArgs struct {
	Keys           []string `arg:"keys,rest" help:"Grains, or paths into them."`
	lookup.Options `arg:",option"`
	itemsArgs      `arg:",option"`
}

func item(_ context.Context, s *render.Scope, args *itemArgs) (value.Value, error) {
	return args.mask(s, args.Each(s.Grains, args.Keys)), nil
}

type itemsArgs struct {
	Sanitize bool `arg:"sanitize" help:"Mask the host's names and serial number."`
}

func items(_ context.Context, s *render.Scope, args *itemsArgs) (value.Value, error) {
	return args.mask(s, lookup.ShallowCopy(s.Grains)), nil
}

// mask changes grains in place, if the call asks for it.
func (a itemsArgs) mask(s *render.Scope, grains *value.Map) *value.Map {
	if !a.Sanitize {
		return grains
	}
	for name, item := range grains.All() {
		switch value.Str(name) {
		case "id", "fqdn":
			grains.Put(name, value.Text("MINION.DOMAINNAME"))
		case "host", "localhost", "nodename":
			grains.Put(name, value.Text("MINION"))
		case "domain":
			grains.Put(name, value.Text("DOMAINNAME"))
		case "serialnumber":
			serial := []rune(value.Str(item))
			shown := len(serial) * 3 / 4
			var masked value.Value = value.Text(string(serial[:shown]) + strings.Repeat("X", len(serial)-shown))
			if s.Foreign().Has(value.Str(item)) {
				// The start of it is still text that the minion chose.
				masked = s.Foreign().Mark(masked)
			}
			grains.Put(name, masked)
		}
	}
	return grains
}

func names(_ context.Context, s *render.Scope, _ *function.NoArgs) (value.Value, error) {
	keys := lookup.Keys(s.Grains)
	slices.SortFunc(keys.Items, func(a, b value.Value) int { return strings.Compare(value.Str(a), value.Str(b)) })
	return keys, nil
}

func hasValue(_ context.Context, s *render.Scope, args *keyArgs) (value.Value, error) {
	_, found := value.Traverse(s.Grains, args.Key, "")
	return value.Bool(found), nil
}

type equalsArgs struct {
	keyArgs
	Value value.Value `arg:"value,required" help:"What to compare it with."`
}

func equals(ctx context.Context, s *render.Scope, args *equalsArgs) (value.Value, error) {
	grain, found := value.Traverse(s.Grains, args.Key, "")
	if !found {
		grain = value.Text("")
	}
	have, err := jinja.Str(ctx, grain)
	if err != nil {
		return nil, err
	}
	want, err := jinja.Str(ctx, args.Value)
	return value.Bool(have == want), err
}

type filterByArgs struct {
	lookup.Entries
	Grain string `arg:"grain" default:"os_family" help:"The grain to pick by."`
	lookup.Filter
}

func filterBy(ctx context.Context, s *render.Scope, args *filterByArgs) (value.Value, error) {
	return args.Pick(ctx, args.LookupDict, s.Grains, args.Grain)
}
