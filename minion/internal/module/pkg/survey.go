package pkg

import (
	"context"
	"slices"
	"strings"

	"brine/minion/internal/system/packages"
)

// survey is how the installed packages compare with a state's targets.
type survey struct {
	// resolved are the targets, with each virtual name replaced by its installed providers.
	resolved []packages.Target
	// lacking are those of them that are missing or have the wrong version.
	lacking []packages.Target
	// indexErr is set if the indexes could not be queried. The lists then go by the installed packages alone.
	indexErr error
}

// satisfied returns the names of the packages that need no work.
func (s survey) satisfied() []string {
	lacking := namesOf(s.lacking)
	return slices.DeleteFunc(namesOf(s.resolved), func(name string) bool { return slices.Contains(lacking, name) })
}

func isNewest(target packages.Target) bool { return target.Version == newest }

// survey compares the targets with what is installed. With options.Reinstall, they all count as lacking.
func (in *installer) survey(ctx context.Context, options packages.Options) (found survey, err error) {
	installed, err := in.session.Installed(ctx)
	if err != nil {
		return found, err
	}
	found.resolved, found.indexErr = in.resolve(ctx, installed, options)
	tracked := slices.DeleteFunc(slices.Clone(found.resolved), func(t packages.Target) bool { return !isNewest(t) })
	var upgrades map[string]string
	if len(tracked) > 0 && found.indexErr == nil {
		upgrades, found.indexErr = in.session.Latest(ctx, namesOf(tracked), options)
	}
	for _, target := range found.resolved {
		fits, err := in.fits(ctx, installed[in.session.Key(target.Name)], target)
		if err != nil {
			return found, err
		}
		if !fits || upgrades[target.Name] != "" || options.Reinstall {
			found.lacking = append(found.lacking, target)
		}
	}
	return found, nil
}

// resolve replaces virtual names, and under only_upgrade drops what is not installed.
// The targets are usable even with an error.
func (in *installer) resolve(
	ctx context.Context, installed packages.Inventory, options packages.Options,
) (resolved []packages.Target, err error) {
	isInstalled := func(target packages.Target) bool { return installed[in.session.Key(target.Name)] != nil }
	var absent []string
	for _, target := range in.targets {
		if !isInstalled(target) && (target.Version == "" || isNewest(target)) {
			absent = append(absent, target.Name)
		}
	}
	providers, err := in.session.Providers(ctx, absent, options)
	for _, target := range in.targets {
		for _, provider := range providers[target.Name] {
			resolved = append(resolved, packages.Target{Name: provider, Version: target.Version})
		}
		if len(providers[target.Name]) == 0 && (!options.OnlyUpgrade || isInstalled(target)) {
			resolved = append(resolved, target)
		}
	}
	return resolved, err
}

// fits reports whether the target allows one of the installed versions.
func (in *installer) fits(ctx context.Context, versions []string, target packages.Target) (bool, error) {
	allowed := []string{target.Version}
	lowest, _, _ := strings.Cut(strings.TrimLeft(target.Version, "= "), "*")
	if in.allowUpdates && lowest != "" && !strings.ContainsAny(target.Version, "<>!") {
		allowed = append(allowed, ">="+lowest)
	}
	for _, version := range versions {
		for _, wanted := range allowed {
			if fits, err := in.session.Satisfies(ctx, version, wanted, target.IgnoreEpoch); fits || err != nil {
				return fits, err
			}
		}
	}
	return false, nil
}
