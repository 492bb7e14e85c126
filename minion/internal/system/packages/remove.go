package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Remove removes those of the targets that are installed, in a version that
// they allow. The changes are valid also with an error.
func (m *Manager) Remove(ctx context.Context, targets []Target, options Options) (Changes, error) {
	return m.uninstall(ctx, targets, false, options)
}

// Purge is Remove, and also deletes configuration files where the manager can.
func (m *Manager) Purge(ctx context.Context, targets []Target, options Options) (Changes, error) {
	return m.uninstall(ctx, targets, true, options)
}

// Removable returns the sorted names of the packages that Remove or Purge would act on.
func (m *Manager) Removable(ctx context.Context, targets []Target, purge bool, options Options) ([]string, error) {
	records, err := m.records(ctx)
	if err != nil {
		return nil, err
	}
	found, err := m.present(ctx, targets, records, purge, options)
	return slices.Compact(slices.Sorted(slices.Values(namesOf(found)))), err
}

func (m *Manager) uninstall(ctx context.Context, targets []Target, purge bool, options Options) (Changes, error) {
	return m.perform(ctx, operation{
		targets: targets, options: options, purges: purge,
		run: func(before []record) error {
			doomed, err := m.present(ctx, targets, before, purge, options)
			if err != nil || len(doomed) == 0 {
				return err
			}
			return m.backend.remove(ctx, doomed, purge, options)
		},
		verify: func(after []record) error {
			left, err := m.present(ctx, targets, after, purge, options)
			if err != nil || len(left) == 0 {
				return err
			}
			return fmt.Errorf("%s did not remove %s; it may be locked, or needed by another package", m.program, strings.Join(namesOf(left), ", "))
		},
	})
}

// present returns the records that the targets name.
func (m *Manager) present(ctx context.Context, targets []Target, records []record, withConfigOnly bool, options Options) ([]record, error) {
	var found []record
	for _, target := range targets {
		name := m.Key(target.Name)
		for _, record := range records {
			if record.name != name || (record.state == configOnly && !withConfigOnly) {
				continue
			}
			matches, err := m.Satisfies(ctx, record.version, target.Version, options.IgnoreEpoch || target.IgnoreEpoch)
			if err != nil {
				return nil, err
			}
			if matches {
				found = append(found, record)
			}
		}
	}
	return found, nil
}

func namesOf(records []record) []string {
	names := make([]string, len(records))
	for i, record := range records {
		names[i] = record.name
	}
	return names
}
