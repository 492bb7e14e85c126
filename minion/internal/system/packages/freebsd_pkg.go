package packages

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

type freeBSD struct {
	frontend
}

func (freeBSD) supports() []string { return []string{"fromrepo", "downloadonly", "force"} }

func (freeBSD) key(name string) string { return name }

func (f freeBSD) compare(ctx context.Context, a, b string, ignoreEpoch bool) (int, error) {
	if ignoreEpoch {
		a, _, _ = strings.Cut(a, ",")
		b, _, _ = strings.Cut(b, ",")
	}
	return f.compareWithTool(ctx, a, b)
}

func (f freeBSD) records(ctx context.Context) ([]record, error) {
	// A fresh host has only a stub, which asks before it fetches the real pkg.
	output, err := f.run(ctx, Options{}, tool.Tool{
		Argv: []string{"query", "-a", "%n %v"}, Env: []string{tool.CLocale, "ASSUME_ALWAYS_YES=yes"},
	})
	return parseFreeBSDRecords(output), err
}

func (f freeBSD) offers(ctx context.Context, names []string, options Options) (map[string]offer, error) {
	arguments := slices.Concat([]string{"rquery", "-U"}, freeBSDRepo(options), []string{"%n %v"}, names)
	output, err := f.read(ctx, options, arguments...)
	if err != nil && !isSilentExit(err) {
		return nil, err
	}
	return offersOf(ctx, f, parseFreeBSDRecords(output))
}

func (f freeBSD) upgrades(ctx context.Context, options Options) (map[string]string, error) {
	output, err := f.read(ctx, options, append([]string{"upgrade", "-n", "-U"}, freeBSDRepo(options)...)...)
	versions := parseFreeBSDPlan(output)
	if isSilentExit(err) || (tool.ExitStatus(err) == 1 && len(versions) > 0) {
		err = nil
	}
	return versions, err
}

// isSilentExit reports whether pkg exited with status 1 and no message. A query does that
// when nothing matches, and older versions do it when a dry run finds work to do.
func isSilentExit(err error) bool {
	exit, _ := errors.AsType[*proc.ExitError](err)
	return tool.ExitStatus(err) == 1 && len(exit.Result.Stderr.Data) == 0
}

func (f freeBSD) refresh(ctx context.Context, options Options) (Refreshed, error) {
	options.DownloadOnly = false
	return Refreshed{}, f.transact(ctx, options, "update", nil)
}

func (f freeBSD) install(ctx context.Context, steps []step, options Options) error {
	// -f applies to the whole command, so the packages that need it get their own.
	var plain, forced []string
	for _, step := range steps {
		spec := cmp.Or(step.File, step.Name)
		if step.exact != "" {
			spec += "-" + step.exact
		}
		if options.Force || options.Reinstall || step.older {
			forced = append(forced, spec)
		} else {
			plain = append(plain, spec)
		}
	}
	if len(plain) > 0 {
		if err := f.transact(ctx, options, "install", plain); err != nil {
			return err
		}
	}
	if len(forced) == 0 {
		return nil
	}
	options.Force = true
	return f.transact(ctx, options, "install", forced)
}

func (f freeBSD) remove(ctx context.Context, unwanted []record, _ bool, options Options) error {
	return f.transact(ctx, Options{LockTimeout: options.LockTimeout, Force: options.Force}, "delete", namesOf(unwanted))
}

func (f freeBSD) upgrade(ctx context.Context, names []string, options Options) error {
	return f.transact(ctx, options, "upgrade", names)
}

func (f freeBSD) transact(ctx context.Context, options Options, verb string, names []string) error {
	env := []string{"ASSUME_ALWAYS_YES=yes", "BATCH=yes", "LOCK_WAIT=1", "LOCK_RETRIES=" + lockSeconds(options)}
	_, err := f.change(ctx, options, env, slices.Concat(
		[]string{verb},
		flagsIf(options.Force, "-f"),
		flagsIf(options.DownloadOnly, "-F"),
		freeBSDRepo(options),
		names,
	)...)
	return err
}

func freeBSDRepo(options Options) []string {
	return flagsIf(options.FromRepo != "", "-r", options.FromRepo)
}

// parseFreeBSDRecords reads lines of the form "name version".
func parseFreeBSDRecords(output string) []record {
	var records []record
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); len(fields) == 2 {
			records = append(records, record{name: fields[0], version: fields[1]})
		}
	}
	return records
}

// parseFreeBSDPlan reads the lines "name: old -> new [repository]" of a dry run,
// from under the heading for upgrades.
func parseFreeBSDPlan(output string) map[string]string {
	versions := map[string]string{}
	upgrades := false
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); !strings.HasPrefix(line, "\t") {
			upgrades = strings.Contains(line, "UPGRADED")
		} else if upgrades && len(fields) >= 4 && fields[2] == "->" {
			versions[strings.TrimSuffix(fields[0], ":")] = fields[3]
		}
	}
	return versions
}
