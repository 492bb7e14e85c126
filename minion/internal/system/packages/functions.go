package packages

import (
	"context"
	"io"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

// Functions returns the module's functions.
func Functions() []registry.Function { return functions(Open) }

func functions(open func(context.Context, *proc.Tree, io.Writer) (*Manager, error)) []registry.Function {
	define := func(spec function.Spec, run func(context.Context, request) (value.Value, error)) registry.Function {
		return registry.Function{Spec: spec, Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
			options, err := ReadOptions(call.Args, spec.Options)
			if err != nil {
				return nil, err
			}
			manager, err := open(ctx, call.Tree, call.Live)
			if err != nil {
				return nil, err
			}
			return run(ctx, request{call.Args, manager, options})
		}}
	}
	type params = []function.Param
	const refreshHelp = "Fetch the repositories' indexes first."
	var (
		name                      = params{{Name: "name", Type: function.List, Pairs: true, Help: "A package, or several with commas between."}}
		pkgs                      = function.Param{Name: "pkgs", Type: function.List, Help: "Packages in place of name, as [vim, {nginx: 1.22*}]."}
		version                   = function.Param{Name: "version", Help: "The version of name: 1.2-3, a pattern such as 1.2*, or a comparison such as >=1.2."}
		ignoreEpoch               = flag("ignore_epoch", "Leave epochs out when versions are compared.")
		asList                    = flag("versions_as_list", "Give each package's versions as a list, not joined by commas.")
		repositories, transaction = RepositoryParams(), append(TransactionParams(),
			flag("downloadonly", "apt, dnf, FreeBSD: download the packages and install nothing."),
			flag("download_only", "Another name for downloadonly."),
		)
		removal = append(params{pkgs, version, ignoreEpoch}, RemovalParams()...)
	)

	return []registry.Function{
		define(function.Spec{
			Name: "pkg.install", Help: "Install or upgrade packages, and return {name: {old, new}} for each that changed.",
			Params: name,
			Options: slices.Concat(params{
				pkgs, version,
				{Name: "sources", Type: function.List, Help: "Package files on the minion in place of name, as [{name: /path/to/file}]."},
				flag("refresh", refreshHelp),
				flag("reinstall", "Install again what is already installed."),
				flag("only_upgrade", "Leave out the packages that are not installed."),
				ignoreEpoch,
			}, transaction, repositories),
		}, install),
		define(function.Spec{
			Name: "pkg.remove", Help: "Remove those of the packages that are installed, and return {name: {old, new}}.",
			Params: name, Options: removal,
		}, removing((*Manager).Remove)),
		define(function.Spec{
			Name: "pkg.purge", Help: "Remove packages, on apt and apk with their configuration files, and return {name: {old, new}}.",
			Params: name, Options: removal,
		}, removing((*Manager).Purge)),
		define(function.Spec{
			Name: "pkg.upgrade", Help: "Upgrade every package, or the named ones, and return {name: {old, new}}.",
			Params: name,
			Options: slices.Concat(params{
				{Name: "pkgs", Type: function.List, Help: "Packages in place of name, as a list."},
				flagOn("refresh", refreshHelp),
				flag("dist_upgrade", "Let apt add and remove packages, as the other managers always do."),
			}, transaction, repositories),
		}, upgrade),
		define(function.Spec{
			Name: "pkg.version", Help: "Return a package's installed version, or '' if it has none; for several, {name: version}.",
			Rest:    &function.Param{Name: "name", Required: true, Help: "Packages, or patterns such as python3*."},
			Options: params{asList},
		}, installedVersion),
		define(function.Spec{
			Name: "pkg.latest_version", Help: "Return the version that an install would bring, or '' if there is none newer; for several, {name: version}.",
			Rest: &function.Param{Name: "name", Required: true, Help: "Packages."},
			Options: slices.Concat(params{
				flagOn("refresh", refreshHelp), flag("show_installed", "Give the version even if it is installed."),
			}, repositories),
		}, latestVersion),
		define(function.Spec{
			Name: "pkg.list_pkgs", Help: "Return {name: version} for every installed package.",
			Params:  params{asList},
			Options: params{flag("removed", "List instead what was removed but not purged, which only apt records.")},
		}, listPackages),
		define(function.Spec{
			Name: "pkg.list_upgrades", Help: "Return {name: version} for every upgrade that is available.",
			Options: slices.Concat(params{
				flagOn("refresh", refreshHelp), flagOn("dist_upgrade", "On apt, include the upgrades that add or remove packages."),
			}, repositories),
		}, listUpgrades),
		define(function.Spec{
			Name: "pkg.refresh_db", Help: "Fetch the repositories' indexes. On apt, return for each True (fetched), None (unchanged) or False.",
			Options: slices.Concat(params{flag("failhard", "Fail if any index cannot be fetched."), forceParam()}, repositories),
		}, refreshDatabase),
		define(function.Spec{
			Name: "pkg.version_cmp", Help: "Return -1, 0 or 1 as the first version is older, the same or newer, by this host's rules.",
			Params: params{
				{Name: "pkg1", Required: true, Help: "The first version."},
				{Name: "pkg2", Required: true, Help: "The second version."},
				ignoreEpoch,
			},
		}, compareVersions),
	}
}
