package extension

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/minion/internal/module"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/scope"
)

func (e *entry) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the extension %s failed: %w", e.Source, err)
}

func (d *described) addUses(input *value.Map, opened *render.Scope) {
	if slices.Contains(d.Uses, "grains") {
		input.Set("grains", opened.Grains)
	}
	if slices.Contains(d.Uses, "pillar") {
		input.Set("pillar", opened.Pillar)
	}
}

func (m *Manager) moduleFunction(e *entry, name string) module.Function {
	d := e.description.Functions[name]
	return module.Function{
		Spec: function.Spec{
			Name: e.Name + "." + name, Help: cmp.Or(d.Help, "A function of "+e.Source+"."), Params: d.params,
		},
		Run: func(ctx context.Context, call *module.Call, args function.Args) (value.Value, error) {
			in, err := e.prepare("run", name, args)
			if err != nil {
				return nil, err
			}
			if len(d.Uses) > 0 {
				request := scope.Request{NoPillar: !slices.Contains(d.Uses, "pillar")}
				opened, sources, err := m.Scopes.Open(ctx, call, request)
				if err != nil {
					return nil, err
				}
				sources.Close()
				d.addUses(in.input, opened)
			}
			in.maxOutput, in.live = m.MaxOutput(), call.Live
			result, err := m.run(ctx, call.Tree, e, in)
			if err != nil {
				return nil, e.blame(err)
			}
			call.Retcode = result.ExitCode
			if d.Output == "text" {
				text := strings.TrimRight(proc.Decode(result.Stdout.Data), "\r\n")
				return value.TextOrBytes(text), e.blame(exitError(result))
			}
			returned, err := parseOutput(result)
			return returned, e.blame(err)
		},
	}
}
