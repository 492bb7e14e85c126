package pkgrepo

import (
	"context"
	"fmt"
	"slices"

	"brine/internal/secret"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/system/packages"
	"brine/minion/internal/system/repos"
)

const (
	unchanged   = "The repository is as described"
	wouldChange = "The repository would be changed, which the pkg states of this test run cannot take into account"
)

// planner collects the steps of one state.
type planner struct {
	host    *module.Host
	session *pkg.Session
	apt     repos.Apt
	dnf     repos.DNF

	// predicted is what a test run reports.
	predicted *value.Map
	// steps run in order, and each returns the changes that it made.
	steps []func(context.Context) (*value.Map, error)
	unmet error
}

func (s system) planner(ctx context.Context, host *module.Host) (*planner, error) {
	session, err := s.open.Session(ctx, host)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"apt-get", "dnf", "yum"}, session.Program()) {
		return nil, fmt.Errorf("pkgrepo is not supported with %s; manage its file with file.managed", session.Program())
	}
	return &planner{
		host: host, session: session, apt: repos.Apt{Root: s.root}, dnf: repos.DNF{Root: s.root},
		predicted: value.NewMap(),
	}, nil
}

func (p *planner) isApt() bool { return p.session.Program() == "apt-get" }

// add plans a step whose changes are known beforehand.
func (p *planner) add(changes *value.Map, apply func(context.Context) error) {
	merge(p.predicted, changes)
	p.steps = append(p.steps, func(ctx context.Context) (*value.Map, error) { return changes, apply(ctx) })
}

// plan returns the steps as a plan. With refresh, apt fetches its indexes after a change.
func (p *planner) plan(refresh bool) state.Plan {
	if len(p.steps) == 0 && p.unmet == nil {
		return state.NoChange(unchanged)
	}
	plan := state.Plan{Changes: p.predicted, Comment: wouldChange, Unmet: p.unmet}
	plan.Apply = func(ctx context.Context) (state.Result, error) { return p.apply(ctx, refresh) }
	if p.predicted.Len() == 0 && p.unmet == nil {
		// The only step is to record key_url in the minion's state folder, which is not a change to report.
		plan.Housekeeping, plan.Comment = true, unchanged
	}
	return plan
}

func (p *planner) apply(ctx context.Context, refresh bool) (_ state.Result, err error) {
	done := value.NewMap()
	for _, step := range p.steps {
		var changes *value.Map
		if changes, err = step(ctx); err != nil {
			break
		}
		merge(done, changes)
	}
	if done.Len() == 0 {
		return state.Unchanged(unchanged), err
	}
	p.session.Outdate()
	// Unlike dnf, apt does not fetch a missing index by itself, and a later command may need it.
	if err == nil && refresh && p.isApt() {
		err = p.session.FetchIndexes(ctx, packages.Options{LockTimeout: packages.DefaultLockTimeout})
	}
	return state.Changed(done, "The repository was changed"), err
}

func merge(into, from *value.Map) {
	for key, item := range from.All() {
		into.Put(key, item)
	}
}

// repoChange is the change of a repository that is added or removed as a whole.
func repoChange(name string) *value.Map { return value.NewMap().Set("repo", shown(name)) }

func oldAndNew(before, after value.Value) *value.Map {
	return value.NewMap().Set("new", after).Set("old", before)
}

// shown hides the user and password of each URL.
func shown(text string) value.Value {
	return value.TextOrBytes(secret.ReplaceLogins(text, "<redacted>@"))
}
