package api

import (
	"fmt"
	"strings"

	"brine/jobs"
)

// maxContestsShown bounds the ids whose keys a message lists.
const maxContestsShown = 10

// SplitContested sorts the keys that a glob or an id has matched into those that may be accepted by that alone,
// and the ids that take a fingerprint. A denied key displaces another, so a glob is never enough for it:
// named reports whether the operator wrote the id out.
func SplitContested(matched []Key, named func(jobs.MinionID) bool) (plain []Key, contested []jobs.MinionID) {
	for _, key := range matched {
		switch {
		case !key.Contested && (key.State != KeyDenied || named(key.ID)):
			plain = append(plain, key)
		case len(contested) == 0 || contested[len(contested)-1] != key.ID:
			contested = append(contested, key.ID)
		}
	}
	return plain, contested
}

// DescribeClaims lists, a line for each, the keys among all that have asked for the ids.
func DescribeClaims(ids []jobs.MinionID, all []Key) string {
	var text strings.Builder
	for _, id := range ids[:min(len(ids), maxContestsShown)] {
		for _, key := range all {
			if key.ID == id {
				fmt.Fprintf(&text, "\n  %s  %-8s  %s  from %s", id, key.State, key.Finger, key.Address)
			}
		}
	}
	if more := len(ids) - maxContestsShown; more > 0 {
		fmt.Fprintf(&text, "\n  and the keys of %d more ids", more)
	}
	return text.String()
}
