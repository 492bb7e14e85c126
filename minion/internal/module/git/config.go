package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/secret"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/git"
)

// configFile says which settings a state means. Repo is not a Path, since global makes it ignored.
type configFile struct {
	Repo   string `arg:"repo" unless:"global" help:"The repository's folder."`
	Global bool   `arg:"global" help:"Mean the user's own settings."`
	userArgs
}

func (f *configFile) Check() error {
	if !f.Global && !filepath.IsAbs(f.Repo) {
		return errors.New("give repo as an absolute path, or global: True")
	}
	return nil
}

// open returns an error if the repository, the user or git is missing.
func (f *configFile) open(ctx context.Context, host *module.Host) (git.Config, error) {
	program := git.New(host.Tree, f.User)
	if f.Global {
		return program.Config(""), program.Missing(ctx)
	}
	if _, err := os.Stat(f.Repo); err != nil {
		return git.Config{}, err
	}
	return program.Config(f.Repo), program.Missing(ctx)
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

type setArgs struct {
	Name     string                    `arg:"name,required" help:"The key."`
	Value    function.Optional[string] `arg:"value,secret,evenempty" exclusive:"value" unless:"multivar" help:"Its value."`
	Multivar []string                  `arg:"multivar,secret" exclusive:"value" help:"Its values, if it has several."`
	configFile
}

func setConfig(ctx context.Context, host *module.Host, args *setArgs) (state.Plan, error) {
	config, missing := args.open(ctx, host)
	if missing != nil {
		return state.Lacking(missing), nil
	}
	wanted := args.Multivar
	if args.Value.Given {
		wanted = []string{args.Value.Value}
	}
	before, err := config.Get(ctx, args.Name)
	if err != nil || slices.Equal(before, wanted) {
		return state.NoChange("The key has that value"), err
	}
	change := value.NewMap().Set("old", shown(before)).Set("new", shown(wanted))
	apply := func(ctx context.Context) (state.Result, error) {
		if err := config.Set(ctx, args.Name, wanted); err != nil {
			return state.Result{}, err
		}
		return state.Changed(value.NewMap().Set(args.Name, change), "The key was set"), nil
	}
	return state.Plan{Changes: change, Comment: "The key would be set", Apply: apply}, nil
}

type unsetArgs struct {
	Name       string                    `arg:"name,required" help:"A regular expression for whole keys."`
	ValueRegex function.Optional[string] `arg:"value_regex" help:"Remove only the values that match."`
	All        bool                      `arg:"all" help:"Remove several values of one key."`
	configFile
}

func unsetConfig(ctx context.Context, host *module.Host, args *unsetArgs) (state.Plan, error) {
	config, missing := args.open(ctx, host)
	if missing != nil {
		return state.NoChange("There are no settings: " + missing.Error()), ctx.Err()
	}
	var filter []string
	if args.ValueRegex.Given {
		filter = []string{args.ValueRegex.Value}
	}
	pattern := "^" + strings.TrimSuffix(strings.TrimPrefix(args.Name, "^"), "$") + "$"
	keys, values, err := config.Find(ctx, pattern, filter...)
	if err != nil || len(keys) == 0 {
		return state.NoChange("No key matches"), err
	}
	changes := value.NewMap()
	for _, key := range keys {
		if len(values[key]) > 1 && !args.All {
			return state.Plan{}, fmt.Errorf("%s has several values that match: set all: True to remove them all",
				secret.RedactURLs(key))
		}
		changes.Put(value.TextOrBytes(secret.RedactURLs(key)), shown(values[key]))
	}
	apply := func(ctx context.Context) (state.Result, error) {
		result := state.Changed(value.NewMap(), "The values were removed")
		for _, key := range keys {
			if err := config.Unset(ctx, key, filter...); err != nil {
				return result, err
			}
			result.Changes.Put(value.TextOrBytes(secret.RedactURLs(key)), shown(values[key]))
		}
		return result, nil
	}
	return state.Plan{Changes: changes, Comment: "The values would be removed", Apply: apply}, nil
}
