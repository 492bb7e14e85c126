package cmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/tool"
)

func scriptParams() []function.Param {
	return []function.Param{
		{Name: "source", Help: "The script: a salt:// URL, an absolute path or an http(s) URL."},
		{Name: "source_hash", Help: "The script's digest, or the source of a file of digests."},
		{Name: "args", Help: "Its arguments, as they would be typed after it."},
		{Name: "defaults", Type: function.Map, Help: "Variables for the template."},
		{Name: "context", Type: function.Map, Help: "Variables that win over defaults."},
	}
}

func environment(call *oldstate.Call) string { return cmp.Or(call.Text("saltenv"), call.File.Env) }

func runScript(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	var warnings []string
	result, err := apply(call, func(prepared *Prepared, name string) (Outcome, error) {
		first, rest, _ := strings.Cut(name, " ")
		script := Script{Source: cmp.Or(call.Text("source"), first), Arguments: cmp.Or(call.Text("args"), rest)}
		if !call.Has("source_hash") {
			warnings = fetch.WarnOfHTTP(script.Source)
		}
		file, err := call.Sources.Find(ctx, fetch.Request{
			Source: script.Source, Env: environment(call), Hash: call.Text("source_hash"), SkipVerify: !call.Has("source_hash"),
		})
		if err == nil {
			script.Path, err = file.Local(ctx)
		}
		if err != nil {
			return Outcome{}, fmt.Errorf("cannot fetch the script: %w", err)
		}
		if call.Has("template") {
			var loans tool.Loans
			defer loans.Close()
			if script.Path, err = renderScript(ctx, call, file, &loans); err != nil {
				return Outcome{}, err
			}
		}
		return prepared.RunScript(ctx, script)
	})
	result.Warnings = warnings
	return result, err
}

// renderScript returns the path of a private file.
func renderScript(ctx context.Context, call *oldstate.Call, file *fetch.File, loans *tool.Loans) (string, error) {
	template, err := file.Read(ctx)
	if err != nil {
		return "", err
	}
	variables := value.NewMap().Set("name", value.Text(call.Name)).Set("source", value.Text(file.Shown))
	for _, given := range []*value.Map{call.Map("defaults"), call.Map("context")} {
		for key, item := range given.Clone().All() {
			variables.Put(key, item)
		}
	}
	origin := render.File{Env: cmp.Or(file.Env, environment(call)), Path: cmp.Or(file.Path, file.Shown), SLS: call.File.SLS}
	text, err := call.Scope.Text(ctx, origin, template, variables)
	if err != nil {
		return "", err
	}
	return loans.Lend(ctx, call.Tree, "", []byte(text))
}
