package pkg

import (
	"context"
	"errors"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/packages"
)

func functions(open Opener) module.Functions {
	return module.Functions{
		define(open, function.Spec{
			Name: "pkg.install", Example: "nginx 'version=1.22*'",
			Help: "Install or upgrade packages, and return {name: {old, new}} for each that changed.",
		}, install),
		define(open, function.Spec{
			Name: "pkg.remove", Example: "telnet",
			Help: "Remove those of the packages that are installed, and return {name: {old, new}}.",
		}, remove),
		define(open, function.Spec{
			Name: "pkg.purge", Example: "apache2",
			Help: "Remove packages, on apt and apk with their configuration files, and return {name: {old, new}}.",
		}, purge),
		define(open, function.Spec{
			Name: "pkg.upgrade", Example: "openssl",
			Help: "Upgrade every package, or the named ones, and return {name: {old, new}}.",
		}, upgrade),
		define(open, function.Spec{
			Name: "pkg.version", Example: "nginx", Traits: function.Harmless,
			Help: "Return a package's installed version, or '' if it has none; for several, {name: version}.",
		}, installedVersion),
		define(open, function.Spec{
			Name: "pkg.latest_version", Example: "nginx",
			Help: "Return the version that an install would bring, or '' if there is none newer; " +
				"for several, {name: version}.",
		}, latestVersion),
		define(open, function.Spec{
			Name: "pkg.list_pkgs", Traits: function.Harmless,
			Help: "Return {name: version} for every installed package.",
		}, listPackages),
		define(open, function.Spec{
			Name: "pkg.list_upgrades", Help: "Return {name: version} for every upgrade that is available.",
		}, listUpgrades),
		define(open, function.Spec{
			Name: "pkg.refresh_db",
			Help: "Fetch the repositories' indexes. On apt, return for each True (fetched), None (unchanged) or False.",
		}, refreshDatabase),
		define(open, function.Spec{
			Name: "pkg.version_cmp", Example: "1.10-1 1.9-2", Traits: function.Harmless,
			Help: "Return -1, 0 or 1 as the first version is older, the same or newer, by this host's rules.",
		}, compareVersions),
	}
}

// define declares a function that works on the host's package manager.
func define[A any](
	open Opener, spec function.Spec, run func(context.Context, *packages.Manager, A) (value.Value, error),
) module.Function {
	return function.Define(spec, func(ctx context.Context, call *module.Call, args A) (value.Value, error) {
		manager, err := open(ctx, call.Tree, call.Live)
		if err != nil {
			return nil, err
		}
		return run(ctx, manager, args)
	})
}

// selectionArgs name the packages of a function that installs or removes.
type selectionArgs struct {
	Name        []string                         `arg:"name,pairs" help:"A package, or several with commas between."`
	Pkgs        function.Optional[[]value.Value] `arg:"pkgs,option" help:"Packages in place of name, as [vim, {nginx: 1.22*}]."`
	Version     string                           `arg:"version,option" help:"The version of name: 1.2-3, a pattern such as 1.2*, or a comparison such as >=1.2."`
	IgnoreEpoch bool                             `arg:"ignore_epoch,option" help:"Leave epochs out when versions are compared."`

	targets []packages.Target
}

// read sets targets. Either list replaces the name, as in Salt, whose states pass their id as the name.
func (a *selectionArgs) read(sources []value.Value) (err error) {
	switch hasList := a.Pkgs.Given || len(sources) > 0; {
	case len(a.Pkgs.Value) > 0 && len(sources) > 0:
		return errPkgsAndSources
	case a.Version != "" && (hasList || len(a.Name) != 1):
		return errors.New("version goes with one name; for several packages, write pkgs=[{name: version}]")
	case len(sources) > 0:
		a.targets, err = parseSources(sources, "{name: /path/to/file}")
	case hasList:
		a.targets, err = parsePkgs(a.Pkgs.Value)
	case len(a.Name) == 0:
		return errors.New("no package is named; give name or pkgs")
	default:
		a.targets = packages.Named(a.Name...)
		a.targets[0].Version = a.Version
	}
	for i := range a.targets {
		target := &a.targets[i]
		target.File, target.IgnoreEpoch = strings.TrimPrefix(target.File, "file://"), a.IgnoreEpoch
	}
	return err
}

// downloadArgs are transactionArgs for a function, which unlike a state may stop after the download.
type downloadArgs struct {
	DownloadOnly      bool `arg:"downloadonly" help:"apt, dnf, FreeBSD: download the packages and install nothing."`
	DownloadOnlyAlias bool `arg:"download_only" help:"Another name for downloadonly."`
	transactionArgs
}

func (a *downloadArgs) options() packages.Options {
	options := a.transactionArgs.options()
	options.DownloadOnly = a.DownloadOnly || a.DownloadOnlyAlias
	return options
}

type installArgs struct {
	selectionArgs
	Sources      []value.Value `arg:"sources,option" help:"Package files on the minion in place of name, as [{name: /path/to/file}]."`
	Refresh      bool          `arg:"refresh,option" help:"Fetch the repositories' indexes first."`
	Reinstall    bool          `arg:"reinstall,option" help:"Install again what is already installed."`
	OnlyUpgrade  bool          `arg:"only_upgrade,option" help:"Leave out the packages that are not installed."`
	downloadArgs `arg:",option"`
}

func (a *installArgs) Check() error { return a.read(a.Sources) }

func install(ctx context.Context, manager *packages.Manager, args *installArgs) (value.Value, error) {
	options := args.options()
	options.Refresh = args.Refresh
	options.Reinstall, options.OnlyUpgrade = args.Reinstall, args.OnlyUpgrade
	return report(manager.Install(ctx, args.targets, options))
}

type removeArgs struct {
	selectionArgs
	removalArgs `arg:",option"`
}

func (a *removeArgs) Check() error { return a.read(nil) }

func remove(ctx context.Context, manager *packages.Manager, args *removeArgs) (value.Value, error) {
	return report(manager.Remove(ctx, args.targets, false, args.options()))
}

func purge(ctx context.Context, manager *packages.Manager, args *removeArgs) (value.Value, error) {
	return report(manager.Remove(ctx, args.targets, true, args.options()))
}

type upgradeArgs struct {
	Name         function.Optional[[]string] `arg:"name,pairs" help:"A package, or several with commas between."`
	Pkgs         function.Optional[[]string] `arg:"pkgs,option" help:"Packages in place of name, as a list."`
	Refresh      bool                        `arg:"refresh,option" default:"True" help:"Fetch the repositories' indexes first."`
	DistUpgrade  bool                        `arg:"dist_upgrade,option" help:"Let apt add and remove packages, as the other managers always do."`
	downloadArgs `arg:",option"`
}

func (a *upgradeArgs) names() []string { return a.Pkgs.Or(a.Name.Value) }

func (a *upgradeArgs) Check() error {
	if len(a.names()) == 0 && (a.Name.Given || a.Pkgs.Given) {
		return errors.New("the list of packages is empty; to upgrade every package, leave out name and pkgs")
	}
	return nil
}

func upgrade(ctx context.Context, manager *packages.Manager, args *upgradeArgs) (value.Value, error) {
	options := args.options()
	options.Refresh, options.DistUpgrade = args.Refresh, args.DistUpgrade
	return report(manager.Upgrade(ctx, args.names(), options))
}

type refreshArgs struct {
	FailHard       bool `arg:"failhard,option" help:"Fail if any index cannot be fetched."`
	forceArgs      `arg:",option"`
	repositoryArgs `arg:",option"`
}

func refreshDatabase(ctx context.Context, manager *packages.Manager, args *refreshArgs) (value.Value, error) {
	options := args.options()
	options.FailHard, options.Force = args.FailHard, args.Force
	refreshed, err := manager.Refresh(ctx, options)
	switch {
	case err != nil:
		return nil, err
	case refreshed.UpToDate:
		return value.None{}, nil
	case refreshed.Indexes == nil:
		return value.Bool(true), nil
	}
	return sortedMap(refreshed.Indexes, func(state packages.IndexState) value.Value {
		if state == packages.IndexUnchanged {
			return value.None{}
		}
		return value.Bool(state == packages.IndexFetched)
	}), nil
}
