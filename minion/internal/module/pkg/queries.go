package pkg

import (
	"context"
	"fmt"
	"path"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/system/packages"
)

// formatArgs say how a package's versions are returned.
type formatArgs struct {
	AsList bool `arg:"versions_as_list" help:"Give each package's versions as a list, not joined by commas."`
}

func (a formatArgs) format(versions []string) value.Value {
	if a.AsList {
		return value.TextList(versions)
	}
	return value.TextOrBytes(strings.Join(versions, ","))
}

type versionArgs struct {
	Names      []string `arg:"name,rest,required" help:"Packages, or patterns such as python3*."`
	formatArgs `arg:",option"`
}

func installedVersion(ctx context.Context, manager *packages.Manager, args *versionArgs) (value.Value, error) {
	installed, err := manager.Installed(ctx)
	if err != nil {
		return nil, err
	}
	found := packages.Inventory{}
	for _, name := range args.Names {
		if !strings.Contains(name, "*") {
			found[name] = installed[manager.Key(name)]
			if len(args.Names) == 1 {
				return args.format(found[name]), nil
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
	return sortedMap(found, args.format), nil
}

type latestVersionArgs struct {
	Names          []string `arg:"name,rest,required" help:"Packages."`
	Refresh        bool     `arg:"refresh,option" default:"True" help:"Fetch the repositories' indexes first."`
	ShowInstalled  bool     `arg:"show_installed,option" help:"Give the version even if it is installed."`
	repositoryArgs `arg:",option"`
}

func latestVersion(ctx context.Context, manager *packages.Manager, args *latestVersionArgs) (value.Value, error) {
	find, options := manager.Latest, args.options()
	options.Refresh = args.Refresh
	if args.ShowInstalled {
		find = manager.Candidates
	}
	versions, err := find(ctx, args.Names, options)
	if len(args.Names) == 1 {
		return value.TextOrBytes(versions[args.Names[0]]), err
	}
	return sortedMap(versions, value.TextOrBytes), err
}

type listPackagesArgs struct {
	formatArgs
	Removed bool `arg:"removed,option" help:"List instead what was removed but not purged, which only apt records."`
}

func listPackages(ctx context.Context, manager *packages.Manager, args *listPackagesArgs) (value.Value, error) {
	list := manager.Installed
	if args.Removed {
		list = manager.Removed
	}
	inventory, err := list(ctx)
	return sortedMap(inventory, args.format), err
}

type listUpgradesArgs struct {
	Refresh        bool `arg:"refresh,option" default:"True" help:"Fetch the repositories' indexes first."`
	DistUpgrade    bool `arg:"dist_upgrade,option" default:"True" help:"On apt, include the upgrades that add or remove packages."`
	repositoryArgs `arg:",option"`
}

func listUpgrades(ctx context.Context, manager *packages.Manager, args *listUpgradesArgs) (value.Value, error) {
	options := args.options()
	options.Refresh, options.DistUpgrade = args.Refresh, args.DistUpgrade
	versions, err := manager.Upgrades(ctx, options)
	return sortedMap(versions, value.TextOrBytes), err
}

type compareArgs struct {
	First       string `arg:"pkg1,required" help:"The first version."`
	Second      string `arg:"pkg2,required" help:"The second version."`
	IgnoreEpoch bool   `arg:"ignore_epoch" help:"Leave epochs out when versions are compared."`
}

func compareVersions(ctx context.Context, manager *packages.Manager, args *compareArgs) (value.Value, error) {
	order, err := manager.Compare(ctx, args.First, args.Second, args.IgnoreEpoch)
	return value.Int(order), err
}
