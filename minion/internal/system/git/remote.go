package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// The parts of refs' names. Peeled ends the ref that gives the commit behind an annotated tag.
const (
	Head      = "HEAD"
	BranchRef = "refs/heads/"
	TagRef    = "refs/tags/"
	Peeled    = "^{}"
)

// refsAtOnce keeps a command line short.
const refsAtOnce = 200

// Refs has the ids of refs by their full names.
type Refs map[string]string

// parseRefs reads the output of ls-remote or show-ref. current is the branch that HEAD names, if it says.
func parseRefs(output string) (all Refs, current string) {
	all = Refs{}
	for line := range strings.Lines(output) {
		switch fields := strings.Fields(line); {
		case len(fields) == 2:
			all[fields[1]] = fields[0]
		case len(fields) == 3 && fields[2] == Head:
			current = fields[1]
		}
	}
	return all, current
}

// RemoteRefs returns a remote's HEAD, branches and tags, or else all its refs, and the branch that its HEAD names.
func (g Git) RemoteRefs(ctx context.Context, url string, all bool) (refs Refs, current string, err error) {
	args := []string{"ls-remote", "--symref", "--", url}
	if !all {
		args = append(args, Head, BranchRef+"*", TagRef+"*")
	}
	output, err := g.tool.Output(ctx, args...)
	refs, current = parseRefs(output)
	return refs, current, err
}

// LocalRefs returns the repository's refs.
func (g Git) LocalRefs(ctx context.Context) (Refs, error) {
	output, _, err := g.tool.Ask(ctx, "show-ref")
	local, _ := parseRefs(output)
	return local, err
}

// DeleteRef deletes a ref by its full name.
func (g Git) DeleteRef(ctx context.Context, ref string) error {
	return g.run(ctx, "update-ref", "-d", ref)
}

// RemoteURL returns nothing if there is no such remote.
func (g Git) RemoteURL(ctx context.Context, remote string) (string, error) {
	return g.line(ctx, "config", "--local", "--get", "remote."+remote+".url")
}

// SetRemote changes the URL of a remote that exists, or else adds the remote.
func (g Git) SetRemote(ctx context.Context, remote, url string, exists bool) error {
	if exists {
		return g.run(ctx, "remote", "set-url", "--", remote, url)
	}
	return g.run(ctx, "remote", "add", "--", remote, url)
}

// Fetch touches only the refs that it is given. rejected says that it failed since one was not a fast-forward.
func (g Git) Fetch(ctx context.Context, remote string, refspecs ...string) (rejected bool, err error) {
	args := []string{"fetch", "--no-tags", "--no-prune", "--refmap=", "--recurse-submodules=no", "--", remote}
	for some := range slices.Chunk(refspecs, refsAtOnce) {
		if err := g.run(ctx, slices.Concat(args, some)...); err != nil {
			return strings.Contains(err.Error(), "[rejected]"), err
		}
	}
	return false, nil
}

// CloneOptions say how to clone.
type CloneOptions struct {
	// Remote is the name for the remote.
	Remote       string
	Bare, Mirror bool
	// Depth is 0 for all of the history. Otherwise only Rev is cloned, which is a branch, a tag or Head.
	Depth int64
	Rev   string
}

// Clone makes a repository, and checks nothing out.
func (g Git) Clone(ctx context.Context, url, target string, options CloneOptions) error {
	args := []string{"clone", "--quiet", "--no-checkout"}
	if options.Remote != "origin" {
		args = append(args, "--origin="+options.Remote)
	}
	if options.Bare {
		args = append(args, "--bare")
	}
	if options.Mirror {
		args = append(args, "--mirror")
	}
	if options.Depth > 0 {
		if args = append(args, fmt.Sprint("--depth=", options.Depth)); options.Rev != Head {
			args = append(args, "--branch="+options.Rev)
		}
	}
	return g.run(ctx, append(args, "--", url, target)...)
}
