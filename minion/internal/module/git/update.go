package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/value"
	"brine/minion/internal/system/git"
)

// planUpdate is for a clone that exists and has a working tree.
func (c *clone) planUpdate(ctx context.Context) error {
	now, err := c.git.Status(ctx)
	switch {
	case err != nil:
		return err
	case c.goal.commit == "" && now.Commit != "":
		return errors.New("the remote is empty, and the clone is not: check the URL")
	}
	if err := c.planRemote(ctx); err != nil || c.goal.commit == "" {
		return err
	}
	if err := c.planTags(ctx); err != nil {
		return err
	}
	present, err := c.planFetch(ctx)
	if err != nil {
		return err
	}
	branch := cmp.Or(c.Branch, now.Branch)
	if !c.UpdateHead && branch == now.Branch {
		if now.Commit != c.goal.commit {
			c.notes = append(c.notes, "HEAD is not at rev, and stays, as update_head is False")
		}
		return nil
	}

	outdated, err := c.outdatedSubmodules(ctx)
	if err != nil {
		return err
	}
	if err := c.planMove(ctx, now, branch, present); err != nil {
		return err
	}
	if err := c.planUpstream(ctx, branch); err != nil {
		return err
	}
	if c.Submodules && (len(outdated) > 0 || now.Commit != c.goal.commit) {
		c.add(c.updateSubmodules, func(changes changes) { changes.names("submodules", outdated) })
	}
	return nil
}

// planMove plans to put the branch and the working tree at the goal. It refuses if that would lose work.
func (c *clone) planMove(ctx context.Context, now git.Status, branch string, present bool) (err error) {
	base, switching := now.Commit, branch != now.Branch
	if switching {
		if base, err = c.git.Commit(ctx, git.BranchRef+branch); err != nil {
			return err
		}
		if err := c.checkSwitch(ctx, now); err != nil {
			return err
		}
	}
	forward := true
	checkForward := func(ctx context.Context) (err error) {
		if forward, err = c.git.IsAncestor(ctx, base, c.goal.commit); err != nil || forward || c.mayReset() {
			return err
		}
		return fmt.Errorf("%.12s has commits that rev, %.12s, lacks: "+
			"set force_reset: True to discard them, or branch to leave them on theirs", base, c.goal.commit)
	}
	switch {
	case base == "" || base == c.goal.commit:
	case !present:
		// Only the fetch can tell whether this is a fast-forward.
		c.add(checkForward, nil)
	default:
		if err := checkForward(ctx); err != nil {
			return err
		}
	}

	moving := switching || base != c.goal.commit
	discarding := now.Edited && (moving || c.ForceReset == "True")
	switch {
	case discarding && !switching && !c.mayReset():
		return fmt.Errorf("%s has edits that are not committed: "+
			"commit or stash them, or set force_reset: True to discard them", c.target)
	case !moving && !discarding:
		if now.Edited {
			c.notes = append(c.notes, "It has edits that are not committed; force_reset: True would discard them")
		}
		return nil
	}
	c.add(func(ctx context.Context) error {
		switch {
		case switching:
			return c.git.Checkout(ctx, branch, c.goal.commit, discarding)
		case c.mayReset():
			return c.git.Reset(ctx, c.goal.commit)
		default:
			return c.git.FastForward(ctx, c.goal.commit)
		}
	}, func(changes changes) {
		if discarding || !forward {
			changes.Set("forced update", value.Bool(true))
		}
		changes.text("branch", now.Branch, branch)
		changes.text("revision", now.Commit, c.goal.commit)
	})
	return nil
}

// checkSwitch refuses a change of branch that would lose edits, or commits on a detached HEAD.
func (c *clone) checkSwitch(ctx context.Context, now git.Status) (err error) {
	if c.ForceCheckout {
		return nil
	}
	orphans := false
	if now.Branch == "" {
		orphans, err = c.git.HasOrphans(ctx)
	}
	if orphans || now.Edited {
		return fmt.Errorf("%s has edits or commits that changing the branch would lose: "+
			"save them, or set force_checkout: True to discard them", c.target)
	}
	return err
}

// planUpstream plans for the branch to track rev if that is a branch, and nothing if it is a tag or a commit.
func (c *clone) planUpstream(ctx context.Context, branch string) error {
	if branch == "" || c.Rev == git.Head {
		return nil
	}
	var after, ref string
	if c.goal.tracked {
		after, ref = c.Remote+"/"+c.Rev, c.goal.ref
	}
	before, err := c.git.Upstream(ctx, branch)
	if err == nil && before != after {
		c.add(func(ctx context.Context) error { return c.git.SetUpstream(ctx, branch, c.Remote, ref) },
			func(changes changes) { changes.text("upstream", before, after) })
	}
	return err
}

// outdatedSubmodules returns their paths, or an error if updating one would lose commits.
func (c *clone) outdatedSubmodules(ctx context.Context) (paths []string, err error) {
	if !c.Submodules {
		return nil, nil
	}
	outdated, err := c.git.OutdatedSubmodules(ctx)
	for _, submodule := range outdated {
		if paths = append(paths, submodule.Path); !submodule.Moved || c.mayReset() {
			continue
		}
		if orphans, err := c.git.In(filepath.Join(c.target, submodule.Path)).HasOrphans(ctx); err != nil {
			return nil, err
		} else if orphans {
			return nil, fmt.Errorf("the submodule %s has commits on no branch: "+
				"save them, or set force_reset: True to discard them", submodule.Path)
		}
	}
	return paths, err
}

func (c *clone) updateSubmodules(ctx context.Context) error {
	if err := c.git.UpdateSubmodules(ctx, c.mayReset()); err != nil {
		return fmt.Errorf("cannot update the submodules: %w", err)
	}
	return nil
}
