package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"brine/internal/value"
)

// position is where a working tree stands. commit is empty before the first, and branch when HEAD is detached.
type position struct {
	commit, branch string
	// edited says that tracked files have changes that are not committed.
	edited bool
}

func (c *clone) currentBranch(ctx context.Context) (string, error) {
	ref, err := c.line(ctx, "symbolic-ref", "--quiet", head)
	return strings.TrimPrefix(ref, branchRef), err
}

func (c *clone) position(ctx context.Context) (position, error) {
	commit, commitErr := c.commit(ctx, head)
	branch, branchErr := c.currentBranch(ctx)
	edits, err := c.Output(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all")
	return position{commit, branch, edits != ""}, cmp.Or(commitErr, branchErr, err)
}

func (c *clone) mayReset() bool { return value.Truthy(c.call.Value("force_reset")) }

func (c *clone) update(ctx context.Context) error {
	now, err := c.position(ctx)
	switch {
	case err != nil:
		return err
	case c.goal.commit == "" && now.commit != "":
		return errors.New("the remote is empty, and the clone is not: check the URL")
	}
	if err := c.pointRemote(ctx); err != nil || c.goal.commit == "" {
		return err
	}
	if err := c.syncTags(ctx); err != nil {
		return err
	}
	present, err := c.fetchGoal(ctx)
	if err != nil {
		return err
	}
	branch := cmp.Or(c.call.Text("branch"), now.branch)
	if !c.call.Bool("update_head") && branch == now.branch {
		if now.commit != c.goal.commit {
			c.notes = append(c.notes, "HEAD is not at rev, and stays, as update_head is False")
		}
		return nil
	}

	strayed, err := c.checkSubmodules(ctx)
	if err != nil {
		return err
	}
	if err := c.move(ctx, now, branch, present); err != nil {
		return err
	}
	before, after, err := c.track(ctx, branch)
	if err != nil {
		return err
	}
	c.report("upstream", before, after)
	c.reportNames("submodules", strayed)
	if c.call.Bool("submodules") && (len(strayed) > 0 || now.commit != c.goal.commit) {
		return c.updateSubmodules(ctx)
	}
	return nil
}

// move puts the branch and the working tree at the goal. Whatever that would lose stops it before it begins.
func (c *clone) move(ctx context.Context, now position, branch string, present bool) (err error) {
	base, switching := now.commit, branch != now.branch
	if switching {
		if base, err = c.commit(ctx, branchRef+branch); err != nil {
			return err
		}
		if err := c.checkDeparture(ctx, now); err != nil {
			return err
		}
	}
	forward := true
	if base != "" && base != c.goal.commit && present {
		if _, forward, err = c.Ask(ctx, "merge-base", "--is-ancestor", base, c.goal.commit); err != nil {
			return err
		}
	}
	moving := switching || base != c.goal.commit
	discarding := now.edited && (moving || c.call.Value("force_reset") == value.Bool(true))

	var args []string
	switch {
	case !forward && !c.mayReset():
		return fmt.Errorf("%.12s has commits that rev, %.12s, lacks: set force_reset: True to discard them, or branch to leave them on theirs", base, c.goal.commit)
	case switching && discarding:
		args = []string{"checkout", "--quiet", "--force", "-B", branch, c.goal.commit, "--"}
	case switching:
		args = []string{"checkout", "--quiet", "-B", branch, c.goal.commit, "--"}
	case discarding && !c.mayReset():
		return fmt.Errorf("%s has edits that are not committed: commit or stash them, or set force_reset: True to discard them", c.target)
	case discarding || !forward || moving && c.mayReset():
		args = []string{"reset", "--quiet", "--hard", c.goal.commit, "--"}
	case moving:
		// Unlike a reset, this will not overwrite a file that is not tracked.
		args = []string{"merge", "--quiet", "--ff-only", c.goal.commit}
	default:
		if now.edited {
			c.notes = append(c.notes, "It has edits that are not committed; force_reset: True would discard them")
		}
		return nil
	}
	if err := c.do(ctx, args...); err != nil {
		return err
	}
	if discarding || !forward {
		c.changes.Set("forced update", value.Bool(true))
	}
	c.report("branch", now.branch, branch)
	c.report("revision", now.commit, c.goal.commit)
	return nil
}

func (c *clone) checkDeparture(ctx context.Context, now position) (err error) {
	if c.call.Bool("force_checkout") {
		return nil
	}
	adrift := false
	if now.branch == "" {
		adrift, err = c.isAdrift(ctx)
	}
	if adrift || now.edited {
		return fmt.Errorf("%s has edits or commits that changing the branch would lose: save them, or set force_checkout: True to discard them", c.target)
	}
	return err
}

// track has the branch follow rev if that is a branch, and nothing if it is a tag or a commit.
func (c *clone) track(ctx context.Context, branch string) (before, after string, err error) {
	if branch == "" || c.call.Text("rev") == head {
		return "", "", nil
	}
	remoteKey, mergeKey := "branch."+branch+".remote", "branch."+branch+".merge"
	remote, remoteErr := c.line(ctx, "config", "--local", "--get", remoteKey)
	ref, err := c.line(ctx, "config", "--local", "--get", mergeKey)
	if err := cmp.Or(remoteErr, err); err != nil {
		return "", "", err
	}
	if ref != "" {
		before = remote + "/" + strings.TrimPrefix(ref, branchRef)
	}
	if c.goal.tracked {
		after = c.remote + "/" + c.call.Text("rev")
	}
	switch {
	case before == after:
	case after == "":
		err = c.do(ctx, "branch", "--unset-upstream", "--", branch)
	default:
		// Not --set-upstream-to, which refuses a branch that a shallow clone was not made with.
		err = errors.Join(c.do(ctx, "config", remoteKey, c.remote), c.do(ctx, "config", "--replace-all", mergeKey, c.goal.ref))
	}
	return before, after, err
}

// checkSubmodules returns those that are not at their commits, unless putting them back would lose work.
func (c *clone) checkSubmodules(ctx context.Context) (strayed []string, err error) {
	if !c.call.Bool("submodules") {
		return nil, nil
	}
	status, err := c.Output(ctx, "submodule", "status", "--recursive")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(status) {
		_, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		if described := strings.LastIndex(path, " ("); described >= 0 && line[0] != '-' {
			path = path[:described]
		}
		if line[0] != ' ' {
			strayed = append(strayed, path)
		}
		if line[0] == '+' && !c.mayReset() {
			if adrift, err := c.in(filepath.Join(c.target, path)).isAdrift(ctx); err != nil {
				return nil, err
			} else if adrift {
				return nil, fmt.Errorf("the submodule %s has commits on no branch: save them, or set force_reset: True to discard them", path)
			}
		}
	}
	return strayed, nil
}

func (c *clone) updateSubmodules(ctx context.Context) error {
	args := []string{"submodule", "update", "--init", "--recursive"}
	if c.mayReset() {
		args = append(args, "--force")
	}
	err := c.do(ctx, "submodule", "sync", "--quiet", "--recursive")
	if err == nil {
		err = c.do(ctx, args...)
	}
	if err != nil {
		return fmt.Errorf("cannot update the submodules: %w", err)
	}
	return nil
}
