package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

const (
	head      = "HEAD"
	branchRef = "refs/heads/"
	tagRef    = "refs/tags/"
	// peeled marks the commit behind an annotated tag.
	peeled = "^{}"

	// An id of a commit has from 4 digits, when it is shortened, to 64.
	minID, maxID = 4, 64
)

// refs has the ids of refs by their full names.
type refs map[string]string

// parseRefs reads the output of ls-remote or show-ref. current is the branch that HEAD names, if it says.
func parseRefs(output string) (all refs, current string) {
	all = refs{}
	for line := range strings.Lines(output) {
		switch fields := strings.Fields(line); {
		case len(fields) == 2:
			all[fields[1]] = fields[0]
		case len(fields) == 3 && fields[2] == head:
			current = fields[1]
		}
	}
	return all, current
}

func (g git) localRefs(ctx context.Context) (refs, error) {
	output, _, err := g.Ask(ctx, "show-ref")
	local, _ := parseRefs(output)
	return local, err
}

// goal is what rev means on the remote.
type goal struct {
	// commit may be shortened. It is empty if the remote is.
	commit string
	// ref is the branch or tag that leads to it, if any.
	ref string
	// tracked says that rev names a branch, which the local one is to track.
	tracked bool
}

func (r refs) resolve(rev, current string) (goal, error) {
	switch {
	case rev == head && r[head] == "" && len(r) > 0:
		return goal{}, errors.New("the remote's HEAD names no branch that exists: give rev")
	case rev == head:
		return goal{commit: r[head], ref: current}, nil
	case r[branchRef+rev] != "":
		return goal{commit: r[branchRef+rev], ref: branchRef + rev, tracked: true}, nil
	case r[tagRef+rev] != "":
		return goal{commit: cmp.Or(r[tagRef+rev+peeled], r[tagRef+rev]), ref: tagRef + rev}, nil
	case len(rev) >= minID && len(rev) <= maxID && strings.Trim(rev, "0123456789abcdefABCDEF") == "":
		return goal{commit: strings.ToLower(rev)}, nil
	}
	return goal{}, fmt.Errorf("the remote has no branch or tag %.200q", rev)
}
