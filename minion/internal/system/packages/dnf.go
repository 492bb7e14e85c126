package packages

import (
	"context"
	"slices"
	"strings"

	"brine/minion/internal/system/tool"
)

const (
	// dnfBusy is dnf's exit status when exit_on_lock is set and its lock is taken.
	dnfBusy = 200
	// dnfHasUpdates is the exit status of a check-update that found some.
	dnfHasUpdates = 100
)

// dnf is also the backend for yum, whose command line is nearly the same.
type dnf struct {
	frontend
	arch string
}

func newDNF(ctx context.Context, frontend frontend) (dnf, error) {
	frontend.locks = locks{
		files:      []string{"/var/lib/rpm/.rpm.lock", "/run/dnf/rpmtransaction.lock"},
		pidFiles:   []string{"/var/lib/dnf/rpmdb_lock.pid", "/run/yum.pid"},
		busyStatus: dnfBusy,
	}
	arch, err := tool.Query(ctx, frontend.tree, "rpm", "--eval", "%{_target_cpu}")
	return dnf{frontend, strings.TrimSpace(arch)}, err
}

func (d dnf) isYum() bool { return d.program == "yum" }

func (dnf) supports() []string {
	return []string{"fromrepo", "enablerepo", "disablerepo", "disableexcludes", "setopt", "skip_verify", "downloadonly"}
}

func (d dnf) key(name string) string {
	base, arch := cutArch(name)
	// x86_64_v2 and the like are variants of the host's architecture.
	if arch == ".noarch" || strings.HasPrefix(arch, "."+d.arch) {
		return base
	}
	return name
}

func (dnf) compare(_ context.Context, a, b string, ignoreEpoch bool) (int, error) {
	return compareRPM(a, b, ignoreEpoch), nil
}

func (d dnf) records(ctx context.Context) ([]record, error) {
	output, err := tool.Query(ctx, d.tree, "rpm", "-qa", rpmRecordFormat)
	return d.parseRecords(output), err
}

func (d dnf) offers(ctx context.Context, names []string, options Options) (map[string]offer, error) {
	if d.isYum() {
		// yum fails if no name matches, so its own name is added.
		return d.query(ctx, options, append([]string{"--showduplicates", "list", "all", "yum"}, names...)...)
	}
	return d.query(ctx, options, append([]string{"repoquery", dnfQueryFormat, "--available"}, names...)...)
}

func (d dnf) upgrades(ctx context.Context, options Options) (map[string]string, error) {
	arguments := []string{"repoquery", dnfQueryFormat, "--upgrades"}
	if d.isYum() {
		arguments = []string{"list", "updates"}
	}
	offers, err := d.query(ctx, options, arguments...)
	versions := map[string]string{}
	for name, offer := range offers {
		versions[name] = offer.candidate
	}
	return versions, err
}

func (d dnf) query(ctx context.Context, options Options, arguments ...string) (map[string]offer, error) {
	if d.isYum() {
		// yum takes its lock even for a query.
		if err := d.awaitLock(ctx, options); err != nil {
			return nil, err
		}
	}
	flags := slices.Concat([]string{"-q"}, dnfFlags(options), flagsIf(options.CacheOnly, "--cacheonly"))
	output, err := d.read(ctx, options, append(flags, arguments...)...)
	if err != nil {
		return nil, err
	}
	if d.isYum() {
		output = unwrapYumList(output)
	}
	return offersOf(ctx, d, d.parseRecords(output))
}

func (d dnf) refresh(ctx context.Context, options Options) (Refreshed, error) {
	flags := slices.Concat([]string{"-q"}, dnfFlags(options),
		flagsIf(options.FailHard, "--setopt=*.skip_if_unavailable=False"))
	if _, err := d.change(ctx, options, nil, slices.Concat(flags, []string{"clean", "expire-cache"})...); err != nil {
		return Refreshed{}, err
	}
	_, err := d.read(ctx, options, append(flags, "check-update")...)
	if tool.ExitStatus(err) == dnfHasUpdates {
		return Refreshed{}, nil
	}
	return Refreshed{UpToDate: err == nil}, err
}

func (d dnf) install(ctx context.Context, steps []step, options Options) error {
	byVerb := map[string][]string{}
	for _, step := range steps {
		verb, spec := "install", rpmSpec(step.Name, step.exact)
		switch {
		case step.again || (options.Reinstall && step.current != "" && step.Version == ""):
			verb = "reinstall"
		case step.current != "" && step.exact == "" && step.File == "":
			verb = "upgrade"
		case step.older && d.isYum() && !strings.HasPrefix(step.Name, "kernel"): // kernels install side by side
			verb = "downgrade"
		}
		if step.File != "" {
			spec = step.File
		}
		byVerb[verb] = append(byVerb[verb], spec)
	}
	for _, verb := range []string{"install", "upgrade", "downgrade", "reinstall"} {
		if len(byVerb[verb]) == 0 {
			continue
		}
		flags := flagsIf(!d.isYum() && verb == "install", "--best", "--allowerasing")
		if err := d.transact(ctx, options, verb, append(flags, byVerb[verb]...)); err != nil {
			return err
		}
	}
	return nil
}

func (d dnf) remove(ctx context.Context, unwanted []record, _ bool, options Options) error {
	var specs []string
	for _, record := range unwanted {
		specs = append(specs, rpmSpec(record.name, record.version))
	}
	return d.transact(ctx, options, "remove", specs)
}

func (d dnf) upgrade(ctx context.Context, names []string, options Options) error {
	return d.transact(ctx, options, "upgrade", names)
}

func (d dnf) transact(ctx context.Context, options Options, verb string, arguments []string) error {
	_, err := d.change(ctx, options, nil, slices.Concat(
		dnfFlags(options),
		// Otherwise yum succeeds if it finds any one of the names.
		flagsIf(d.isYum(), "--setopt=skip_missing_names_on_install=False"),
		flagsIf(options.NoRecommends && !d.isYum(), "--setopt=install_weak_deps=False"),
		flagsIf(options.SkipVerify, "--nogpgcheck"),
		[]string{verb},
		flagsIf(options.DownloadOnly, "--downloadonly"),
		arguments,
	)...)
	return err
}

func dnfFlags(options Options) []string {
	flags := []string{"-y", "--setopt=exit_on_lock=True"}
	if options.FromRepo != "" {
		options.DisableRepo, options.EnableRepo = []string{"*"}, []string{options.FromRepo}
	}
	for _, repo := range options.DisableRepo {
		flags = append(flags, "--disablerepo="+repo)
	}
	for _, repo := range options.EnableRepo {
		flags = append(flags, "--enablerepo="+repo)
	}
	for _, setting := range options.SetOpt {
		flags = append(flags, "--setopt="+setting)
	}
	return append(flags, flagsIf(options.DisableExcludes != "", "--disableexcludes="+options.DisableExcludes)...)
}
