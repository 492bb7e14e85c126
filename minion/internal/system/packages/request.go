package packages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"brine/internal/function"
	"brine/internal/value"
)

// request is one call of a function.
type request struct {
	function.Args
	manager *Manager
	options Options
}

// ReadOptions fills in the Options that a function declares.
func ReadOptions(args function.Args, declared []function.Param) (Options, error) {
	given := func(name string) value.Value {
		if slices.ContainsFunc(declared, func(param function.Param) bool { return param.Name == name }) {
			return args.Value(name)
		}
		return value.None{}
	}
	on := func(name string) bool { return given(name) == value.Bool(true) }
	text := func(name string) string {
		if given(name) == (value.None{}) {
			return ""
		}
		return args.Text(name)
	}
	texts := func(name string) []string {
		if given(name) == (value.None{}) {
			return nil
		}
		return args.Texts(name)
	}
	var err error
	duration := func(name string) time.Duration {
		seconds, _ := given(name).(value.Int)
		if seconds < 0 || seconds > maxSeconds {
			err = fmt.Errorf("%s must be from 0 to %d seconds", name, maxSeconds)
		}
		return time.Duration(seconds) * time.Second
	}
	options := Options{
		LockTimeout:     duration("lock_timeout"),
		Refresh:         on("refresh"),
		CacheValidTime:  duration("cache_valid_time"),
		FailHard:        on("failhard"),
		FromRepo:        cmp.Or(text("fromrepo"), text("repo")),
		EnableRepo:      texts("enablerepo"),
		DisableRepo:     texts("disablerepo"),
		DisableExcludes: text("disableexcludes"),
		SetOpt:          texts("setopt"),
		SkipVerify:      on("skip_verify"),
		NoRecommends:    given("install_recommends") == value.Bool(false),
		Reinstall:       on("reinstall"),
		DownloadOnly:    on("downloadonly") || on("download_only"),
		OnlyUpgrade:     on("only_upgrade"),
		IgnoreEpoch:     on("ignore_epoch"),
		DistUpgrade:     on("dist_upgrade"),
		AllowDowngrades: on("allow_downgrades"),
		ForceConfNew:    on("force_conf_new"),
		ForceYes:        on("force_yes"),
		Force:           on("force"),
	}
	return options, err
}

// targets reads name, version, pkgs and sources. As in Salt, whose states pass
// their id as the name, either list replaces the name.
func (r request) targets(sources []value.Value) ([]Target, error) {
	names, hasList := r.Texts("name"), r.Has("pkgs") || len(sources) > 0
	switch {
	case len(r.List("pkgs")) > 0 && len(sources) > 0:
		return nil, errors.New("give pkgs or sources, not both")
	case r.Text("version") != "" && (hasList || len(names) != 1):
		return nil, errors.New("version goes with one name; for several packages, write pkgs=[{name: version}]")
	case len(sources) > 0:
		return ParseSources(sources)
	case hasList:
		return ParsePkgs(r.List("pkgs"))
	case len(names) == 0:
		return nil, errors.New("no package is named; give name or pkgs")
	}
	targets := named(names)
	targets[0].Version = r.Text("version")
	return targets, nil
}

func (r request) names() []string {
	var names []string
	for _, item := range r.Rest() {
		names = append(names, value.Str(item))
	}
	return names
}
