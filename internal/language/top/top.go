// Package top reads top files, which say which minions get which SLS files.
//
// A minion calls Match for its highstate. The master calls ReadPillar once, and then
// Table.Match for each minion. Parse reads a single rendered file, for lint.
package top

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"brine/internal/language/render"
	"brine/internal/target"
	"brine/internal/value"
)

// Entry is an SLS that a top file gives to a minion.
type Entry struct {
	// SLS may be a glob.
	Env, SLS string
	// IgnoreMissing is set by `- ignore_missing: True`.
	IgnoreMissing bool
	Place         render.Place
}

// Match renders the top files named name, and returns the scope's minion's entries
// in order, once each. env, unless empty, limits them to one environment. If there is
// no top file, the error is fs.ErrNotExist.
func Match(ctx context.Context, scope *render.Scope, name, env string) ([]Entry, error) {
	if setting(scope, "master_tops") != "" {
		return nil, errors.New("master_tops is not supported, " +
			"and the top files alone would give only a part of the states: " +
			"move its assignments into them, and remove the key from the configuration")
	}
	known, err := scope.Files.Envs(ctx)
	if err != nil {
		return nil, err
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "salt://"), "/")
	envs := stateEnvs(scope, known, env)
	all, err := read(ctx, scope, name, envs, nil)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, &noTopError{name, envs}
	}
	table, err := mergeStateTops(scope, all, envs).
		table(env, scope.Nodegroups, func(env string, rule Rule, _ *target.Target) error {
			return checkEnvs(rule, func(other string) bool { return other == env || slices.Contains(known, other) },
				"%.100q is neither an environment nor one of match, ignore_missing and subfilter")
		})
	if err != nil {
		return nil, err
	}
	return table.Match(target.Minion{ID: scope.ID, Grains: scope.Grains, Pillar: scope.Pillar})
}

type noTopError struct {
	name string
	envs []string
}

func (e *noTopError) Error() string {
	return fmt.Sprintf("there is no top file salt://%s in the environments %q", e.name, e.envs)
}

func (*noTopError) Unwrap() error { return fs.ErrNotExist }

// setting returns one of the scope's settings as text, or "" if it is not set.
func setting(scope *render.Scope, name string) string {
	if item, found := scope.Opts.Get(name); found && value.Truthy(item) {
		return value.Str(item)
	}
	return ""
}

// stateEnvs returns the environments whose top files count, in order.
func stateEnvs(scope *render.Scope, known []string, only string) (envs []string) {
	if only = cmp.Or(only, setting(scope, "state_top_saltenv")); only != "" {
		return []string{only}
	}
	order, _ := scope.Opts.Get("env_order")
	list, ok := order.(*value.List)
	if !ok || len(list.Items) == 0 {
		return baseFirst(known)
	}
	for _, item := range list.Items {
		if env := value.Str(item); slices.Contains(known, env) && !slices.Contains(envs, env) {
			envs = append(envs, env)
		}
	}
	return envs
}

func mergeStateTops(scope *render.Scope, all tops, envs []string) *sum {
	strategy := cmp.Or(setting(scope, "top_file_merging_strategy"), "merge")
	merged := &sum{joinRepeats: strategy == "merge_all"}
	if strategy == "merge" {
		// For each environment that base's top file names, its section wins over the other top files.
		for _, section := range all["base"] {
			merged.add(section)
		}
	}
	for _, env := range envs {
		sections := all[env]
		if strategy == "merge" && merged.index(env) >= 0 {
			continue
		}
		if strategy == "same" && len(sections) == 0 {
			sections = all[cmp.Or(setting(scope, "default_top"), "base")]
		}
		for _, section := range sections {
			if section.Env == env || strategy == "merge_all" {
				merged.add(section)
			}
		}
	}
	return merged
}

func checkEnvs(rule Rule, allowed func(env string) bool, format string) error {
	for _, entry := range rule.Entries {
		if !allowed(entry.Env) {
			return &render.Error{Place: entry.Place, Cause: fmt.Errorf(format, entry.Env)}
		}
	}
	return nil
}

// ReadPillar renders the pillar's top files in envs. If only is set, just the sections for that environment
// are used. Without a top file the table is empty. Every error is a *render.Error.
func ReadPillar(
	ctx context.Context, scope *render.Scope, name string, envs []string, only string, variables *value.Map,
) (*Table, error) {
	envs = baseFirst(envs)
	all, err := read(ctx, scope, name, envs, variables)
	if err != nil {
		return nil, err
	}
	var merged sum
	for _, env := range envs {
		for _, section := range all[env] {
			merged.add(section)
		}
	}
	for _, section := range merged.sections {
		slices.SortStableFunc(section.Rules, func(a, b Rule) int { return cmp.Compare(a.Order, b.Order) })
	}
	return merged.table(only, scope.Nodegroups, func(env string, rule Rule, parsed *target.Target) error {
		if parsed.NeedsPillar() {
			return &render.Error{Place: rule.Place, Cause: errors.New("the pillar's top file cannot select by " +
				"pillar, which does not exist yet; select by id or nodegroup")}
		}
		return checkEnvs(rule, func(other string) bool { return other == env },
			"%.100q is not one of match, order, ignore_missing and subfilter")
	})
}
