package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/packages"
)

// installer is one pkg.installed or pkg.latest state.
type installer struct {
	host    *module.Host
	session *Session
	args    *fetchArgs
	targets []packages.Target
	options packages.Options

	allowUpdates, verifySSL bool
	// refreshed keeps `refresh: True` to one refresh in this state.
	refreshed bool
}

func (open Opener) installer(
	ctx context.Context, host *module.Host, targets []packages.Target, args *fetchArgs,
) (*installer, error) {
	session, err := open.Session(ctx, host)
	if err != nil {
		return nil, err
	}
	options := session.applicable(host, args.options())
	options.OnlyUpgrade = args.OnlyUpgrade
	return &installer{host: host, session: session, args: args, targets: targets, options: options}, nil
}

func (open Opener) installed(ctx context.Context, host *module.Host, args *installedArgs) (state.Plan, error) {
	in, err := open.installer(ctx, host, args.targets, &args.fetchArgs)
	if err != nil {
		return state.Plan{}, err
	}
	in.allowUpdates, in.verifySSL = args.AllowUpdates, args.VerifySSL
	in.options.Reinstall = args.Reinstall
	if len(args.Sources) > 0 {
		return in.planFiles(ctx)
	}
	return in.plan(ctx)
}

func (open Opener) latest(ctx context.Context, host *module.Host, args *latestArgs) (state.Plan, error) {
	in, err := open.installer(ctx, host, args.targets, &args.fetchArgs)
	if err != nil {
		return state.Plan{}, err
	}
	return in.plan(ctx)
}

// plan is for packages from the repositories.
func (in *installer) plan(ctx context.Context) (state.Plan, error) {
	if len(in.targets) == 0 {
		return state.NoChange(emptyList), nil
	}
	cached := in.options
	cached.CacheOnly = true
	if slices.ContainsFunc(in.targets, isNewest) {
		// Only fresh indexes can tell what the latest version is.
		return state.Plan{
			Apply: summarized(func(ctx context.Context, done *summary) error {
				if err := in.refresh(ctx); err != nil {
					return err
				}
				return in.surveyAndApply(ctx, done)
			}),
			DryRun: func(ctx context.Context) (state.Result, error) {
				found, err := in.survey(ctx, cached)
				if err != nil {
					return state.Result{}, err
				}
				return in.estimate(ctx, found)
			},
		}, nil
	}
	found, err := in.survey(ctx, cached)
	if err != nil {
		return state.Plan{}, err
	}
	if found.indexErr != nil {
		// dnf has no cached index to tell a virtual name from a real one. A real run lets it fetch one.
		return state.Plan{ //nolint:nilerr // DryRun reports it as a warning.
			Apply:  summarized(in.surveyAndApply),
			DryRun: func(ctx context.Context) (state.Result, error) { return in.estimate(ctx, found) },
		}, nil
	}
	holds, err := in.readHolds(ctx, found.resolved)
	if err != nil {
		return state.Plan{}, err
	}
	return in.predict(found, holds).plan(func(ctx context.Context, done *summary) error {
		return in.apply(ctx, found, holds, done)
	}), nil
}

// predict returns what a test run reports.
func (in *installer) predict(found survey, holds holds) *summary {
	predicted := newSummary()
	predicted.list(satisfiedLabel, found.satisfied())
	predicted.predict("installed", namesOf(found.lacking))
	in.noteHolds(predicted, holds, "Would be held", "Would be released")
	return predicted
}

const satisfiedLabel = "Already as described"

// estimate answers a test run from the indexes that the host has, which may be old or missing.
func (in *installer) estimate(ctx context.Context, found survey) (state.Result, error) {
	if found.indexErr != nil {
		if ctx.Err() != nil {
			return state.Result{}, errors.Join(found.indexErr, context.Cause(ctx))
		}
		in.host.Warn("a test run fetches no index, and cannot tell what the repositories have: " +
			found.indexErr.Error())
	}
	holds, err := in.readHolds(ctx, found.resolved)
	result := in.predict(found, holds).result()
	if result.Changes.Len() > 0 {
		result.Outcome = state.Pending
	}
	return result, err
}

func (in *installer) surveyAndApply(ctx context.Context, done *summary) error {
	found, err := in.survey(ctx, in.options)
	if err = cmp.Or(err, found.indexErr); err != nil {
		return err
	}
	holds, err := in.readHolds(ctx, found.resolved)
	if err != nil {
		return err
	}
	return in.apply(ctx, found, holds, done)
}

// apply installs what is lacking, checks that it is there, and sets the holds.
func (in *installer) apply(ctx context.Context, found survey, holds holds, done *summary) error {
	done.list(satisfiedLabel, found.satisfied())
	if len(found.lacking) == 0 {
		return in.setHolds(ctx, holds, done)
	}
	if err := in.install(ctx, found.lacking, holds, done); err != nil {
		return err
	}
	options := in.options
	options.Reinstall = false
	after, err := in.survey(ctx, options)
	if err = cmp.Or(err, after.indexErr); err != nil {
		return err
	}
	if len(after.lacking) > 0 {
		return fmt.Errorf("%s succeeded, but did not bring %s; a package may be locked, or go by another name",
			in.session.Program(), strings.Join(namesOf(after.lacking), ", "))
	}
	// A virtual name has its provider only now, and an install can drop a hold.
	if holds, err = in.readHolds(ctx, after.resolved); err != nil {
		return err
	}
	return in.setHolds(ctx, holds, done)
}

// refresh fetches the indexes if the state asks for that, or is the run's first to need them.
func (in *installer) refresh(ctx context.Context) error {
	if in.refreshed || !in.args.Refresh.Or(!in.session.refreshed) {
		return nil
	}
	in.refreshed = true
	return in.session.FetchIndexes(ctx, in.options)
}

func (in *installer) install(ctx context.Context, targets []packages.Target, holds holds, done *summary) error {
	if err := in.refresh(ctx); err != nil {
		return err
	}
	names := namesOf(targets)
	err := in.withoutHolds(ctx, names, holds, func() error {
		changes, err := in.session.Install(ctx, targets, in.options)
		maps.Copy(done.changes, changes)
		return err
	})
	if err != nil {
		return err
	}
	done.list("Installed", names)
	if !in.options.Reinstall {
		return nil
	}
	// A reinstall is a change even if the version stays the same.
	installed, err := in.session.Installed(ctx)
	for _, name := range names {
		if key := in.session.Key(name); installed[key] != nil {
			version := strings.Join(installed[key], ",")
			done.changes[key] = cmp.Or(done.changes[key], packages.Change{Old: version, New: version})
		}
	}
	return err
}
