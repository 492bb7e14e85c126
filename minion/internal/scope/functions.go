package scope

import (
	"context"

	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// Modules returns the modules of TemplateFunctions.
func Modules() []string {
	return []string{"pillar", "config", "grains", "slsutil", "defaults", "match", "log", "file", "cp", "hashutil", "random"}
}

// TemplateFunctions lets jobs run the functions of templates, except those that taken has.
func (o *Opener) TemplateFunctions(taken *registry.Registry) (functions []registry.Function) {
	for _, function := range render.Functions() {
		if taken.Get(function.Name) != nil {
			continue
		}
		run := func(ctx context.Context, call *registry.Call) (value.Value, error) {
			scope, sources, err := o.Open(ctx, call, Request{NoPillar: !function.UsesPillar})
			if err != nil {
				return nil, err
			}
			defer sources.Close()
			return function.Run(ctx, scope, call.Args)
		}
		functions = append(functions, registry.Function{Spec: function.Spec, Run: run})
	}
	return functions
}
