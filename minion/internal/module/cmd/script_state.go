package cmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

type scriptStateArgs struct {
	Name       string                    `arg:"name,required" help:"The script's source, or with source any word; then its arguments."`
	Source     function.Source           `arg:"source" help:"The script: a salt:// URL, an absolute path or an http(s) URL."`
	SourceHash function.Optional[string] `arg:"source_hash" help:"The script's digest, or the source of a file of digests."`
	Args       string                    `arg:"args" help:"Its arguments, as they would be typed after it."`
	templateVariables
	stateOptions
}

func planScript(_ context.Context, host *module.Host, args *scriptStateArgs) (state.Plan, error) {
	return args.plan(host, args.Name, func(ctx context.Context, r *request, name string) (proc.Result, error) {
		first, rest, _ := strings.Cut(name, " ")
		script := script{source: cmp.Or(string(args.Source), first), arguments: cmp.Or(args.Args, rest)}
		if !args.SourceHash.Given {
			host.Warn(fetch.WarnOfHTTP(script.source)...)
		}
		file, err := host.Sources.Find(ctx, fetch.Request{
			Source: script.source, Env: cmp.Or(args.Saltenv, host.File.Env),
			Hash: args.SourceHash.Value, SkipVerify: !args.SourceHash.Given,
		})
		if err == nil {
			script.path, err = file.Local(ctx)
		}
		if err != nil {
			return proc.Result{}, fmt.Errorf("cannot fetch the script: %w", err)
		}
		if args.Template != "" {
			if script.path, err = args.render(ctx, host, file); err != nil {
				return proc.Result{}, err
			}
		}
		return r.runScript(ctx, script, "")
	})
}

// render returns the path of a private file, which is removed when the state ends.
func (a *scriptStateArgs) render(ctx context.Context, host *module.Host, file *fetch.File) (string, error) {
	template, err := file.Read(ctx)
	if err != nil {
		return "", err
	}
	variables := a.addTo(value.NewMap().Set("name", value.Text(a.Name)).Set("source", value.Text(file.Shown)))
	origin := render.File{
		Env: cmp.Or(file.Env, a.Saltenv, host.File.Env), Path: cmp.Or(file.Path, file.Shown), SLS: host.File.SLS,
	}
	text, err := host.Scope.Text(ctx, origin, template, variables)
	if err != nil {
		return "", err
	}
	loans := &tool.Loans{}
	host.Defer(loans.Close)
	return loans.Lend(ctx, host.Tree, "", []byte(text))
}
