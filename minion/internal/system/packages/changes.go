package packages

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Change has a package's versions before and after, joined by commas, or ""
// where it was not installed. A version that dpkg left unfinished is followed
// by its state, as in "1.2 (half-configured)".
type Change struct {
	Old, New string
}

// Changes has an entry for each package that an operation changed.
type Changes map[string]Change

// operation is a change to the host's packages.
type operation struct {
	targets []Target
	options Options
	// purges makes leftover configuration count as part of a package.
	purges bool
	run    func(before []record) error
	// verify catches a manager that exits with 0 without doing as it was asked.
	verify func(after []record) error
}

// perform runs an operation after this minion's earlier ones. The changes are valid even with an error.
func (m *Manager) perform(ctx context.Context, op operation) (Changes, error) {
	if err := errors.Join(CheckTargets(op.targets), m.check(op.options)); err != nil {
		return nil, err
	}
	endTurn, err := takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer endTurn()

	if op.options.Refresh {
		if _, err := m.backend.refresh(ctx, op.options); err != nil {
			return nil, err
		}
	}
	// What the holder of the lock changes must not be reported as ours.
	if err := m.backend.awaitLock(ctx, op.options); err != nil {
		return nil, err
	}
	before, err := m.records(ctx)
	if err != nil {
		return nil, err
	}
	runErr := op.run(before)
	after, err := m.readRecords(ctx)
	if err != nil {
		return nil, errors.Join(runErr, fmt.Errorf("cannot tell which packages changed; see pkg.list_pkgs: %w", err))
	}
	if runErr == nil && op.verify != nil && !op.options.DownloadOnly {
		runErr = op.verify(after)
	}
	return difference(describe(before, op.purges), describe(after, op.purges)), runErr
}

func describe(records []record, withConfigOnly bool) Inventory {
	var shown []record
	for _, record := range records {
		if record.state != "" {
			record.version += " (" + record.state + ")"
		}
		if withConfigOnly || record.state != configOnly {
			shown = append(shown, record)
		}
	}
	return byName(shown)
}

func difference(before, after Inventory) Changes {
	changes := Changes{}
	for _, inventory := range []Inventory{before, after} {
		for name := range inventory {
			change := Change{strings.Join(before[name], ","), strings.Join(after[name], ",")}
			if change.Old != change.New {
				changes[name] = change
			}
		}
	}
	return changes
}
