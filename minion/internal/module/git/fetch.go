package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/value"
)

// refsAtOnce keeps a command line short.
const refsAtOnce = 200

func (c *clone) pointRemote(ctx context.Context) error {
	before, err := c.line(ctx, "config", "--local", "--get", "remote."+c.remote+".url")
	if err != nil || before == c.call.Name {
		return err
	}
	verb := "set-url"
	if before == "" {
		verb = "add"
	}
	if err := c.do(ctx, "remote", verb, "--", c.remote, c.call.Name); err != nil {
		return err
	}
	c.report("remote", before, c.call.Name)
	return nil
}

// fetch touches only the refs that it is given.
func (c *clone) fetch(ctx context.Context, refspecs ...string) error {
	for some := range slices.Chunk(refspecs, refsAtOnce) {
		args := append([]string{"fetch", "--no-tags", "--no-prune", "--refmap=", "--recurse-submodules=no", "--", c.remote}, some...)
		if err := c.do(ctx, args...); err != nil {
			if text := err.Error(); strings.Contains(text, "[rejected]") {
				return fmt.Errorf("the remote has rewritten its history: set force_fetch: True to accept that: %w", err)
			}
			return fmt.Errorf("cannot fetch: %w", err)
		}
	}
	return nil
}

func (c *clone) force() string {
	if c.call.Bool("force_fetch") {
		return "+"
	}
	return ""
}

// fetchGoal gets the wanted commit and completes its id. Only a test run can end without it.
func (c *clone) fetchGoal(ctx context.Context) (present bool, err error) {
	tracking := "refs/remotes/" + c.remote + "/"
	allBranches := "+" + branchRef + "*:" + tracking + "*"
	if branch, isBranch := strings.CutPrefix(c.goal.ref, branchRef); isBranch {
		known, err := c.commit(ctx, tracking+branch)
		if err == nil && known != c.goal.commit {
			err = c.fetch(ctx, c.force()+c.goal.ref+":"+tracking+branch)
			if err == nil && !c.call.Has("depth") {
				err = c.fetch(ctx, allBranches)
			}
		}
		if err != nil {
			return false, err
		}
	}

	// A commit that is on no branch has to be asked for.
	sources := []string{allBranches, c.goal.commit}
	if c.goal.ref != "" {
		sources = []string{c.goal.ref}
	}
	for i := 0; ; i++ {
		commit, err := c.commit(ctx, c.goal.commit)
		switch {
		case err != nil:
			return false, err
		case commit != "":
			c.goal.commit = commit
			return true, nil
		case c.call.Test:
			return false, nil
		case i == len(sources):
			return false, fmt.Errorf("the remote has no commit %s", c.goal.commit)
		}
		if err := c.fetch(ctx, sources[i]); err != nil {
			return false, fmt.Errorf("the commit %s is missing: %w", c.goal.commit, err)
		}
	}
}

// syncTags leaves a local tag that differs from the remote's, unless it is forced.
func (c *clone) syncTags(ctx context.Context) error {
	local, err := c.localRefs(ctx)
	if err != nil {
		return err
	}
	all := c.call.Bool("fetch_tags") && !c.call.Has("depth")
	forced := c.call.Bool("force_fetch") || c.mayReset()
	var refspecs, added, deleted []string
	for _, ref := range slices.Sorted(maps.Keys(c.offered)) {
		tag, isTag := strings.CutPrefix(ref, tagRef)
		switch {
		case !isTag || strings.HasSuffix(ref, peeled) || local[ref] == c.offered[ref] || !all && ref != c.goal.ref:
		case local[ref] == "" || forced:
			refspecs, added = append(refspecs, "+"+ref+":"+ref), append(added, tag)
		case ref == c.goal.ref:
			return fmt.Errorf("the remote has moved the tag %s: set force_reset: True to follow it", tag)
		}
	}
	if err := c.fetch(ctx, refspecs...); err != nil {
		return err
	}
	c.reportNames("new_tags", added)

	for _, ref := range slices.Sorted(maps.Keys(local)) {
		if tag, isTag := strings.CutPrefix(ref, tagRef); isTag && c.offered[ref] == "" && c.call.Bool("sync_tags") {
			err = errors.Join(err, c.do(ctx, "update-ref", "-d", ref))
			deleted = append(deleted, tag)
		}
	}
	c.reportNames("deleted_tags", deleted)
	return err
}

func (c *clone) fetchBare(ctx context.Context) error {
	local, err := c.localRefs(ctx)
	if err != nil {
		return err
	}
	var refspecs, moved []string
	for _, ref := range slices.Sorted(maps.Keys(c.offered)) {
		if strings.HasPrefix(ref, "refs/") && !strings.HasSuffix(ref, peeled) && local[ref] != c.offered[ref] {
			force := c.force()
			if c.call.Bool("mirror") { // It has no work of its own.
				force = "+"
			}
			refspecs, moved = append(refspecs, force+ref+":"+ref), append(moved, ref)
		}
	}
	if err := c.fetch(ctx, refspecs...); err != nil {
		return err
	}
	c.reportNames("refs", moved)
	return nil
}

func (c *clone) reportNames(what string, names []string) {
	list := value.NewList()
	for _, name := range names {
		list.Items = append(list.Items, value.TextOrBytes(name))
	}
	if len(names) > 0 {
		c.changes.Set(what, list)
	}
}
