package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/minion/internal/system/packages"
)

// newest is the version that stands for the repositories' choice.
const newest = "latest"

func (r *request) installed(ctx context.Context) error {
	if len(r.call.List("sources")) > 0 {
		if len(r.call.List("pkgs")) > 0 {
			return errors.New("give pkgs or sources, not both")
		}
		return r.installFiles(ctx)
	}
	targets, err := r.versioned()
	if err != nil {
		return err
	}
	return r.provide(ctx, targets, r.call.Bool("allow_updates"))
}

func (r *request) latest(ctx context.Context) error {
	targets, err := r.listed("")
	if err != nil {
		return err
	}
	for i := range targets {
		targets[i].Version = newest
	}
	return r.provide(ctx, targets, false)
}

// provide installs those of the repositories' packages that are missing or have the wrong version.
func (r *request) provide(ctx context.Context, targets []packages.Target, allowUpdates bool) error {
	if err := packages.CheckTargets(targets); err != nil || len(targets) == 0 {
		return err
	}
	if slices.ContainsFunc(targets, func(t packages.Target) bool { return t.Version == newest }) {
		if err := r.refresh(ctx); err != nil {
			return err
		}
	}
	actual, lacking, err := r.survey(ctx, targets, allowUpdates)
	if err != nil {
		return err
	}
	if r.options.Reinstall {
		lacking = actual
	}
	r.say("Already as described", slices.DeleteFunc(namesOf(actual), func(name string) bool { return slices.Contains(namesOf(lacking), name) }))
	if err := r.install(ctx, lacking); err != nil {
		return err
	}
	if len(lacking) > 0 && !r.call.Test {
		if actual, lacking, err = r.survey(ctx, targets, allowUpdates); err != nil {
			return err
		} else if len(lacking) > 0 {
			return fmt.Errorf("%s succeeded, but did not bring %s; a package may be locked, or go by another name", r.session.Program(), strings.Join(namesOf(lacking), ", "))
		}
	}
	return r.keepHolds(ctx, namesOf(actual))
}

// survey returns the targets, with its providers for each virtual name, and those of them that need work.
func (r *request) survey(ctx context.Context, targets []packages.Target, allowUpdates bool) (actual, lacking []packages.Target, err error) {
	installed, err := r.session.Installed(ctx)
	if err != nil {
		return nil, nil, err
	}
	if actual, err = r.resolve(ctx, targets, installed); err != nil {
		return nil, nil, err
	}
	tracked := slices.DeleteFunc(slices.Clone(actual), func(t packages.Target) bool { return t.Version != newest })
	var upgrades map[string]string
	if len(tracked) > 0 {
		upgrades, err = r.session.Latest(ctx, namesOf(tracked), r.options)
		if err = r.unsure(ctx, err); err != nil {
			return nil, nil, err
		}
	}
	for _, target := range actual {
		fits, err := r.fits(ctx, installed[r.session.Key(target.Name)], target, allowUpdates)
		if err != nil {
			return nil, nil, err
		}
		if !fits || upgrades[target.Name] != "" {
			lacking = append(lacking, target)
		}
	}
	return actual, lacking, nil
}

// resolve replaces virtual names, and under only_upgrade drops what is not installed.
func (r *request) resolve(ctx context.Context, targets []packages.Target, installed packages.Inventory) ([]packages.Target, error) {
	var absent []string
	for _, target := range targets {
		if installed[r.session.Key(target.Name)] == nil && (target.Version == "" || target.Version == newest) {
			absent = append(absent, target.Name)
		}
	}
	providers, err := r.session.Providers(ctx, absent, r.options)
	var actual []packages.Target
	for _, target := range targets {
		for _, provider := range providers[target.Name] {
			actual = append(actual, packages.Target{Name: provider, Version: target.Version})
		}
		if len(providers[target.Name]) == 0 && (!r.options.OnlyUpgrade || installed[r.session.Key(target.Name)] != nil) {
			actual = append(actual, target)
		}
	}
	return actual, r.unsure(ctx, err)
}

func (r *request) fits(ctx context.Context, versions []string, target packages.Target, allowUpdates bool) (bool, error) {
	allowed := []string{target.Version}
	if lowest, _, _ := strings.Cut(strings.TrimLeft(target.Version, "= "), "*"); allowUpdates && lowest != "" && !strings.ContainsAny(target.Version, "<>!") {
		allowed = append(allowed, ">="+lowest)
	}
	for _, version := range versions {
		for _, wanted := range allowed {
			if fits, err := r.session.Satisfies(ctx, version, wanted, target.IgnoreEpoch); fits || err != nil {
				return fits, err
			}
		}
	}
	return false, nil
}

func (r *request) install(ctx context.Context, targets []packages.Target) error {
	if len(targets) == 0 {
		return nil
	}
	names := namesOf(targets)
	if r.call.Test {
		for _, name := range names {
			r.changes[name] = packages.Change{New: "installed"}
		}
		r.sayDone("installed", names)
		return nil
	}
	if err := r.refresh(ctx); err != nil {
		return err
	}
	err := r.withoutHolds(ctx, names, func() error {
		changes, err := r.session.Install(ctx, targets, r.options)
		maps.Copy(r.changes, changes)
		return err
	})
	if err != nil {
		return err
	}
	r.sayDone("installed", names)
	if !r.options.Reinstall {
		return nil
	}
	installed, err := r.session.Installed(ctx)
	for _, name := range names {
		if key := r.session.Key(name); installed[key] != nil {
			version := strings.Join(installed[key], ",")
			r.changes[key] = cmp.Or(r.changes[key], packages.Change{Old: version, New: version})
		}
	}
	return err
}
