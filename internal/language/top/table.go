package top

import (
	"context"
	"slices"

	"brine/internal/language/render"
	"brine/internal/target"
	"brine/internal/value"
)

// Table is several top files merged. It is read-only, and safe for any number of goroutines.
type Table struct {
	rules []parsedRule
}

type parsedRule struct {
	target     *target.Target
	place      render.Place
	entries    []Entry
	subfilters []parsedRule
}

// sum merges the sections of several top files into one section for each environment.
type sum struct {
	sections []Section
	// places has each target's place in its section.
	places map[[2]string]int
	// joinRepeats says what happens if a target occurs again: its entries are appended if set, and otherwise replaced.
	joinRepeats bool
}

func (s *sum) index(env string) int {
	return slices.IndexFunc(s.sections, func(section Section) bool { return section.Env == env })
}

func (s *sum) add(section Section) {
	if s.places == nil {
		s.places = map[[2]string]int{}
	}
	if s.index(section.Env) < 0 && len(section.Rules) > 0 {
		s.sections = append(s.sections, Section{Env: section.Env})
	}
	for _, rule := range section.Rules {
		into, key := &s.sections[s.index(section.Env)], [2]string{section.Env, rule.Expr}
		at, repeated := s.places[key]
		if !repeated {
			s.places[key], into.Rules = len(into.Rules), append(into.Rules, rule)
			continue
		}
		if earlier := into.Rules[at]; s.joinRepeats {
			rule.Entries, rule.Subfilters = slices.Concat(earlier.Entries, rule.Entries),
				slices.Concat(earlier.Subfilters, rule.Subfilters)
			if rule.Kind == target.Compound {
				rule.Kind = earlier.Kind
			}
		}
		into.Rules[at] = rule
	}
}

// table parses the targets of one environment, or of all. check may refuse a rule.
func (s *sum) table(
	only string, nodegroups map[string]value.Value, check func(env string, rule Rule, parsed *target.Target) error,
) (*Table, error) {
	var parse func(env string, rules []Rule) ([]parsedRule, error)
	parse = func(env string, rules []Rule) (all []parsedRule, err error) {
		for _, rule := range rules {
			next := parsedRule{place: rule.Place, entries: rule.Entries}
			if next.target, err = rule.Target(nodegroups); err != nil {
				return nil, err
			}
			if err = check(env, rule, next.target); err != nil {
				return nil, err
			}
			if next.subfilters, err = parse(env, rule.Subfilters); err != nil {
				return nil, err
			}
			all = append(all, next)
		}
		return all, nil
	}
	table := &Table{}
	for _, section := range s.sections {
		if only != "" && section.Env != only {
			continue
		}
		rules, err := parse(section.Env, section.Rules)
		if err != nil {
			return nil, err
		}
		table.rules = append(table.rules, rules...)
	}
	return table, nil
}

// Match returns a minion's entries without duplicates, grouped by environment.
func (t *Table) Match(minion target.Minion) ([]Entry, error) {
	matched, err := matchRules(t.rules, minion, nil, target.NewBudget(context.Background()))
	if err != nil {
		return nil, err
	}
	var entries []Entry
	places, ranks := map[[2]string]int{}, map[string]int{}
	for _, entry := range matched {
		if _, seen := ranks[entry.Env]; !seen {
			ranks[entry.Env] = len(ranks)
		}
		key := [2]string{entry.Env, entry.SLS}
		if at, repeated := places[key]; repeated {
			entries[at].IgnoreMissing = entries[at].IgnoreMissing || entry.IgnoreMissing
		} else {
			places[key], entries = len(entries), append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return ranks[a.Env] - ranks[b.Env] })
	return entries, nil
}

func matchRules(rules []parsedRule, minion target.Minion, entries []Entry, budget *target.Budget) ([]Entry, error) {
	for _, rule := range rules {
		selected, err := rule.target.Within(budget).Match(minion)
		if err != nil {
			return nil, &render.Error{Place: rule.place, Cause: err}
		}
		if !selected {
			continue
		}
		if entries, err = matchRules(rule.subfilters, minion, append(entries, rule.entries...), budget); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
