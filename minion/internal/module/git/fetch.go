package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/minion/internal/system/git"
)

func (c *clone) planRemote(ctx context.Context) error {
	before, err := c.git.RemoteURL(ctx, c.Remote)
	if err == nil && before != c.Name {
		c.add(func(ctx context.Context) error { return c.git.SetRemote(ctx, c.Remote, c.Name, before != "") },
			func(changes changes) { changes.text("remote", before, c.Name) })
	}
	return err
}

// fetching returns a function that fetches.
func (c *clone) fetching(refspecs ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		if rejected, err := c.git.Fetch(ctx, c.Remote, refspecs...); rejected {
			return fmt.Errorf("the remote has rewritten its history: set force_fetch: True to accept that: %w", err)
		} else if err != nil {
			return fmt.Errorf("cannot fetch: %w", err)
		}
		return nil
	}
}

func refspec(from, to string, force bool) string {
	if force {
		return "+" + from + ":" + to
	}
	return from + ":" + to
}

// planFetch plans to get the wanted commit, and reports whether the clone has it already.
func (c *clone) planFetch(ctx context.Context) (present bool, err error) {
	tracking := "refs/remotes/" + c.Remote + "/"
	allBranches := refspec(git.BranchRef+"*", tracking+"*", true)
	if branch, isBranch := strings.CutPrefix(c.goal.ref, git.BranchRef); isBranch {
		known, err := c.git.Commit(ctx, tracking+branch)
		if err != nil || known == c.goal.commit {
			return err == nil, err
		}
		c.add(c.fetching(refspec(c.goal.ref, tracking+branch, c.ForceFetch)), nil)
		if c.Depth == 0 {
			c.add(c.fetching(allBranches), nil)
		}
	}
	if present, err = c.findGoal(ctx); present || err != nil {
		return present, err
	}

	// A commit that is on no branch has to be asked for by its id.
	sources := []string{allBranches, c.goal.commit}
	if c.goal.ref != "" {
		sources = []string{c.goal.ref}
	}
	c.add(func(ctx context.Context) error {
		for i := 0; ; i++ {
			if present, err := c.findGoal(ctx); present || err != nil {
				return err
			} else if i == len(sources) {
				return fmt.Errorf("the remote has no commit %s", c.goal.commit)
			}
			if err := c.fetching(sources[i])(ctx); err != nil {
				return fmt.Errorf("the commit %s is missing: %w", c.goal.commit, err)
			}
		}
	}, nil)
	return false, nil
}

// findGoal reports whether the clone has the wanted commit, and if so completes its id.
func (c *clone) findGoal(ctx context.Context) (bool, error) {
	commit, err := c.git.Commit(ctx, c.goal.commit)
	if err != nil || commit == "" {
		return false, err
	}
	c.goal.commit = commit
	return true, nil
}

// planTags leaves a local tag that differs from the remote's, unless it is forced.
func (c *clone) planTags(ctx context.Context) error {
	local, err := c.git.LocalRefs(ctx)
	if err != nil {
		return err
	}
	all := c.FetchTags && c.Depth == 0
	var refspecs, added, deleted []string
	for _, ref := range c.differing(local) {
		switch tag, isTag := strings.CutPrefix(ref, git.TagRef); {
		case !isTag || !all && ref != c.goal.ref:
		case local[ref] == "" || c.ForceFetch || c.mayReset():
			refspecs, added = append(refspecs, refspec(ref, ref, true)), append(added, tag)
		case ref == c.goal.ref:
			return fmt.Errorf("the remote has moved the tag %s: set force_reset: True to follow it", tag)
		}
	}
	if len(added) > 0 {
		c.add(c.fetching(refspecs...), func(changes changes) { changes.names("new_tags", added) })
	}

	for _, ref := range slices.Sorted(maps.Keys(local)) {
		if tag, isTag := strings.CutPrefix(ref, git.TagRef); isTag && c.offered[ref] == "" && c.SyncTags {
			deleted = append(deleted, tag)
		}
	}
	if len(deleted) > 0 {
		c.add(func(ctx context.Context) (err error) {
			for _, tag := range deleted {
				err = errors.Join(err, c.git.DeleteRef(ctx, git.TagRef+tag))
			}
			return err
		}, func(changes changes) { changes.names("deleted_tags", deleted) })
	}
	return nil
}

func (c *clone) planBareFetch(ctx context.Context) error {
	local, err := c.git.LocalRefs(ctx)
	if err != nil {
		return err
	}
	var refspecs []string
	moved := c.differing(local)
	for _, ref := range moved {
		// A mirror has no work of its own to lose.
		refspecs = append(refspecs, refspec(ref, ref, c.ForceFetch || c.Mirror))
	}
	if len(moved) > 0 {
		c.add(c.fetching(refspecs...), func(changes changes) { changes.names("refs", moved) })
	}
	return nil
}

// differing returns the remote's refs that the clone lacks or has at another commit, sorted.
func (c *clone) differing(local git.Refs) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.offered)), func(ref string) bool {
		return !strings.HasPrefix(ref, "refs/") || strings.HasSuffix(ref, git.Peeled) || local[ref] == c.offered[ref]
	})
}
