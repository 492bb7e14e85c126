package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/secret"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/tool"
)

// whenRemoteChanges is the third value of force_reset.
const whenRemoteChanges = value.Text("remote-changes")

// clone is one call of git.latest.
type clone struct {
	git
	call           *oldstate.Call
	target, remote string
	bare           bool
	offered        refs
	goal           goal
	changes        *value.Map
	notes          []string
}

func latest(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	c := &clone{
		git: newGit(call), call: call, target: call.Text("target"), remote: call.Text("remote"),
		bare: call.Bool("bare") || call.Bool("mirror"), changes: value.NewMap(),
	}
	if err := c.checkArguments(); err != nil {
		return oldstate.Result{}, err
	}
	if lack := c.Missing(ctx); lack != nil {
		return declare.Lacking(call, lack)
	}
	var loans tool.Loans
	defer loans.Close()
	if err := c.authenticate(ctx, call, &loans); errors.Is(err, fs.ErrNotExist) {
		return declare.Lacking(call, err)
	} else if err != nil {
		return oldstate.Result{}, err
	}

	err := c.converge(ctx)
	result, verdict := oldstate.Result{Changes: c.changes}, " is up to date"
	switch {
	case c.changes.Len() > 0 && call.Test:
		result.Outcome, verdict = oldstate.Pending, " would be brought up to date"
	case c.changes.Len() > 0:
		verdict = " was brought up to date"
	}
	result.Comment = strings.Join(append([]string{c.target + verdict}, c.notes...), "\n")
	return result, err
}

func (c *clone) checkArguments() error {
	for _, name := range []string{"name", "rev", "branch", "remote"} {
		if text := c.call.Text(name); c.call.Has(name) && (text == "" || text[0] == '-' || strings.ContainsAny(text, "\r\n")) {
			return fmt.Errorf("%s must be one line, which is not empty and does not start with a dash", name)
		}
	}
	reset := c.call.Value("force_reset")
	switch {
	case !filepath.IsAbs(c.target):
		return errors.New("target must be an absolute path")
	case value.Truthy(reset) && reset != value.Bool(true) && reset != whenRemoteChanges:
		return errors.New("force_reset must be True, False or remote-changes")
	case c.bare && (c.call.Text("rev") != head || c.call.Has("branch")):
		return errors.New("a bare repository or a mirror has nothing checked out: remove rev and branch")
	case c.call.Has("depth") && c.call.Int("depth") < 1:
		return errors.New("depth must be 1 or more")
	}
	return nil
}

func (c *clone) converge(ctx context.Context) error {
	exists := c.isRepository()
	args := []string{"ls-remote", "--symref", "--", c.call.Name}
	if !c.call.Bool("mirror") {
		args = append(args, head, branchRef+"*", tagRef+"*")
	}
	listing, err := c.Output(ctx, args...)
	if err != nil {
		return fmt.Errorf("cannot reach the remote: %w", err)
	}
	var current string
	c.offered, current = parseRefs(listing)
	if !c.bare {
		if c.goal, err = c.offered.resolve(c.call.Text("rev"), current); err != nil {
			return err
		}
	}
	if c.call.Has("depth") && c.goal.commit != "" && c.goal.ref == "" && c.call.Text("rev") != head {
		return errors.New("with depth, rev must be a branch or a tag")
	}
	if !exists {
		return c.create(ctx)
	}

	c.git = c.in(c.target)
	// Unlike a question, this fails with git's own words for a repository that it will not use.
	if _, err := c.Output(ctx, "rev-parse", "--git-dir"); err != nil {
		return err
	}
	if c.bare {
		return errors.Join(c.pointRemote(ctx), c.fetchBare(ctx))
	}
	return c.update(ctx)
}

func (c *clone) isRepository() bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(c.target, name))
		return err == nil
	}
	if c.bare {
		return has("refs") && has(head)
	}
	return has(".git")
}

// do runs a command that changes something, unless this is a test run.
func (c *clone) do(ctx context.Context, args ...string) error {
	if c.call.Test {
		return nil
	}
	_, err := c.Output(ctx, args...)
	return err
}

// report adds a change from one text to another. An empty one is None.
func (c *clone) report(what, before, after string) {
	orNone := func(text string) value.Value {
		if text == "" {
			return value.None{}
		}
		return value.TextOrBytes(secret.RedactURLs(text))
	}
	if before != after {
		c.changes.Set(what, value.NewMap().Set("old", orNone(before)).Set("new", orNone(after)))
	}
}

func (c *clone) create(ctx context.Context) error {
	if err := c.clearTarget(); err != nil {
		return err
	}
	args := []string{"clone", "--quiet", "--no-checkout"}
	if c.remote != "origin" {
		args = append(args, "--origin="+c.remote)
	}
	for _, flag := range []string{"bare", "mirror"} {
		if c.call.Bool(flag) {
			args = append(args, "--"+flag)
		}
	}
	if rev := c.call.Text("rev"); c.call.Has("depth") {
		if args = append(args, fmt.Sprint("--depth=", c.call.Int("depth"))); rev != head {
			args = append(args, "--branch="+rev)
		}
	}
	if err := c.do(ctx, append(args, "--", c.call.Name, c.target)...); err != nil {
		return fmt.Errorf("cannot clone: %w", err)
	}

	checksOut := !c.call.Test && c.goal.commit != ""
	if checksOut {
		c.git = c.in(c.target)
		if err := c.checkOutFresh(ctx); err != nil {
			// Left as it is, the next run would take the missing files for local edits.
			return errors.Join(err, emptyFolder(c.target))
		}
	}
	c.changes.Set("new", value.TextOrBytes(secret.RedactURLs(c.call.Name)+" => "+c.target))
	if !checksOut {
		return nil
	}
	c.report("revision", "", c.goal.commit)
	if c.call.Bool("submodules") {
		return c.updateSubmodules(ctx)
	}
	return nil
}

func (c *clone) clearTarget() error {
	entries, err := os.ReadDir(c.target)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0:
		return nil
	case err != nil:
		return fmt.Errorf("target must be a folder: %w", err)
	case !c.call.Bool("force_clone"):
		return fmt.Errorf("%s has files and is not a repository: move them, or set force_clone: True to have them removed", c.target)
	case !c.call.Test:
		if err := emptyFolder(c.target); err != nil {
			return err
		}
	}
	c.changes.Set("forced clone", value.Bool(true))
	return nil
}

func emptyFolder(path string) error {
	folder, err := safefs.OpenFolder(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return safefs.EmptyFolder(folder)
}

func (c *clone) checkOutFresh(ctx context.Context) error {
	if _, err := c.fetchGoal(ctx); err != nil {
		return err
	}
	branch, err := c.currentBranch(ctx)
	if err != nil {
		return err
	}
	args := []string{"checkout", "--quiet", "--force", "--detach"}
	if branch = cmp.Or(c.call.Text("branch"), branch); branch != "" {
		args = []string{"checkout", "--quiet", "--force", "-B", branch}
	}
	if err := c.do(ctx, append(args, c.goal.commit, "--")...); err != nil {
		return err
	}
	_, _, err = c.track(ctx, branch)
	return err
}
