// Package environ has the function that reads the minion's environment.
package environ

import (
	"context"
	"os"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
)

// Module returns the function.
func Module() module.Module {
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "environ.get", Help: "Return a variable of the minion's environment.",
			Example: "PATH", Traits: function.ReadOnly,
		}, get),
	}}
}

type getArgs struct {
	Key     string      `arg:"key,required" help:"The variable's name."`
	Default value.Value `arg:"default" default:"''" help:"The answer if it is not set."`
}

func get(_ context.Context, _ *module.Call, args *getArgs) (value.Value, error) {
	if text, isSet := os.LookupEnv(args.Key); isSet {
		return value.TextOrBytes(text), nil
	}
	return args.Default, nil
}
