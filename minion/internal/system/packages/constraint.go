package packages

import (
	"context"
	"fmt"
	"path"
	"strings"
)

const (
	versionPunctuation = "+-._:~^,"
	operatorSigns      = "<=>!"
)

// constraint is one condition of a Target.Version.
type constraint struct {
	// operator has the orderSigns that it allows. With = and <>, version may hold *.
	operator, version string
}

// parseConstraints returns nothing for a text that allows every version.
func parseConstraints(text string) ([]constraint, error) {
	if text == "" || text == "latest" || text == "*" {
		return nil, nil
	}
	var conditions []string
	for i, part := range strings.Split(text, ",") {
		// FreeBSD writes an epoch after a comma.
		if i > 0 && strings.IndexAny(strings.TrimSpace(part), operatorSigns) != 0 {
			conditions[len(conditions)-1] += "," + part
		} else {
			conditions = append(conditions, strings.TrimSpace(part))
		}
	}
	rules := make([]constraint, len(conditions))
	for i, condition := range conditions {
		var valid bool
		if rules[i], valid = parseConstraint(condition); !valid {
			return nil, fmt.Errorf("%.80q is not a version; write it as 1.2-3, 1.2*, >=1.2 or '>=1.2,<2'", text)
		}
	}
	return rules, nil
}

func parseConstraint(text string) (rule constraint, valid bool) {
	version := strings.TrimLeft(text, operatorSigns)
	rule = constraint{operator: text[:len(text)-len(version)], version: strings.TrimSpace(version)}
	switch rule.operator {
	case "", "=", "==":
		rule.operator = "="
	case "!=", "<>":
		rule.operator = "<>"
	case "<<", ">>":
		rule.operator = rule.operator[:1]
		fallthrough
	case "<", "<=", ">", ">=":
		return rule, isWord(rule.version, versionPunctuation)
	default:
		return rule, false
	}
	return rule, isWord(strings.ReplaceAll(rule.version, "*", "0"), versionPunctuation)
}

// Compare returns -1, 0 or 1 as version a is older than b, the same or newer.
func (m *Manager) Compare(ctx context.Context, a, b string, ignoreEpoch bool) (int, error) {
	for _, version := range []string{a, b} {
		if version != "" && !isWord(version, versionPunctuation) {
			return 0, fmt.Errorf("%.80q is not a version: one has up to %d letters, digits and %s",
				version, maxWordLength, versionPunctuation)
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
	rules, err := parseConstraints(wanted)
	for _, rule := range rules {
		if meets, err := m.meets(ctx, version, rule, ignoreEpoch); err != nil || !meets {
			return false, err
		}
	}
	return err == nil, err
}

func (m *Manager) meets(ctx context.Context, version string, rule constraint, ignoreEpoch bool) (bool, error) {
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
		matches, err := path.Match(rule.version, version)
		return matches == (rule.operator == "="), err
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
