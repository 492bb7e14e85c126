package syndic

import (
	"fmt"
	"strings"

	"brine/jobs"
	"brine/master/internal/store"
)

// Notice explains which of a syndic's minions are left out, and what to do about it. It is empty if none is.
func Notice(syndic jobs.MinionID, site *store.Site) string {
	var sentences []string
	if site.NotAllowed.Count > 0 {
		sentences = append(sentences, fmt.Sprintf("The syndic %[1]s may not speak for %[2]s. "+
			"A syndic is allowed no ids by default: "+
			"add them to the upper master's configuration, as in syndic_allow: {%[1]s: [GLOB, ...]}, and reload it.",
			syndic, name(site.NotAllowed)))
	}
	if site.Clashes.Count > 0 {
		sentences = append(sentences, fmt.Sprintf("Clash of ids: the syndic %s has %s, "+
			"but the upper master already has that from another host, which keeps it. "+
			"Give one of the two a new id, or delete its key.", syndic, name(site.Clashes)))
	}
	return strings.Join(sentences, " ")
}

func name(sample store.Sample) string {
	names := make([]string, len(sample.Some))
	for i, id := range sample.Some {
		names[i] = string(id)
	}
	if more := sample.Count - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
