// Package target decides which minions an expression selects.
//
// Parse checks the whole expression, so a mistake is an error before anything
// runs, and never a term that is merely false and so true under "not". A Target
// does not change, and many goroutines may match with one.
//
// A call that matches many minions gives Parse one Budget, which bounds all of
// that work and ends it with the call's context.
package target

import (
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/value"
)

// Kind is the language of an expression, named as Salt's tgt_type.
type Kind string

// The kinds of target.
const (
	Glob       Kind = "glob"
	List       Kind = "list"
	PCRE       Kind = "pcre"
	Grain      Kind = "grain"
	GrainPCRE  Kind = "grain_pcre"
	Pillar     Kind = "pillar"
	PillarPCRE Kind = "pillar_pcre"
	IPCIDR     Kind = "ipcidr"
	Nodegroup  Kind = "nodegroup"
	Compound   Kind = "compound"
)

// Limits on a target. A nodegroup counts in full each time that it is used.
const (
	// MaxLength bounds the expression, in bytes. 50,000 of the longest ids fit.
	MaxLength = 16 << 20
	// MaxPatternLength bounds each term that is not a list, in bytes.
	MaxPatternLength = 64 << 10
	// MaxTerms bounds the number of terms. A list is one.
	MaxTerms = 10_000
	// MaxDepth bounds the nesting of parentheses, "not" and nodegroups together.
	MaxDepth = 64
	// MaxDelimiters bounds the delimiters in a grain or pillar term, its value's included.
	MaxDelimiters = 100
	// RegexpTimeLimit bounds one regular expression or glob on one id or value.
	RegexpTimeLimit = 500 * time.Millisecond
)

// Options are what an expression may refer to.
type Options struct {
	// Delimiter separates the keys of a grain or pillar term; empty means ":". It
	// does not reach into nodegroups, which were written without it.
	Delimiter string
	// Nodegroups holds each group's definition: a text or a list.
	Nodegroups map[string]value.Value
	// Budget is charged for the parsing and for every match. If it is nil, each of them gets its own budget.
	Budget *Budget
}

// Minion is what the master knows of a minion.
type Minion struct {
	ID string
	// Grains is nil if the minion has never sent them.
	Grains *value.Map
	// Pillar is nil if it is not known.
	Pillar *value.Map
}

// Target is a parsed expression.
type Target struct {
	root        node
	needsGrains bool
	needsPillar bool
	named       []string
	budget      *Budget
}

// Parse checks an expression and prepares it for matching. Every error is a *SyntaxError.
func Parse(kind Kind, expr string, opts Options) (*Target, error) {
	shared := &builder{nodegroups: opts.Nodegroups, isNamed: map[string]bool{}, budget: orOwn(opts.Budget)}
	p := &parser{builder: shared, text: expr, delimiter: opts.Delimiter}
	root, err := p.whole(kind)
	if err != nil {
		return nil, err
	}
	return &Target{
		root: root, needsGrains: shared.needsGrains, needsPillar: shared.needsPillar, named: shared.named,
		budget: opts.Budget,
	}, nil
}

func orOwn(budget *Budget) *Budget {
	if budget == nil {
		return NewBudget(context.Background())
	}
	return budget
}

// Within returns the same target, with its matches charged to budget. Use it for a target that outlives a call.
func (t *Target) Within(budget *Budget) *Target {
	bound := *t
	bound.budget = budget
	return &bound
}

// Match reports whether the target selects m. A minion whose grains or pillar are unknown is selected only if the
// other terms decide the result. An error means that a pattern exceeded its limits or the budget ran out; the caller
// should then abandon the whole target.
func (t *Target) Match(m Minion) (bool, error) {
	selected, _, err := t.Settle(m)
	return selected, err
}

// Settle is Match, and also reports whether the result is independent of m's unknown grains or pillar.
func (t *Target) Settle(m Minion) (selected, settled bool, err error) {
	result, err := t.root.match(m, orOwn(t.budget))
	if err != nil {
		return false, false, fmt.Errorf("cannot match the target against %s: %w", m.ID, err)
	}
	return result == yes, result != unknown, nil
}

// NeedsPillar reports whether Match reads Minion.Pillar.
func (t *Target) NeedsPillar() bool { return t.needsPillar }

// NeedsGrains reports whether Match reads Minion.Grains.
func (t *Target) NeedsGrains() bool { return t.needsGrains }

// Named returns the ids that lists name outside any "not", once each and in
// the order written. They are the user's text, and need not be valid ids.
func (t *Target) Named() []string { return slices.Clone(t.named) }
