// Package pkg has the pkg.* states.
package pkg

import (
	"context"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/packages"
)

// Functions returns the states.
func Functions(open Opener) []oldstate.Function {
	type params = []function.Param
	flag := func(name, help string) function.Param {
		return function.Param{Name: name, Type: function.Bool, Help: help}
	}
	define := func(name, help string, run func(*request, context.Context) error, unsupported []function.Refusal, options ...params) oldstate.Function {
		declared := append(params{
			{Name: "name", Required: true, Help: "The package, unless there is a list."},
			{Name: "pkgs", Type: function.List, Help: "Packages in place of name, each a name or {name: version}."},
		}, slices.Concat(options...)...)
		return oldstate.Function{
			Spec: function.Spec{Name: name, Help: help, Options: declared, Unsupported: unsupported},
			Run: func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
				r, err := newRequest(ctx, call, open, declared)
				if err != nil {
					return oldstate.Result{}, err
				}
				err = run(r, ctx)
				return r.result(), err
			},
		}
	}
	var (
		versioned = params{
			{Name: "version", Help: "The version of name: 1.2-3, a pattern such as 1.2*, comparisons such as '>=1.2,<2', or latest."},
			flag("ignore_epoch", "Whether epochs are left out of comparisons; by default only for one version that has none."),
		}
		fetching = slices.Concat(params{
			flag("refresh", "Whether to fetch the repositories' indexes first; by default once in a run."),
			flag("hold", "apt, dnf: whether the packages are held at their versions; by default that is left as it is."),
			flag("update_holds", "apt, dnf: change packages that are held, and hold them again."),
			flag("only_upgrade", "Leave out the packages that are not installed."),
			flag("resolve_capabilities", "Has no effect, since virtual names are always resolved."),
		}, packages.TransactionParams(), packages.RepositoryParams())
		installing = params{
			{Name: "sources", Type: function.List, Help: "Package files in place of name, each as {name: source}."},
			{Name: "verify_ssl", Type: function.Bool, Default: value.Bool(true), Help: "Check the certificate of an https source."},
			flag("allow_updates", "Accept an installed version that is newer than the one given."),
			flag("reinstall", "Install the packages again, in every run."),
			flag("skip_suggestions", "Has no effect, since no names are suggested."),
		}
	)
	no := value.Bool(false)
	always := []function.Refusal{
		{Name: "normalize", Harmless: value.Bool(true)}, {Name: "env", Instead: "set the variables for the minion, or use cmd.run"},
		{Name: "root"}, {Name: "jail"}, {Name: "chroot"},
	}
	notFetching := append(slices.Clone(always),
		function.Refusal{Name: "debconf", Instead: "run debconf-set-selections first, with cmd.run"},
		function.Refusal{Name: "downloadonly", Harmless: no, Instead: "call pkg.install with module.run"},
		function.Refusal{Name: "branch"}, function.Refusal{Name: "diff_attr"}, function.Refusal{Name: "get_extra_options", Harmless: no},
	)
	notInstalling := append(slices.Clone(notFetching), function.Refusal{Name: "pkg_verify", Harmless: no})
	notUpgrading := append(slices.Clone(notFetching), function.Refusal{Name: "sources", Instead: "use pkg.installed"})
	notRemoving := append(slices.Clone(always), function.Refusal{Name: "recurse", Harmless: no})

	return []oldstate.Function{
		define("pkg.installed", "Keep packages installed.", (*request).installed, notInstalling, versioned, installing, fetching),
		define("pkg.latest", "Keep packages at the newest version that the repositories offer.", (*request).latest, notUpgrading, fetching),
		define("pkg.removed", "Remove packages.", removing(false), notRemoving, versioned, packages.RemovalParams()),
		define("pkg.purged", "Remove packages, on apt and apk with their configuration files.", removing(true), notRemoving, versioned, packages.RemovalParams()),
	}
}
