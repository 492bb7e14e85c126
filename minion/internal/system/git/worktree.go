package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// IsRepository reports whether a folder looks like a repository of that kind.
func IsRepository(folder string, bare bool) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	}
	if bare {
		return has("refs") && has(Head)
	}
	return has(".git")
}

// Usable returns git's own error for a repository that it refuses, such as one that is damaged or another user's.
func (g Git) Usable(ctx context.Context) error { return g.run(ctx, "rev-parse", "--git-dir") }

// Commit returns the full id of a revision, or nothing if the repository lacks it.
func (g Git) Commit(ctx context.Context, revision string) (string, error) {
	return g.line(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
}

// IsAncestor reports whether going from one commit to another is a fast-forward.
func (g Git) IsAncestor(ctx context.Context, from, to string) (bool, error) {
	_, yes, err := g.tool.Ask(ctx, "merge-base", "--is-ancestor", from, to)
	return yes, err
}

// HasOrphans reports whether HEAD has commits that are on no branch or tag.
func (g Git) HasOrphans(ctx context.Context) (bool, error) {
	commit, err := g.tool.Output(ctx,
		"rev-list", "--max-count=1", Head, "--not", "--branches", "--remotes", "--tags", "--")
	return commit != "", err
}

// Branch returns the branch that is checked out, or nothing if HEAD is detached.
func (g Git) Branch(ctx context.Context) (string, error) {
	ref, err := g.line(ctx, "symbolic-ref", "--quiet", Head)
	return strings.TrimPrefix(ref, BranchRef), err
}

// Status describes a working tree. Commit is empty before the first commit, and Branch when HEAD is detached.
type Status struct {
	Commit, Branch string
	// Edited says that tracked files have changes that are not committed.
	Edited bool
}

// Status ignores submodules and untracked files.
func (g Git) Status(ctx context.Context) (Status, error) {
	commit, commitErr := g.Commit(ctx, Head)
	branch, branchErr := g.Branch(ctx)
	edits, err := g.tool.Output(ctx, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all")
	return Status{commit, branch, edits != ""}, cmp.Or(commitErr, branchErr, err)
}

// Checkout puts a branch at a commit and switches to it. Without a branch it detaches HEAD. force discards edits.
func (g Git) Checkout(ctx context.Context, branch, commit string, force bool) error {
	args := []string{"checkout", "--quiet"}
	if force {
		args = append(args, "--force")
	}
	if branch == "" {
		return g.run(ctx, append(args, "--detach", commit, "--")...)
	}
	return g.run(ctx, append(args, "-B", branch, commit, "--")...)
}

// Reset moves HEAD to a commit, and discards edits.
func (g Git) Reset(ctx context.Context, commit string) error {
	return g.run(ctx, "reset", "--quiet", "--hard", commit, "--")
}

// FastForward moves HEAD to a later commit. Unlike Reset, it will not overwrite an untracked file.
func (g Git) FastForward(ctx context.Context, commit string) error {
	return g.run(ctx, "merge", "--quiet", "--ff-only", commit)
}

// Upstream returns what a branch tracks, as REMOTE/BRANCH, or nothing.
func (g Git) Upstream(ctx context.Context, branch string) (string, error) {
	remote, remoteErr := g.line(ctx, "config", "--local", "--get", "branch."+branch+".remote")
	ref, err := g.line(ctx, "config", "--local", "--get", "branch."+branch+".merge")
	if err := cmp.Or(remoteErr, err); err != nil || ref == "" {
		return "", err
	}
	return remote + "/" + strings.TrimPrefix(ref, BranchRef), nil
}

// SetUpstream makes a branch track a remote's ref, or nothing if ref is empty.
func (g Git) SetUpstream(ctx context.Context, branch, remote, ref string) error {
	if ref == "" {
		return g.run(ctx, "branch", "--unset-upstream", "--", branch)
	}
	// Not --set-upstream-to, which refuses a branch that a shallow clone was not made with.
	return errors.Join(
		g.run(ctx, "config", "branch."+branch+".remote", remote),
		g.run(ctx, "config", "--replace-all", "branch."+branch+".merge", ref),
	)
}

// Submodule is one that is not at the commit that the repository records for it.
type Submodule struct {
	Path string
	// Moved says that it is checked out at another commit. Otherwise it is missing, or has conflicts.
	Moved bool
}

// OutdatedSubmodules includes nested ones.
func (g Git) OutdatedSubmodules(ctx context.Context) (outdated []Submodule, err error) {
	status, err := g.tool.Output(ctx, "submodule", "status", "--recursive")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(status) {
		_, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		if described := strings.LastIndex(path, " ("); described >= 0 && line[0] != '-' {
			path = path[:described]
		}
		if line[0] != ' ' {
			outdated = append(outdated, Submodule{Path: path, Moved: line[0] == '+'})
		}
	}
	return outdated, nil
}

// UpdateSubmodules puts every submodule at its commit. force discards edits.
func (g Git) UpdateSubmodules(ctx context.Context, force bool) error {
	if err := g.run(ctx, "submodule", "sync", "--quiet", "--recursive"); err != nil {
		return err
	}
	args := []string{"submodule", "update", "--init", "--recursive"}
	if force {
		args = append(args, "--force")
	}
	return g.run(ctx, args...)
}
