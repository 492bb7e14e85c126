package pkg

import (
	"context"
	"fmt"
	"path"
	"strings"
)

const versionPunctuation = "+-._:~^,"

// constraint is a parsed Target.Version. The zero value allows every version.
type constraint struct {
	// operator is =, <, <=, > or >=. With =, version may hold *.
	operator, version string
}

func parseConstraint(text string) (constraint, error) {
	if text == "" || text == "latest" || text == "*" {
		return constraint{}, nil
	}
	version := strings.TrimLeft(text, "<=>")
	parsed := constraint{operator: text[:len(text)-len(version)], version: strings.TrimSpace(version)}
	valid := false
	switch parsed.operator {
	case "", "=", "==":
		parsed.operator = "="
		valid = isWord(strings.ReplaceAll(parsed.version, "*", "0"), versionPunctuation)
	case "<", "<=", ">", ">=":
		valid = isWord(parsed.version, versionPunctuation)
	}
	if !valid {
		return constraint{}, fmt.Errorf("%.80q is not a version; write it as 1.2-3, 1.2* or >=1.2", text)
	}
	return parsed, nil
}

// Compare returns -1, 0 or 1 as version a is older than b, the same or newer.
func (m *Manager) Compare(ctx context.Context, a, b string, ignoreEpoch bool) (int, error) {
	for _, version := range []string{a, b} {
		if version != "" && !isWord(version, versionPunctuation) {
			return 0, fmt.Errorf("%.80q is not a version: one has up to %d letters, digits and %s", version, maxWordLength, versionPunctuation)
		}
	}
	// Templates compare the result of pkg.version, which is empty for what is not installed.
	if a == "" || b == "" {
		return strings.Compare(a, b), nil
	}
	return m.backend.compare(ctx, a, b, ignoreEpoch)
}

// Satisfies reports whether a version is one that wanted, a Target.Version, allows.
func (m *Manager) Satisfies(ctx context.Context, version, wanted string, ignoreEpoch bool) (bool, error) {
	rule, err := parseConstraint(wanted)
	if err != nil || rule == (constraint{}) {
		return err == nil, err
	}
	if _, isRPM := m.backend.(dnf); isRPM {
		// As in dnf itself, the parts that are left out match anything.
		ignoreEpoch = ignoreEpoch || !strings.Contains(rule.version, ":")
		if !strings.ContainsAny(rule.version, "-*") {
			version, _, _ = strings.Cut(version, "-")
		}
	}
	if strings.Contains(rule.version, "*") {
		if ignoreEpoch {
			rule.version, version = splitVersion(rule.version).withoutEpoch(), splitVersion(version).withoutEpoch()
		}
		return path.Match(rule.version, version)
	}
	order, err := m.Compare(ctx, version, rule.version, ignoreEpoch)
	return err == nil && strings.Contains(rule.operator, orderSigns[order+1:order+2]), err
}

// orderSigns has the signs for the results -1, 0 and 1 of a comparison.
const orderSigns = "<=>"

// matching returns those of the versions that wanted allows.
func (m *Manager) matching(ctx context.Context, versions []string, wanted string, ignoreEpoch bool) ([]string, error) {
	var allowed []string
	for _, version := range versions {
		matches, err := m.Satisfies(ctx, version, wanted, ignoreEpoch)
		if err != nil {
			return nil, err
		}
		if matches {
			allowed = append(allowed, version)
		}
	}
	return allowed, nil
}

// newest returns the newest of the versions, or "" if there are none.
func newest(ctx context.Context, rules backend, versions []string) (best string, err error) {
	for _, version := range versions {
		order := 1
		if best != "" {
			if order, err = rules.compare(ctx, version, best, false); err != nil {
				return "", err
			}
		}
		if order > 0 {
			best = version
		}
	}
	return best, nil
}

// offersOf makes offers in which the newest version is the candidate.
func offersOf(ctx context.Context, rules backend, records []record) (map[string]offer, error) {
	offers := map[string]offer{}
	for name, versions := range byName(records) {
		candidate, err := newest(ctx, rules, versions)
		if err != nil {
			return nil, err
		}
		offers[name] = offer{candidate, versions}
	}
	return offers, nil
}
