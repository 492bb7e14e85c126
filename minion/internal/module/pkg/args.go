package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"brine/internal/value"
	"brine/minion/internal/system/packages"
)

// lockArgs are taken by everything that may have to wait for the package manager.
type lockArgs struct {
	LockTimeout int `arg:"lock_timeout" default:"300" min:"0" max:"31536000" help:"Seconds to wait for another program that has the package manager's lock."`
}

func (a lockArgs) options() packages.Options {
	return packages.Options{LockTimeout: time.Duration(a.LockTimeout) * time.Second}
}

type forceArgs struct {
	Force bool `arg:"force" help:"FreeBSD: pass -f to pkg."`
}

// repositoryArgs choose repositories and say how to reach them.
type repositoryArgs struct {
	FromRepo        string   `arg:"fromrepo" help:"The release to prefer (apt), or the only repository to use (dnf, FreeBSD)."`
	Repo            string   `arg:"repo" help:"Another name for fromrepo."`
	EnableRepo      []string `arg:"enablerepo" help:"dnf: repositories to turn on for this call."`
	DisableRepo     []string `arg:"disablerepo" help:"dnf: repositories to turn off for this call."`
	DisableExcludes string   `arg:"disableexcludes" help:"dnf: whose excludes to set aside: all, main or a repository."`
	SetOpt          []string `arg:"setopt,secret" help:"dnf: settings, each as name=value."`
	CacheValidTime  int      `arg:"cache_valid_time" min:"0" max:"31536000" help:"apt: skip the refresh if the indexes changed within this many seconds."`
	lockArgs
}

func (a *repositoryArgs) options() packages.Options {
	options := a.lockArgs.options()
	options.FromRepo = cmp.Or(a.FromRepo, a.Repo)
	options.EnableRepo, options.DisableRepo = a.EnableRepo, a.DisableRepo
	options.DisableExcludes, options.SetOpt = a.DisableExcludes, a.SetOpt
	options.CacheValidTime = time.Duration(a.CacheValidTime) * time.Second
	return options
}

// transactionArgs adjust an install or an upgrade.
type transactionArgs struct {
	SkipVerify        bool `arg:"skip_verify" help:"apt, dnf, apk: accept packages without a trusted signature."`
	InstallRecommends bool `arg:"install_recommends" default:"True" help:"Also install what the packages recommend."`
	AllowDowngrades   bool `arg:"allow_downgrades" help:"apt: allow downgrades that no version asks for."`
	ForceConfNew      bool `arg:"force_conf_new" help:"apt: replace configuration files that were edited."`
	ForceYes          bool `arg:"force_yes" help:"apt: allow downgrades and changes to held packages."`
	forceArgs
	repositoryArgs
}

func (a *transactionArgs) options() packages.Options {
	options := a.repositoryArgs.options()
	options.SkipVerify, options.NoRecommends = a.SkipVerify, !a.InstallRecommends
	options.AllowDowngrades, options.ForceConfNew = a.AllowDowngrades, a.ForceConfNew
	options.ForceYes, options.Force = a.ForceYes, a.Force
	return options
}

// removalArgs adjust a removal.
type removalArgs struct {
	forceArgs
	lockArgs
}

func (a removalArgs) options() packages.Options {
	options := a.lockArgs.options()
	options.Force = a.Force
	return options
}

var errPkgsAndSources = errors.New("give pkgs or sources, not both")

// parsePkgs reads a pkgs argument, whose items are names or {name: version}.
func parsePkgs(items []value.Value) ([]packages.Target, error) {
	var targets []packages.Target
	for _, item := range items {
		pairs, isMap := item.(*value.Map)
		if !isMap {
			pairs = value.NewMap()
			if !value.IsScalar(item) || item == (value.None{}) {
				return nil, fmt.Errorf("each item of pkgs must be a name or {name: version}, not %s", item.TypeName())
			}
			pairs.Put(item, value.None{})
		}
		for name, version := range pairs.All() {
			target := packages.Target{Name: value.Str(name)}
			switch version.(type) {
			case value.None:
			case value.Text, value.Int, value.Float:
				target.Version = value.Str(version)
			default:
				return nil, fmt.Errorf("the version of %.80q must be text, not %s", target.Name, version.TypeName())
			}
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// parseSources reads a sources argument into each target's File. form is how an error describes an item.
func parseSources(items []value.Value, form string) ([]packages.Target, error) {
	var targets []packages.Target
	malformed := errors.New("each item of sources must be " + form)
	for _, item := range items {
		pairs, isMap := item.(*value.Map)
		if !isMap {
			return nil, malformed
		}
		for name, source := range pairs.All() {
			text, _ := source.(value.Text)
			if text == "" || text == "file://" {
				return nil, malformed
			}
			targets = append(targets, packages.Target{Name: value.Str(name), File: string(text)})
		}
	}
	return targets, nil
}

func namesOf(targets []packages.Target) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.Name
	}
	return names
}
