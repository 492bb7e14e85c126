package render

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"brine/internal/language/render/budget"
	"brine/internal/target"
	"brine/internal/value"
)

// Matches reports whether a target selects the scope's minion. id, unless empty, replaces the minion's.
// The expression may be a list only for a target of the kind list.
func (s *Scope) Matches(
	ctx context.Context, kind target.Kind, expression value.Value, id, delimiter string,
) (bool, error) {
	parts := []value.Value{expression}
	if list, isList := expression.(*value.List); isList && kind == target.List {
		parts = list.Items
	}
	words := make([]string, len(parts))
	for i, part := range parts {
		if !value.IsScalar(part) {
			return false, fmt.Errorf("a target must be text, not %s", part.TypeName())
		}
		words[i] = value.Str(part)
	}
	text := strings.Join(words, ",")
	if text == "" {
		// That is what pillar.get gives for a target that is not set.
		return false, nil
	}
	matched := false
	err := budget.Search(ctx, text, func() (err error) {
		matched, err = s.matchesText(ctx, kind, text, id, delimiter)
		return err
	})
	return matched, err
}

func (s *Scope) matchesText(ctx context.Context, kind target.Kind, text, id, delimiter string) (bool, error) {
	parsed, err := target.Parse(kind, text, target.Options{
		Delimiter: delimiter, Nodegroups: s.Nodegroups, Budget: target.NewBudget(ctx),
	})
	if err != nil {
		return false, err
	}
	// Matching trusts its data to be within the limits, and a template may have changed it.
	minion := target.Minion{ID: cmp.Or(id, s.ID)}
	if s.Grains.Watched() {
		// A copy would count as a read of every grain.
		minion.Grains = s.Grains
	} else if parsed.NeedsGrains() {
		minion.Grains, err = plainMap(ctx, s.Grains)
	}
	if parsed.NeedsPillar() && err == nil {
		minion.Pillar, err = plainMap(ctx, s.Pillar)
	}
	if err != nil {
		return false, err
	}
	return parsed.Match(minion)
}
