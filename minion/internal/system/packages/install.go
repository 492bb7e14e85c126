package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// maxVersionsShown bounds the versions that an error lists.
const maxVersionsShown = 20

// step is a target that needs work.
type step struct {
	Target
	// exact is the version to install, or "" for the manager's choice.
	exact string
	// current is the newest installed version, or "".
	current string
	// again is true if exact is already installed. older is true if exact is older than current.
	again, older bool
}

// Install installs or upgrades packages. A target whose version is already
// satisfied is left alone. The changes are valid even with an error.
func (m *Manager) Install(ctx context.Context, targets []Target, options Options) (Changes, error) {
	var steps []step
	return m.perform(ctx, operation{
		targets: targets, options: options,
		run: func(before []record) (err error) {
			if steps, err = m.plan(ctx, targets, inState(before, ""), options); err != nil || len(steps) == 0 {
				return err
			}
			return m.backend.install(ctx, steps, options)
		},
		verify: func(after []record) error { return m.verifySteps(ctx, steps, inState(after, "")) },
	})
}

func (m *Manager) plan(ctx context.Context, targets []Target, installed Inventory, options Options) ([]step, error) {
	var steps []step
	var unresolved []string
	for _, target := range targets {
		versions := installed[m.Key(target.Name)]
		if options.OnlyUpgrade && len(versions) == 0 {
			continue
		}
		current, err := newest(ctx, m.backend, versions)
		if err != nil {
			return nil, err
		}
		next := step{Target: target, current: current}
		if rules, _ := parseConstraints(target.Version); len(rules) == 0 || target.File != "" {
			next.Version = ""
			steps = append(steps, next)
			continue
		}
		allowed, err := m.matching(ctx, versions, target.Version, target.IgnoreEpoch)
		switch {
		case err != nil:
			return nil, err
		case len(allowed) == 0:
			unresolved = append(unresolved, target.Name)
		case options.Reinstall:
			next.exact, next.again = allowed[len(allowed)-1], true
		default:
			continue
		}
		steps = append(steps, next)
	}
	if len(unresolved) == 0 {
		return steps, nil
	}
	offers, err := m.backend.offers(ctx, unresolved, options)
	for i := 0; i < len(steps) && err == nil; i++ {
		if steps[i].Version != "" && !steps[i].again {
			err = m.resolve(ctx, &steps[i], offers[m.Key(steps[i].Name)])
		}
	}
	return steps, err
}

// resolve chooses the version to install: the candidate if it is allowed, so
// that apt's priorities count, and otherwise the newest that is.
func (m *Manager) resolve(ctx context.Context, next *step, offered offer) error {
	allowed, err := m.matching(ctx, offered.versions, next.Version, next.IgnoreEpoch)
	switch {
	case err != nil:
		return err
	case len(offered.versions) == 0:
		return fmt.Errorf("no repository has %s; check the name, or try refresh=True", next.Name)
	case len(allowed) == 0:
		shown := offered.versions[:min(len(offered.versions), maxVersionsShown)]
		return fmt.Errorf("no version of %s matches %s; there are %s", next.Name, next.Version,
			strings.Join(shown, ", "))
	case slices.Contains(allowed, offered.candidate):
		allowed = []string{offered.candidate}
	}
	if next.exact, err = newest(ctx, m.backend, allowed); err != nil {
		return err
	}
	order, err := m.Compare(ctx, next.exact, next.current, false)
	next.older = order < 0
	return err
}

func (m *Manager) verifySteps(ctx context.Context, steps []step, installed Inventory) error {
	for _, step := range steps {
		versions := installed[m.Key(step.Name)]
		if step.File != "" && len(versions) == 0 {
			return fmt.Errorf("%s holds no package named %s; correct the name in sources", step.File, step.Name)
		}
		// A bare name may be one that another package provides.
		if step.Version == "" {
			continue
		}
		allowed, err := m.matching(ctx, versions, step.Version, step.IgnoreEpoch)
		if err != nil {
			return err
		}
		if len(allowed) == 0 {
			return fmt.Errorf("%s reported success but did not install %s %s; the package may be locked",
				m.program, step.Name, step.exact)
		}
	}
	return nil
}

// Upgrade upgrades the named packages, or all if there are no names. The
// changes are valid even with an error.
func (m *Manager) Upgrade(ctx context.Context, names []string, options Options) (Changes, error) {
	return m.perform(ctx, operation{
		targets: Named(names...), options: options,
		run: func(before []record) error {
			present := describe(before, false)
			for _, name := range names {
				if len(present[m.Key(name)]) == 0 {
					return fmt.Errorf("%s is not installed, so it cannot be upgraded; use pkg.install", name)
				}
			}
			return m.backend.upgrade(ctx, names, options)
		},
	})
}
