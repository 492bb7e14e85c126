package saltutil

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/extfile"
	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/extension"
	"brine/minion/internal/module"
	"brine/minion/internal/scope"
)

func (o Options) syncFunctions() module.Functions {
	functions := module.Functions{
		function.Define(function.Spec{
			Name: "saltutil.sync_all", Help: "Install the extensions of the file server, and list those that changed.",
		}, o.syncAll),
		function.Define(function.Spec{
			Name: "saltutil.list_extmods", Help: "List the installed extensions.",
			Traits: function.ReadOnly | function.Harmless,
		}, o.listInstalled),
		function.Define(function.Spec{
			Name: "saltutil.refresh_modules", Help: "Accepted as in Salt; a sync takes effect by itself.",
			Traits: function.ReadOnly,
		}, refreshModules),
	}
	for _, kind := range extfile.Kinds() {
		functions = append(functions, function.Define(function.Spec{
			Name: "saltutil.sync_" + string(kind),
			Help: fmt.Sprintf("Install the extensions in _%s, and list those that changed.", kind),
		}, func(ctx context.Context, call *module.Call, args *syncArgs) (value.Value, error) {
			outcome, err := o.sync(ctx, call, args, kind)
			return value.TextList(outcome.Changed(kind)), err
		}))
	}
	return functions
}

func refreshModules(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	return value.Bool(true), nil
}

func (o Options) listInstalled(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	return o.Extensions.Current().Installed(), nil
}

type syncArgs struct {
	SaltEnv []string `arg:"saltenv" help:"The environments to read. Without any, those that the top file gives, or base."`
	Refresh bool     `arg:"refresh" default:"true" help:"After a sync of grains, refresh the pillar."`
}

func (o Options) syncAll(ctx context.Context, call *module.Call, args *syncArgs) (value.Value, error) {
	outcome, err := o.sync(ctx, call, args, extfile.Kinds()...)
	result := value.NewMap()
	for _, kind := range extfile.Kinds() {
		result.Set(string(kind), value.TextList(outcome.Changed(kind)))
	}
	if skipped := outcome.Skipped(); skipped.Len() > 0 {
		result.Set("skipped", skipped)
	}
	return result, err
}

func (o Options) sync(
	ctx context.Context, call *module.Call, args *syncArgs, kinds ...extfile.Kind,
) (extension.Outcome, error) {
	envs, err := o.envsFor(ctx, call, args.SaltEnv)
	if err != nil {
		return extension.Outcome{}, err
	}
	outcome, err := o.Extensions.Sync(ctx, call.Tree, extension.Request{Kinds: kinds, Envs: envs, AllGrains: true})
	if err != nil {
		return outcome, err
	}
	faults := outcome.Faults
	if args.Refresh && slices.Contains(kinds, extfile.Grains) {
		if _, err := o.Scopes.FreshPillar(ctx, call, scope.Request{}); err != nil {
			faults = append(faults, "The pillar is not refreshed: "+err.Error())
		}
	}
	if len(faults) == 0 {
		return outcome, nil
	}
	if changed := outcome.Changed(kinds...); len(changed) > 0 {
		faults = append(faults, "Installed: "+strings.Join(changed, ", "))
	}
	return outcome, errors.New(strings.Join(faults, "\n"))
}

// envsFor returns the environments that the call names, or else those of the top file.
func (o Options) envsFor(ctx context.Context, call *module.Call, named []string) ([]string, error) {
	if len(named) > 0 {
		return named, nil
	}
	opened, sources, err := o.Scopes.Open(ctx, call, scope.Request{NoPillar: true})
	if err != nil {
		return nil, err
	}
	defer sources.Close()
	shown, _, err := opened.Host.Call(ctx, "state.show_top", nil, nil)
	if err != nil {
		return nil, err
	}
	top, ok := shown.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("cannot tell the environments from the top file, so give saltenv: %s", value.Str(shown))
	}
	var envs []string
	for env := range top.All() {
		envs = append(envs, value.Str(env))
	}
	if len(envs) == 0 {
		envs = []string{opened.Env}
	}
	return envs, nil
}
