package packages

import (
	"context"
	"slices"
)

// record is one version of one package.
type record struct {
	name, version string
	// state is empty, or dpkg's word for a package that is only partly there.
	state string
}

// configOnly is the state of a package that was removed but not purged.
const configOnly = "config-files"

// Inventory has the versions of packages, by name. Only rpm can hold several.
type Inventory map[string][]string

func byName(records []record) Inventory {
	inventory := Inventory{}
	for _, record := range records {
		if !slices.Contains(inventory[record.name], record.version) {
			inventory[record.name] = append(inventory[record.name], record.version)
		}
	}
	return inventory
}

func inState(records []record, state string) Inventory {
	return byName(slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.state != state }))
}

// Installed lists the packages that are fully installed.
func (m *Manager) Installed(ctx context.Context) (Inventory, error) {
	records, err := m.records(ctx)
	return inState(records, ""), err
}

// Removed lists the packages of which only configuration files are left. Only
// dpkg keeps track of those.
func (m *Manager) Removed(ctx context.Context) (Inventory, error) {
	records, err := m.records(ctx)
	return inState(records, configOnly), err
}

// Candidates returns, for each name, the version that a plain install would
// choose, or "" if no repository has the package.
func (m *Manager) Candidates(ctx context.Context, names []string, options Options) (map[string]string, error) {
	if err := CheckNames(names...); err != nil {
		return nil, err
	}
	if err := m.prepareQuery(ctx, options); err != nil || len(names) == 0 {
		return nil, err
	}
	offers, err := m.backend.offers(ctx, names, options)
	if err != nil {
		return nil, err
	}
	candidates := map[string]string{}
	for _, name := range names {
		candidates[name] = offers[m.Key(name)].candidate
	}
	return candidates, nil
}

// Latest is Candidates with "" for each package that is up to date.
func (m *Manager) Latest(ctx context.Context, names []string, options Options) (map[string]string, error) {
	candidates, err := m.Candidates(ctx, names, options)
	if err != nil {
		return nil, err
	}
	installed, err := m.Installed(ctx)
	if err != nil {
		return nil, err
	}
	for name, candidate := range candidates {
		for _, version := range installed[m.Key(name)] {
			order, err := m.Compare(ctx, version, candidate, false)
			if err != nil {
				return nil, err
			}
			if order >= 0 {
				candidates[name] = ""
			}
		}
	}
	return candidates, nil
}

// Upgrades returns the version of each package that Upgrade would bring.
func (m *Manager) Upgrades(ctx context.Context, options Options) (map[string]string, error) {
	if err := m.prepareQuery(ctx, options); err != nil {
		return nil, err
	}
	return m.backend.upgrades(ctx, options)
}

func (m *Manager) prepareQuery(ctx context.Context, options Options) error {
	if !options.Refresh {
		return m.check(options)
	}
	_, err := m.Refresh(ctx, options)
	return err
}

// Refreshed is the outcome of a refresh.
type Refreshed struct {
	// Indexes is nil for all but apt.
	Indexes map[string]IndexState
	// UpToDate is set by dnf and yum if no package has an upgrade.
	UpToDate bool
}

// IndexState is what became of one of apt's indexes.
type IndexState int

// The states of an index.
const (
	IndexUnchanged IndexState = iota
	IndexFetched
	IndexIgnored
	IndexFailed
)

// Refresh fetches the repositories' indexes.
func (m *Manager) Refresh(ctx context.Context, options Options) (Refreshed, error) {
	if err := m.check(options); err != nil {
		return Refreshed{}, err
	}
	endTurn, err := takeTurn(ctx)
	if err != nil {
		return Refreshed{}, err
	}
	defer endTurn()
	return m.backend.refresh(ctx, options)
}
