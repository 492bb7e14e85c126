package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"brine/internal/value"
)

func install(ctx context.Context, r request) (value.Value, error) {
	targets, err := r.targets(r.List("sources"))
	if err != nil {
		return nil, err
	}
	return report(r.manager.Install(ctx, targets, r.options))
}

func removing(remove func(*Manager, context.Context, []Target, Options) (Changes, error)) func(context.Context, request) (value.Value, error) {
	return func(ctx context.Context, r request) (value.Value, error) {
		targets, err := r.targets(nil)
		if err != nil {
			return nil, err
		}
		return report(remove(r.manager, ctx, targets, r.options))
	}
}

func upgrade(ctx context.Context, r request) (value.Value, error) {
	names := r.Texts("name")
	if r.Has("pkgs") {
		names = r.Texts("pkgs")
	}
	if len(names) == 0 && (r.Has("name") || r.Has("pkgs")) {
		return nil, errors.New("the list of packages is empty; to upgrade every package, leave out name and pkgs")
	}
	return report(r.manager.Upgrade(ctx, names, r.options))
}

// report returns the changes, or an error that ends with them.
func report(changes Changes, err error) (value.Value, error) {
	if err == nil {
		return changes.Value(), nil
	}
	if len(changes) == 0 {
		return nil, err
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		fmt.Fprintf(&lines, "\n  %s: %s -> %s", name, cmp.Or(changes[name].Old, "absent"), cmp.Or(changes[name].New, "absent"))
	}
	return nil, fmt.Errorf("%w\n\nChanges that were made:%s", err, lines.String())
}

func installedVersion(ctx context.Context, r request) (value.Value, error) {
	installed, err := r.manager.Installed(ctx)
	if err != nil {
		return nil, err
	}
	names, found := r.names(), Inventory{}
	for _, name := range names {
		if !strings.Contains(name, "*") {
			found[name] = installed[r.manager.Key(name)]
			if len(names) == 1 {
				return r.versions(found[name]), nil
			}
			continue
		}
		if _, err := path.Match(name, ""); err != nil {
			return nil, fmt.Errorf("%.80q is not a valid pattern; close each [ with a ]", name)
		}
		for candidate, versions := range installed {
			if matches, _ := path.Match(name, candidate); matches {
				found[candidate] = versions
			}
		}
	}
	return sortedMap(found, r.versions), nil
}

func (r request) versions(versions []string) value.Value {
	if r.Bool("versions_as_list") {
		return value.TextList(versions)
	}
	return value.TextOrBytes(strings.Join(versions, ","))
}

func latestVersion(ctx context.Context, r request) (value.Value, error) {
	find, names := r.manager.Latest, r.names()
	if r.Bool("show_installed") {
		find = r.manager.Candidates
	}
	versions, err := find(ctx, names, r.options)
	if len(names) == 1 {
		return value.TextOrBytes(versions[names[0]]), err
	}
	return sortedMap(versions, value.TextOrBytes), err
}

func listPackages(ctx context.Context, r request) (value.Value, error) {
	list := r.manager.Installed
	if r.Bool("removed") {
		list = r.manager.Removed
	}
	inventory, err := list(ctx)
	return sortedMap(inventory, r.versions), err
}

func listUpgrades(ctx context.Context, r request) (value.Value, error) {
	versions, err := r.manager.Upgrades(ctx, r.options)
	return sortedMap(versions, value.TextOrBytes), err
}

func refreshDatabase(ctx context.Context, r request) (value.Value, error) {
	refreshed, err := r.manager.Refresh(ctx, r.options)
	switch {
	case err != nil:
		return nil, err
	case refreshed.UpToDate:
		return value.None{}, nil
	case refreshed.Indexes == nil:
		return value.Bool(true), nil
	}
	return sortedMap(refreshed.Indexes, func(state IndexState) value.Value {
		if state == IndexUnchanged {
			return value.None{}
		}
		return value.Bool(state == IndexFetched)
	}), nil
}

func compareVersions(ctx context.Context, r request) (value.Value, error) {
	order, err := r.manager.Compare(ctx, r.Text("pkg1"), r.Text("pkg2"), r.Bool("ignore_epoch"))
	return value.Int(order), err
}
