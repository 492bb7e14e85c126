package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

const allThere = "All of the Python packages are installed"

func installed(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	packages := call.Texts("pkgs")
	if !call.Has("pkgs") && !call.Has("requirements") && !call.Has("editable") {
		packages = []string{call.Name}
	}
	o, err := newOrder(call, cmp.Or(call.Text("bin_env"), call.Text("pip_bin")), "", packages)
	if err != nil {
		return oldstate.Result{}, err
	} else if o.isEmpty() {
		return oldstate.Unchanged("There is no package to install"), nil
	}
	if lack := o.missing(ctx); lack != nil {
		return declare.Lacking(call, lack)
	}
	before, err := o.list(ctx)
	if lacksPip(err) {
		return declare.Lacking(call, err)
	} else if err != nil {
		return oldstate.Result{}, err
	}
	o.findMoved(ctx, before)
	if call.Test {
		if names := o.forecast(ctx, before); len(names) > 0 {
			return pending(names), nil
		}
		return oldstate.Unchanged(allThere), nil
	}
	due := o.due(ctx, o.packages, before)
	if len(due) == 0 && !o.isOpen() {
		return oldstate.Unchanged(allThere), nil
	}
	changes, err := o.fulfil(ctx, due, before)
	if changes.Len() == 0 {
		return oldstate.Unchanged(allThere), err
	}
	return oldstate.Changed(changes, "The Python packages were installed"), err
}

// fulfil installs, and reports what is different afterwards, also if pip failed on the way.
func (o *order) fulfil(ctx context.Context, due []requirement, before inventory) (*value.Map, error) {
	// A package from a URL can change and keep its version.
	byOrigin := o.isOpen() || slices.ContainsFunc(due, func(r requirement) bool { return r.direct })
	var origins []string
	var err error
	if byOrigin {
		if origins, err = o.freeze(ctx); err != nil {
			return nil, err
		}
	}
	output, failure := o.install(ctx, due)
	after, err := o.list(ctx)
	if err != nil {
		return nil, cmp.Or(failure, err)
	}

	touched := map[string]bool{}
	if _, list, found := strings.Cut(output, "Successfully installed "); found && o.reinstall {
		for _, word := range strings.Fields(list) {
			touched[canonical(word[:max(strings.LastIndexByte(word, '-'), 0)])] = true
		}
	}
	if byOrigin {
		var now []string
		now, err = o.freeze(ctx)
		for _, line := range without(now, origins) {
			r, _ := parseRequirement(strings.TrimPrefix(line, "-e "))
			touched[r.name] = true
		}
	}
	changes := value.NewMap()
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] || touched[name] {
			changes.Set(after[name].Name+"=="+after[name].Version, value.Text("Installed"))
		}
	}
	for _, argument := range []string{"requirements", "editable"} {
		if o.call.Has(argument) && changes.Len() > 0 {
			changes.Set(argument, value.Bool(true))
		}
	}
	return changes, cmp.Or(failure, err)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func removed(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	p, err := newPip(call, call.Text("bin_env"))
	if err != nil {
		return oldstate.Result{}, err
	}
	if lack := p.missing(ctx); lack != nil {
		return oldstate.Unchanged("There are no Python packages: " + lack.Error()), ctx.Err()
	}
	have, err := p.list(ctx)
	if err != nil {
		if lacksPip(err) {
			return declare.Lacking(call, err)
		}
		return oldstate.Result{}, err
	}
	names, err := p.unwanted(ctx, have)
	switch {
	case err != nil:
		return oldstate.Result{}, err
	case len(names) == 0:
		return oldstate.Unchanged("The Python package is not installed"), nil
	case call.Test:
		return oldstate.WouldChange(nil, "pip would remove "+strings.Join(names, ", ")), nil
	}

	chosen := slices.DeleteFunc(options(""), func(o option) bool { return !slices.Contains(removalOptions(), o.name) })
	p.Env = append(p.Env, variables(call, chosen)...)
	_, failure := p.Output(ctx, slices.Concat([]string{"uninstall", "--yes"}, flags(call, chosen), []string{"--"}, names)...)
	if have, err = p.list(ctx); err != nil {
		return oldstate.Result{}, cmp.Or(failure, err)
	}
	result := oldstate.Changed(value.NewMap(), "The Python package was removed")
	for _, name := range names {
		if _, stays := have[canonical(name)]; stays {
			err = errors.Join(err, fmt.Errorf("pip left %s, which may be the system's", name))
		} else {
			result.Changes.Set(name, value.Text("Removed"))
		}
	}
	return result, cmp.Or(failure, err)
}

func removalOptions() []string { return []string{"log", "proxy", "timeout"} }

// unwanted returns the installed packages among the name and the requirements files.
func (p *pip) unwanted(ctx context.Context, have inventory) (names []string, err error) {
	named, err := parseRequirement(p.call.Name)
	if err != nil && !p.call.Has("requirements") {
		return nil, err
	}
	all := []requirement{named}
	for _, file := range p.call.Texts("requirements") {
		text, err := p.readRequirements(ctx, file)
		if err != nil {
			return nil, err
		}
		listed, _ := parseRequirementsFile(string(text))
		all = append(all, listed...)
	}
	for _, r := range all {
		if installed, found := have[r.name]; found && r.allows(installed.Version) && !slices.Contains(names, installed.Name) {
			names = append(names, installed.Name)
		}
	}
	return names, nil
}
