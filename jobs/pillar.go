package jobs

import (
	"slices"
	"strings"
)

// ShowsPillar reports whether a function exists to show the pillar. Its answer is not masked, and no event has it.
func (c Call) ShowsPillar() bool { return c.startsWith("pillar.", "config.") }

// MayReturnPillar reports whether a function returns pillar, or what was rendered from it, as a matter of course.
// Such a result is stored sealed.
func (c Call) MayReturnPillar() bool {
	return c.ShowsPillar() || c.startsWith("state.show_", "slsutil.", "defaults.", "schedule.", "mine.get", "mine.valid",
		"match.filter_by")
}

func (c Call) startsWith(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(c.Function, prefix) })
}
