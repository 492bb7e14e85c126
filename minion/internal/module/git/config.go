package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/secret"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// configTool returns `git config` for the file that a call means. lack is what keeps that file from existing.
func configTool(ctx context.Context, call *oldstate.Call) (config git, lack, err error) {
	config = newGit(call)
	lack = config.Missing(ctx)
	if call.Bool("global") {
		config.Argv = append(config.Argv, "config", "--global")
		return config, lack, nil
	}
	repo := call.Text("repo")
	if !filepath.IsAbs(repo) {
		return config, nil, errors.New("give repo as an absolute path, or global: True")
	}
	if _, err := os.Stat(repo); err != nil {
		lack = err
	}
	config.Dir, config.Argv = repo, append(config.Argv, "config", "--local")
	return config, lack, nil
}

// nullEnded splits the output of --null.
func nullEnded(output string) []string {
	items := strings.Split(output, "\x00")
	return items[:len(items)-1]
}

// shown hides the passwords of URLs, which settings often hold.
func shown(values []string) value.Value {
	if len(values) == 0 {
		return value.None{}
	}
	list := value.NewList()
	for _, text := range values {
		list.Items = append(list.Items, value.TextOrBytes(secret.RedactURLs(text)))
	}
	return list
}

func setConfig(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	wanted := call.Texts("multivar")
	if call.Has("value") == (len(wanted) > 0) {
		return oldstate.Result{}, errors.New("give either value or multivar")
	} else if call.Has("value") {
		wanted = []string{call.Text("value")}
	}
	config, lack, err := configTool(ctx, call)
	if err != nil {
		return oldstate.Result{}, err
	} else if lack != nil {
		return declare.Lacking(call, lack)
	}
	output, _, err := config.Ask(ctx, "--null", "--get-all", "--", call.Name)
	if err != nil {
		return oldstate.Result{}, err
	}
	before := nullEnded(output)
	change := value.NewMap().Set("old", shown(before)).Set("new", shown(wanted))
	switch {
	case slices.Equal(before, wanted):
		return oldstate.Unchanged("The key has that value"), nil
	case call.Test:
		return oldstate.WouldChange(change, "The key would be set"), nil
	}
	action := "--replace-all"
	for _, text := range wanted {
		if _, err := config.Output(ctx, action, "--", call.Name, text); err != nil {
			return oldstate.Result{}, err
		}
		action = "--add"
	}
	return oldstate.Changed(value.NewMap().Set(call.Name, change), "The key was set"), nil
}

func unsetConfig(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	config, lack, err := configTool(ctx, call)
	if err != nil {
		return oldstate.Result{}, err
	} else if lack != nil {
		return oldstate.Unchanged("There are no settings: " + lack.Error()), ctx.Err()
	}
	var filter []string
	if call.Has("value_regex") {
		filter = []string{call.Text("value_regex")}
	}
	pattern := "^" + strings.TrimSuffix(strings.TrimPrefix(call.Name, "^"), "$") + "$"
	output, _, err := config.Ask(ctx, append([]string{"--null", "--get-regexp", "--", pattern}, filter...)...)
	if err != nil {
		return oldstate.Result{}, err
	}
	var keys []string
	values := map[string][]string{}
	for _, item := range nullEnded(output) {
		key, text, _ := strings.Cut(item, "\n")
		if values[key] = append(values[key], text); len(values[key]) == 1 {
			keys = append(keys, key)
		} else if !call.Bool("all") {
			return oldstate.Result{}, fmt.Errorf("%s has several values that match: set all: True to remove them all",
				secret.RedactURLs(key))
		}
	}
	if len(keys) == 0 {
		return oldstate.Unchanged("No key matches"), nil
	}

	result := oldstate.Changed(value.NewMap(), "The values were removed")
	if call.Test {
		result = oldstate.WouldChange(result.Changes, "The values would be removed")
	}
	for _, key := range keys {
		if !call.Test {
			if _, err := config.Output(ctx, append([]string{"--unset-all", "--", key}, filter...)...); err != nil {
				return result, err
			}
		}
		result.Changes.Put(value.TextOrBytes(secret.RedactURLs(key)), shown(values[key]))
	}
	return result, nil
}
