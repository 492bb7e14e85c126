package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/git"
	"brine/minion/internal/system/tool"
)

type latestArgs struct {
	Name   string        `arg:"name,required" help:"The remote's URL."`
	Target function.Path `arg:"target,required" help:"The folder of the clone."`
	Rev    string        `arg:"rev" default:"HEAD" help:"The remote's branch, tag or commit."`
	Branch string        `arg:"branch" help:"The local branch to have it on; by default the one that is checked out."`
	userArgs
	UpdateHead    bool     `arg:"update_head" default:"true" help:"If false, only fetch."`
	ForceReset    string   `arg:"force_reset" oneof:"True False remote-changes" help:"Discard local commits and edits: True, or remote-changes for only when rev has moved."`
	ForceCheckout bool     `arg:"force_checkout" help:"Discard edits in order to change the branch."`
	ForceFetch    bool     `arg:"force_fetch" help:"Accept a branch whose history the remote has rewritten."`
	ForceClone    bool     `arg:"force_clone" help:"Empty a target that is not a repository."`
	Submodules    bool     `arg:"submodules" help:"Keep the submodules at their commits."`
	Bare          bool     `arg:"bare" help:"Keep a bare repository."`
	Mirror        bool     `arg:"mirror" help:"Keep a bare repository with all of the remote's refs."`
	Remote        string   `arg:"remote" default:"origin" help:"The remote's name."`
	FetchTags     bool     `arg:"fetch_tags" default:"true" help:"Fetch all of the remote's tags."`
	SyncTags      bool     `arg:"sync_tags" help:"Delete the tags that the remote does not have."`
	Depth         int64    `arg:"depth" min:"1" help:"How many commits to clone."`
	Identity      []string `arg:"identity" help:"Private keys for SSH, as paths or salt:// URLs."`
	HTTPSUser     string   `arg:"https_user,secret" help:"The user for an https URL."`
	HTTPSPass     string   `arg:"https_pass,secret" help:"That user's password or token."`

	_ function.Unsupported `arg:"refspec_branch" harmless:"*"`
	_ function.Unsupported `arg:"refspec_tag" harmless:"*"`

	// httpsHost is the host that gets the password, if there is one.
	httpsHost string
}

func (a *latestArgs) Check() error {
	for _, argument := range [][2]string{
		{"name", a.Name}, {"rev", a.Rev}, {"branch", cmp.Or(a.Branch, git.Head)}, {"remote", a.Remote},
	} {
		if text := argument[1]; text == "" || text[0] == '-' || strings.ContainsAny(text, "\r\n") {
			return fmt.Errorf("%s must be one line, which is not empty and does not start with a dash", argument[0])
		}
	}
	switch {
	case !filepath.IsAbs(string(a.Target)):
		return errors.New("target must be an absolute path")
	case a.isBare() && (a.Rev != git.Head || a.Branch != ""):
		return errors.New("a bare repository or a mirror has nothing checked out: remove rev and branch")
	}
	for _, key := range a.Identity {
		if !filepath.IsAbs(key) && !strings.HasPrefix(key, "salt://") && !strings.HasPrefix(key, "~") {
			return errors.New("identity: each must be an absolute path or a salt:// URL")
		}
	}
	if login := a.HTTPSUser + a.HTTPSPass; login != "" {
		remote, err := url.Parse(a.Name)
		switch {
		case err != nil || remote.Scheme != "https":
			return errors.New("https_user and https_pass need an https:// URL")
		case strings.ContainsAny(login, "\r\n\x00"):
			return errors.New("https_user and https_pass must each be one line")
		}
		a.httpsHost = remote.Host
	}
	return nil
}

func (a *latestArgs) isBare() bool   { return a.Bare || a.Mirror }
func (a *latestArgs) mayReset() bool { return a.ForceReset != "" && a.ForceReset != "False" }

func latest(ctx context.Context, host *module.Host, args *latestArgs) (state.Plan, error) {
	c := &clone{latestArgs: args, git: git.New(host.Tree, args.User), target: string(args.Target)}
	if missing := c.git.Missing(ctx); missing != nil {
		return state.Lacking(missing), nil
	}
	if args.httpsHost != "" {
		c.git = c.git.WithPassword(args.httpsHost, args.HTTPSUser, args.HTTPSPass)
	}
	if len(args.Identity) > 0 {
		return c.planWithKeys(ctx, host)
	}
	failure := c.survey(ctx)
	preview := c.preview()
	plan := state.Plan{Changes: preview.Changes, Comment: preview.Comment, Failure: failure}
	if len(c.steps) > 0 {
		plan.Apply = c.apply
	}
	// A fetch that moves only remote-tracking branches does not count as a change.
	plan.Housekeeping = preview.Outcome != state.Pending
	return plan, nil
}

// planWithKeys puts off the survey, because ssh saves the key of a new host as soon as it connects.
// A real run must let it, so that a later change of that key is refused, and a test run must not.
func (c *clone) planWithKeys(ctx context.Context, host *module.Host) (state.Plan, error) {
	paths, err := c.keyPaths(ctx, host)
	if errors.Is(err, fs.ErrNotExist) {
		return state.Lacking(err), nil
	}
	return state.Plan{
		DryRun: func(ctx context.Context) (state.Result, error) {
			c.git = c.git.WithKeys(paths, false)
			failure := c.survey(ctx)
			return c.preview(), failure
		},
		Apply: func(ctx context.Context) (state.Result, error) {
			c.git = c.git.WithKeys(paths, true)
			failure := c.survey(ctx)
			result, err := c.apply(ctx)
			return result, errors.Join(failure, err)
		},
	}, err
}

// keyPaths returns where the private keys are. The copies of those from salt:// are removed when the state ends.
func (c *clone) keyPaths(ctx context.Context, host *module.Host) (paths []string, err error) {
	loans := &tool.Loans{}
	host.Defer(loans.Close)
	for _, path := range c.Identity {
		if strings.HasPrefix(path, "salt://") {
			var key []byte
			if key, err = host.Sources.ReadSource(ctx, host.File.Env, path); err == nil {
				path, err = loans.Lend(ctx, host.Tree, c.User, key)
			}
		} else if !strings.HasPrefix(path, "~") { // ssh expands that.
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, fmt.Errorf("identity: %w", err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}
