package packages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"brine/minion/internal/system/tool"
)

const (
	aptLists = "/var/lib/apt/lists"
	// aptExactNames keeps apt from reading an unknown name as a regular expression.
	aptExactNames = "--option=APT::Cmd::Pattern-Only=true"
)

type apt struct {
	frontend
	arch string
}

func newApt(ctx context.Context, frontend frontend) (apt, error) {
	// apt can wait for the first two locks by itself, but fails at once on the others.
	frontend.locks.files = []string{
		"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", aptLists + "/lock", "/var/cache/apt/archives/lock",
	}
	arch, err := tool.Query(ctx, frontend.tree, "dpkg", "--print-architecture")
	return apt{frontend, strings.TrimSpace(arch)}, err
}

func (apt) supports() []string {
	return []string{
		"cache_valid_time", "fromrepo", "skip_verify", "downloadonly", "allow_downgrades", "force_conf_new",
		"force_yes",
	}
}

func (a apt) key(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ":"+a.arch), ":all")
}

func (apt) compare(_ context.Context, a, b string, ignoreEpoch bool) (int, error) {
	return compareDebian(a, b, ignoreEpoch), nil
}

func (a apt) records(ctx context.Context) ([]record, error) {
	output, err := tool.Query(ctx, a.tree, "dpkg-query", "--show",
		`--showformat=${Package}:${Architecture} ${Version} ${db:Status-Status}\n`)
	return a.parseRecords(output), err
}

func (a apt) offers(ctx context.Context, names []string, options Options) (map[string]offer, error) {
	argv := slices.Concat([]string{"apt-cache", "-q", aptExactNames}, aptRelease(options), []string{"policy"}, names)
	output, err := tool.Query(ctx, a.tree, argv...)
	return parseAptPolicy(output), err
}

func (a apt) upgrades(ctx context.Context, options Options) (map[string]string, error) {
	output, err := a.read(ctx, options, append(aptRelease(options), "--simulate", aptUpgradeVerb(options))...)
	return parseAptSimulation(output), err
}

func (a apt) refresh(ctx context.Context, options Options) (Refreshed, error) {
	if info, err := os.Stat(aptLists); err == nil {
		if age := time.Since(info.ModTime()); age >= 0 && age < options.CacheValidTime {
			return Refreshed{Indexes: map[string]IndexState{}}, nil
		}
	}
	output, err := a.change(ctx, options, []string{"LC_ALL=C"}, "-q", "update")
	if err != nil {
		return Refreshed{}, err
	}
	indexes := parseAptUpdate(output)
	failed := slices.DeleteFunc(slices.Sorted(maps.Keys(indexes)), func(index string) bool {
		return indexes[index] != IndexFailed
	})
	if options.FailHard && len(failed) > 0 {
		return Refreshed{}, fmt.Errorf("apt-get could not fetch %s", strings.Join(failed, ", "))
	}
	return Refreshed{Indexes: indexes}, nil
}

func (a apt) install(ctx context.Context, steps []step, options Options) error {
	arguments := []string{"install"}
	for _, step := range steps {
		switch {
		case step.File != "" && !strings.HasSuffix(step.File, ".deb"):
			return fmt.Errorf("apt installs only files whose names end in .deb; rename %s", step.File)
		case step.File != "":
			arguments = append(arguments, step.File)
		case step.exact != "":
			arguments = append(arguments, step.Name+"="+step.exact)
		default:
			arguments = append(arguments, step.Name)
		}
		options.AllowDowngrades = options.AllowDowngrades || step.older || step.File != ""
	}
	return a.transact(ctx, options, arguments...)
}

func (a apt) remove(ctx context.Context, unwanted []record, purge bool, options Options) error {
	arguments := []string{"remove"}
	if purge {
		arguments[0] = "purge"
	}
	return a.transact(ctx, options, append(arguments, namesOf(unwanted)...)...)
}

func (a apt) upgrade(ctx context.Context, names []string, options Options) error {
	if len(names) > 0 {
		return a.transact(ctx, options, append([]string{"--only-upgrade", "install"}, names...)...)
	}
	return a.transact(ctx, options, aptUpgradeVerb(options))
}

func (a apt) transact(ctx context.Context, options Options, arguments ...string) error {
	env := []string{"DEBIAN_FRONTEND=noninteractive", "APT_LISTCHANGES_FRONTEND=none", "APT_LISTBUGS_FRONTEND=none"}
	conffiles := []string{"--force-confold", "--force-confdef"}
	flags := []string{
		"-q", "-y", aptExactNames, "--option=Dpkg::Use-Pty=0", "--option=DPkg::Lock::Timeout=" + lockSeconds(options),
	}
	if options.ForceConfNew {
		env = append(env, "UCF_FORCE_CONFFNEW=1")
		conffiles = []string{"--force-confnew"}
	} else {
		env = append(env, "UCF_FORCE_CONFFOLD=1")
	}
	for _, flag := range conffiles {
		flags = append(flags, "--option=DPkg::Options::="+flag)
	}
	if err := a.finishInterrupted(ctx, options, env, conffiles); err != nil {
		return err
	}
	_, err := a.change(ctx, options, env, slices.Concat(
		flags,
		aptRelease(options),
		flagsIf(options.SkipVerify, "--allow-unauthenticated"),
		flagsIf(options.NoRecommends, "--no-install-recommends"),
		flagsIf(options.Reinstall, "--reinstall"),
		flagsIf(options.DownloadOnly, "--download-only"),
		flagsIf(options.AllowDowngrades || options.ForceYes, "--allow-downgrades"),
		flagsIf(options.ForceYes, "--allow-change-held-packages"),
		arguments,
	)...)
	return err
}

// finishInterrupted completes a run of dpkg that was stopped, for example by a cancel.
// Until then apt refuses every change.
func (a apt) finishInterrupted(ctx context.Context, options Options, env, conffiles []string) error {
	if options.DownloadOnly || !dpkgHasJournal() {
		return nil
	}
	// A dpkg that is still running has a journal too.
	if err := a.awaitLock(ctx, options); err != nil || !dpkgHasJournal() {
		return err
	}
	dpkg := a.frontend
	dpkg.program = "dpkg"
	// A package that it cannot configure is left to apt, which may be about to mend or remove it.
	_, err := dpkg.change(ctx, options, env, append(conffiles, "--configure", "--pending")...)
	if err != nil && dpkgHasJournal() {
		return fmt.Errorf("cannot finish an interrupted run of dpkg: %w", err)
	}
	return nil
}

// dpkgHasJournal reports whether dpkg has changes that it has not yet folded into its status file.
func dpkgHasJournal() bool {
	database := cmp.Or(os.Getenv("DPKG_ADMINDIR"), "/var/lib/dpkg")
	entries, _ := os.ReadDir(database + "/updates") // If it cannot be read, apt says so.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.Trim(entry.Name(), "0123456789") == ""
	})
}

func aptRelease(options Options) []string {
	return flagsIf(options.FromRepo != "", "-t", options.FromRepo)
}

func aptUpgradeVerb(options Options) string {
	if options.DistUpgrade {
		return "dist-upgrade"
	}
	return "upgrade"
}
