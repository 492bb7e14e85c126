package config

import (
	"errors"
	"fmt"
	"slices"

	"brine/internal/language/pyregexp"
	"brine/internal/language/yamlvalue"
)

// MineAccess is mine_get: which minions may read which entries of the mine. Nil lets all read all.
type MineAccess struct {
	grants []mineGrant
}

type mineGrant struct {
	minions *pyregexp.Pattern
	entries []*pyregexp.Pattern
}

// Readable returns those of names that a minion may read.
func (a *MineAccess) Readable(minion string, names []string) []string {
	if a == nil {
		return names
	}
	var allowed []*pyregexp.Pattern
	for _, grant := range a.grants {
		if matchesAtStart(grant.minions, minion) {
			allowed = append(allowed, grant.entries...)
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(allowed, func(entry *pyregexp.Pattern) bool { return matchesAtStart(entry, name) })
	})
}

// matchesAtStart is Python's re.match. A match that takes too long grants nothing.
func matchesAtStart(pattern *pyregexp.Pattern, text string) bool {
	match, err := pattern.Find(text)
	return err == nil && match != nil && match.AtStart
}

func mineAccess(node *yamlvalue.Node) (*MineAccess, error) {
	if !isMap(node) {
		return nil, mustBe(node,
			"a map of regular expressions for ids to lists of them for entries, such as {'web.*': [ip]}")
	}
	access := &MineAccess{}
	var faults []error
	for _, entry := range node.Entries {
		grant, err := readMineGrant(entry)
		if err != nil {
			faults = append(faults, &entryError{entry.Key, err})
		}
		access.grants = append(access.grants, grant)
	}
	return access, errors.Join(faults...)
}

func readMineGrant(entry yamlvalue.Entry) (mineGrant, error) {
	sources, err := words(entry.Item)
	if err != nil {
		return mineGrant{}, err
	}
	var patterns []*pyregexp.Pattern
	for _, source := range append([]string{entry.Key.Text}, sources...) {
		if source == "" {
			return mineGrant{}, errors.New("is blank, and would match every minion; write '.*' if that is meant")
		}
		pattern, err := pyregexp.Compile(source, 0)
		if err != nil {
			return mineGrant{}, fmt.Errorf("needs regular expressions, in which '.*' is anything: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	return mineGrant{patterns[0], patterns[1:]}, nil
}
