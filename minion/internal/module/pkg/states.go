package pkg

import (
	"cmp"
	"errors"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/packages"
)

const (
	// newest is the version that stands for the repositories' choice.
	newest = "latest"
	// emptyList is the comment of a state with pkgs: [].
	emptyList = "No package is listed"
)

func (open Opener) states() module.States {
	return module.States{
		state.Define(function.Spec{
			Name: "pkg.installed", Help: "Keep packages installed.", Example: "{name: nginx, version: 1.22*}",
		}, open.installed),
		state.Define(function.Spec{
			Name: "pkg.latest", Help: "Keep packages at the newest version that the repositories offer.",
			Example: "{name: openssl}",
		}, open.latest),
		state.Define(function.Spec{
			Name: "pkg.removed", Help: "Remove packages.", Example: "{name: telnet}",
		}, open.removed),
		state.Define(function.Spec{
			Name: "pkg.purged", Help: "Remove packages, on apt and apk with their configuration files.",
			Example: "{name: apache2}",
		}, open.purged),
	}
}

// stateArgs are taken by every pkg state.
type stateArgs struct {
	Name string                           `arg:"name,required" help:"The package, unless there is a list."`
	Pkgs function.Optional[[]value.Value] `arg:"pkgs" help:"Packages in place of name, each a name or {name: version}."`

	_ function.Unsupported `arg:"normalize" harmless:"True"`
	_ function.Unsupported `arg:"env" instead:"set the variables for the minion, or use cmd.run"`
	_ function.Unsupported `arg:"root"`
	_ function.Unsupported `arg:"jail"`
	_ function.Unsupported `arg:"chroot"`

	targets []packages.Target
}

// pinArgs are taken by the states that can ask for a version.
type pinArgs struct {
	Version     string                  `arg:"version" help:"The version of name: 1.2-3, a pattern such as 1.2*, comparisons such as '>=1.2,<2', or latest."`
	IgnoreEpoch function.Optional[bool] `arg:"ignore_epoch" help:"Whether epochs are left out of comparisons; by default only for one version that has none."`
}

// read sets targets from pkgs, or else from name and version.
func (a *stateArgs) read(pin pinArgs) (err error) {
	switch {
	case !a.Pkgs.Given:
		a.targets = []packages.Target{{Name: a.Name, Version: pin.Version}}
	case pin.Version != "":
		return errors.New("version cannot stand beside pkgs; write each item as {name: version}")
	default:
		a.targets, err = parsePkgs(a.Pkgs.Value)
	}
	for i, target := range a.targets {
		a.targets[i].IgnoreEpoch = pin.IgnoreEpoch.Or(!strings.ContainsAny(target.Version, "<>:"))
	}
	return err
}

// fetchArgs are taken by the states that install.
type fetchArgs struct {
	Refresh             function.Optional[bool] `arg:"refresh" help:"Whether to fetch the repositories' indexes first; by default once in a run."`
	Hold                function.Optional[bool] `arg:"hold" help:"apt, dnf: whether the packages are held at their versions; by default that is left as it is."`
	UpdateHolds         bool                    `arg:"update_holds" help:"apt, dnf: change packages that are held, and hold them again."`
	OnlyUpgrade         bool                    `arg:"only_upgrade" help:"Leave out the packages that are not installed."`
	ResolveCapabilities bool                    `arg:"resolve_capabilities" help:"Has no effect, since virtual names are always resolved."`
	transactionArgs

	_ function.Unsupported `arg:"debconf" instead:"run debconf-set-selections first, with cmd.run"`
	_ function.Unsupported `arg:"downloadonly" harmless:"False" instead:"call pkg.install with module.run"`
	_ function.Unsupported `arg:"branch"`
	_ function.Unsupported `arg:"diff_attr"`
	_ function.Unsupported `arg:"get_extra_options" harmless:"False"`
}

type installedArgs struct {
	stateArgs
	pinArgs
	Sources         []value.Value `arg:"sources" help:"Package files in place of name, each as {name: source}."`
	VerifySSL       bool          `arg:"verify_ssl" default:"True" help:"Check the certificate of an https source."`
	AllowUpdates    bool          `arg:"allow_updates" help:"Accept an installed version that is newer than the one given."`
	Reinstall       bool          `arg:"reinstall" help:"Install the packages again, in every run."`
	SkipSuggestions bool          `arg:"skip_suggestions" help:"Has no effect, since no names are suggested."`
	fetchArgs

	_ function.Unsupported `arg:"pkg_verify" harmless:"False"`
}

func (a *installedArgs) Check() (err error) {
	switch {
	case len(a.Sources) == 0:
		err = a.read(a.pinArgs)
		return cmp.Or(err, packages.CheckTargets(a.targets))
	case len(a.Pkgs.Value) > 0:
		return errPkgsAndSources
	}
	a.targets, err = parseSources(a.Sources, "{name: source}")
	return cmp.Or(err, packages.CheckNames(namesOf(a.targets)...))
}

type latestArgs struct {
	stateArgs
	fetchArgs

	_ function.Unsupported `arg:"sources" instead:"use pkg.installed"`
}

func (a *latestArgs) Check() error {
	err := a.read(pinArgs{})
	for i := range a.targets {
		a.targets[i].Version = newest
	}
	return cmp.Or(err, packages.CheckTargets(a.targets))
}

type removedArgs struct {
	stateArgs
	pinArgs
	removalArgs

	_ function.Unsupported `arg:"recurse" harmless:"False"`
}

func (a *removedArgs) Check() error { return a.read(a.pinArgs) }
