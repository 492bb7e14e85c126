// Package pillar has the pillar.* functions that always have the pillar rendered anew, and so run only on a minion.
// The others, such as pillar.get and pillar.items, are in brine/internal/module/pillar.
package pillar

import (
	"context"

	"brine/internal/function"
	"brine/internal/module/pillar"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/scope"
)

// Module returns the functions. Being read-only also keeps the pillar out of the journal.
func Module(scopes *scope.Opener) module.Module {
	define := func(name, help string, shape func(value.Value) value.Value) module.Function {
		return function.Define(function.Spec{Name: name, Help: help, Traits: function.ReadOnly | function.ShowsPillar},
			func(ctx context.Context, call *module.Call, args *pillar.ItemsArgs) (value.Value, error) {
				request := scope.Request{
					Env: args.SaltEnv.Value, PillarEnv: args.PillarEnv.Value, Pillar: args.Override,
				}
				all, err := scopes.FreshPillar(ctx, call, request)
				if err != nil {
					return nil, err
				}
				return shape(args.Choose(all)), nil
			})
	}
	return module.Module{Functions: module.Functions{
		define("pillar.data", "The same as pillar.items.", func(items value.Value) value.Value { return items }),
		define("pillar.obfuscate", "Like pillar.items, with each value replaced by its type.", obfuscate),
	}}
}

// obfuscate names the types as Python does.
func obfuscate(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Map:
		hidden := value.NewMap()
		for key, item := range v.All() {
			hidden.Put(key, obfuscate(item))
		}
		return hidden
	case *value.List:
		hidden := value.NewList()
		for _, item := range v.Items {
			hidden.Items = append(hidden.Items, obfuscate(item))
		}
		return hidden
	case value.Text:
		return value.Text("<str>")
	case value.Bytes:
		return value.Text("<bytes>")
	case value.Int:
		return value.Text("<int>")
	case value.Float:
		return value.Text("<float>")
	case value.Bool:
		return value.Text("<bool>")
	default:
		return value.Text("<NoneType>")
	}
}
