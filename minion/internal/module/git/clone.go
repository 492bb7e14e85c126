package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"brine/internal/secret"
	"brine/internal/value"
	"brine/minion/internal/system/git"
	"brine/minion/internal/system/safefs"
)

// The id of a commit has from 4 digits, when it is shortened, to 64.
const minID, maxID = 4, 64

// clone is one call of git.latest. Its methods named plan... only read, and add steps.
type clone struct {
	*latestArgs
	git    git.Git
	target string
	// offered are the remote's refs.
	offered git.Refs
	goal    goal
	steps   []step
	// notes are more lines for the comment.
	notes []string
}

// goal is what rev means on the remote.
type goal struct {
	// commit may be shortened until it has been fetched. It is empty if the remote is.
	commit string
	// ref is the branch or tag that leads to it, if any.
	ref string
	// tracked says that rev names a branch, which the local one is to track.
	tracked bool
}

// resolve finds rev among a remote's refs. current is the branch that the remote's HEAD names.
func resolve(rev string, refs git.Refs, current string) (goal, error) {
	branch, tag := git.BranchRef+rev, git.TagRef+rev
	switch {
	case rev == git.Head && refs[rev] == "" && len(refs) > 0:
		return goal{}, errors.New("the remote's HEAD names no branch that exists: give rev")
	case rev == git.Head:
		return goal{commit: refs[rev], ref: current}, nil
	case refs[branch] != "":
		return goal{commit: refs[branch], ref: branch, tracked: true}, nil
	case refs[tag] != "":
		return goal{commit: cmp.Or(refs[tag+git.Peeled], refs[tag]), ref: tag}, nil
	case len(rev) >= minID && len(rev) <= maxID && strings.Trim(rev, "0123456789abcdefABCDEF") == "":
		return goal{commit: strings.ToLower(rev)}, nil
	}
	return goal{}, fmt.Errorf("the remote has no branch or tag %.200q", rev)
}

// survey lists the steps. After an error, those that it has listed are still worth taking.
func (c *clone) survey(ctx context.Context) (err error) {
	var current string
	if c.offered, current, err = c.git.RemoteRefs(ctx, c.Name, c.Mirror); err != nil {
		return fmt.Errorf("cannot reach the remote: %w", err)
	}
	if !c.isBare() {
		if c.goal, err = resolve(c.Rev, c.offered, current); err != nil {
			return err
		}
	}
	if c.Depth > 0 && c.goal.commit != "" && c.goal.ref == "" && c.Rev != git.Head {
		return errors.New("with depth, rev must be a branch or a tag")
	}
	if !git.IsRepository(c.target, c.isBare()) {
		return c.planClone()
	}
	c.git = c.git.In(c.target)
	if err := c.git.Usable(ctx); err != nil {
		return err
	}
	if c.isBare() {
		return errors.Join(c.planRemote(ctx), c.planBareFetch(ctx))
	}
	return c.planUpdate(ctx)
}

func (c *clone) planClone() error {
	switch entries, err := os.ReadDir(c.target); {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0:
	case err != nil:
		return fmt.Errorf("target must be a folder: %w", err)
	case !c.ForceClone:
		return fmt.Errorf("%s has files and is not a repository: "+
			"move them, or set force_clone: True to have them removed", c.target)
	default:
		c.add(c.emptyTarget, func(changes changes) { changes.Set("forced clone", value.Bool(true)) })
	}

	var checkedOut string
	c.add(func(ctx context.Context) error {
		options := git.CloneOptions{Remote: c.Remote, Bare: c.Bare, Mirror: c.Mirror, Depth: c.Depth, Rev: c.Rev}
		if err := c.git.Clone(ctx, c.Name, c.target, options); err != nil {
			return fmt.Errorf("cannot clone: %w", err)
		} else if c.goal.commit == "" {
			return nil
		}
		c.git = c.git.In(c.target)
		if err := c.firstCheckout(ctx); err != nil {
			// Left as it is, the next run would take the missing files for local edits.
			return errors.Join(err, c.emptyTarget(ctx))
		}
		checkedOut = c.goal.commit
		return nil
	}, func(changes changes) {
		changes.Set("new", value.TextOrBytes(secret.RedactURLs(c.Name)+" => "+c.target))
		changes.text("revision", "", checkedOut)
	})
	if c.Submodules && c.goal.commit != "" {
		c.add(c.updateSubmodules, nil)
	}
	return nil
}

func (c *clone) emptyTarget(context.Context) error {
	folder, err := safefs.OpenFolder(c.target)
	if err != nil {
		return err
	}
	defer folder.Close()
	return safefs.EmptyFolder(folder)
}

// firstCheckout finishes a new clone. It plans steps of its own, since there was no repository to read before.
func (c *clone) firstCheckout(ctx context.Context) error {
	fresh := &clone{latestArgs: c.latestArgs, git: c.git, goal: c.goal}
	if _, err := fresh.planFetch(ctx); err != nil {
		return err
	}
	branch, err := c.git.Branch(ctx)
	if err != nil {
		return err
	}
	branch = cmp.Or(c.Branch, branch)
	fresh.add(func(ctx context.Context) error { return c.git.Checkout(ctx, branch, fresh.goal.commit, true) }, nil)
	if err := fresh.planUpstream(ctx, branch); err != nil {
		return err
	}
	_, err = fresh.apply(ctx)
	c.goal = fresh.goal
	return err
}
