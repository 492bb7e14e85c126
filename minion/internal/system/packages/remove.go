package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Removable returns the sorted names of the packages that Remove would act on.
func (m *Manager) Removable(ctx context.Context, targets []Target, purge bool) ([]string, error) {
	records, err := m.records(ctx)
	if err != nil {
		return nil, err
	}
	found, err := m.present(ctx, targets, records, purge)
	return slices.Compact(slices.Sorted(slices.Values(namesOf(found)))), err
}

// Remove removes the targets that are installed in a version which they allow. With purge it also deletes
// configuration files, where the manager can. The changes are valid even with an error.
func (m *Manager) Remove(ctx context.Context, targets []Target, purge bool, options Options) (Changes, error) {
	return m.perform(ctx, operation{
		targets: targets, options: options, purges: purge,
		run: func(before []record) error {
			unwanted, err := m.present(ctx, targets, before, purge)
			if err != nil || len(unwanted) == 0 {
				return err
			}
			return m.backend.remove(ctx, unwanted, purge, options)
		},
		verify: func(after []record) error {
			left, err := m.present(ctx, targets, after, purge)
			if err != nil || len(left) == 0 {
				return err
			}
			return fmt.Errorf("%s did not remove %s; it may be locked, or needed by another package",
				m.program, strings.Join(namesOf(left), ", "))
		},
	})
}

// present returns the records that the targets name.
func (m *Manager) present(
	ctx context.Context, targets []Target, records []record, withConfigOnly bool,
) ([]record, error) {
	var found []record
	for _, target := range targets {
		name := m.Key(target.Name)
		for _, record := range records {
			if record.name != name || (record.state == configOnly && !withConfigOnly) {
				continue
			}
			matches, err := m.Satisfies(ctx, record.version, target.Version, target.IgnoreEpoch)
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
