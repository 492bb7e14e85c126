package packages

import (
	"brine/internal/function"
	"brine/internal/value"
)

// RepositoryParams are the arguments that choose and reach repositories. ReadOptions reads them.
func RepositoryParams() []function.Param {
	return []function.Param{
		{Name: "fromrepo", Help: "The release to prefer (apt), or the only repository to use (dnf, FreeBSD)."},
		{Name: "repo", Help: "Another name for fromrepo."},
		{Name: "enablerepo", Type: function.List, Help: "dnf: repositories to turn on for this call."},
		{Name: "disablerepo", Type: function.List, Help: "dnf: repositories to turn off for this call."},
		{Name: "disableexcludes", Help: "dnf: whose excludes to set aside: all, main or a repository."},
		{Name: "setopt", Type: function.List, Help: "dnf: settings, each as name=value."},
		{Name: "cache_valid_time", Type: function.Int, Help: "apt: skip the refresh if the indexes changed within this many seconds."},
		lockTimeoutParam(),
	}
}

// TransactionParams are the arguments that adjust an install or upgrade.
func TransactionParams() []function.Param {
	return []function.Param{
		flag("skip_verify", "apt, dnf, apk: accept packages without a trusted signature."),
		flagOn("install_recommends", "Also install what the packages recommend."),
		flag("allow_downgrades", "apt: allow downgrades that no version asks for."),
		flag("force_conf_new", "apt: replace configuration files that were edited."),
		flag("force_yes", "apt: allow downgrades and changes to held packages."),
		forceParam(),
	}
}

// RemovalParams are the arguments that adjust a removal.
func RemovalParams() []function.Param { return []function.Param{forceParam(), lockTimeoutParam()} }

func forceParam() function.Param { return flag("force", "FreeBSD: pass -f to pkg.") }

func lockTimeoutParam() function.Param {
	return function.Param{
		Name: "lock_timeout", Type: function.Int, Default: value.Int(DefaultLockTimeout.Seconds()),
		Help: "Seconds to wait for another program that has the package manager's lock.",
	}
}

func flag(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}

func flagOn(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Default: value.Bool(true), Help: help}
}
