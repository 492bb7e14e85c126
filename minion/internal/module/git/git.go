package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/tool"
)

// credentialHelper answers from the environment, which other users cannot read as they can arguments.
const credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$GIT_STATE_USER" "$GIT_STATE_PASSWORD"; }; f`

// git never prompts. It takes no lock that it can do without, so a test run writes nothing.
type git struct{ tool.Tool }

func newGit(call *oldstate.Call) git {
	return git{tool.Tool{Tree: call.Tree, Timeout: tool.LongTimeout, Argv: []string{"git"}, User: call.Text("user"), Env: []string{
		"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never", "GIT_OPTIONAL_LOCKS=0",
	}}}
}

// in returns a git for one repository. If that is damaged, it does not go on to one in a folder above.
func (g git) in(folder string) git {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	g.Dir, g.Env = folder, append(slices.Clone(g.Env), "GIT_CEILING_DIRECTORIES="+filepath.Dir(folder))
	return g
}

// line returns the one line of an answer, or nothing if the answer is no.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	output, _, err := g.Ask(ctx, args...)
	return strings.TrimSpace(output), err
}

// commit returns the full id of a revision, or nothing if the repository lacks it.
func (g git) commit(ctx context.Context, revision string) (string, error) {
	return g.line(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
}

// isAdrift reports whether HEAD has commits that no ref keeps.
func (g git) isAdrift(ctx context.Context) (bool, error) {
	commit, err := g.Output(ctx, "rev-list", "--max-count=1", head, "--not", "--branches", "--remotes", "--tags", "--")
	return commit != "", err
}

// authenticate gives git the call's password, for the remote's host alone, and its keys.
func (g *git) authenticate(ctx context.Context, call *oldstate.Call, loans *tool.Loans) error {
	if user, password := call.Text("https_user"), call.Text("https_pass"); user+password != "" {
		remote, err := url.Parse(call.Name)
		switch {
		case err != nil || remote.Scheme != "https":
			return errors.New("https_user and https_pass need an https:// URL")
		case strings.ContainsAny(user+password, "\r\n\x00"):
			return errors.New("https_user and https_pass must each be one line")
		}
		g.Argv = append(g.Argv, "-c", "credential.helper=", "-c", "credential.https://"+remote.Host+".helper="+credentialHelper)
		g.Env = append(g.Env, "GIT_STATE_USER="+user, "GIT_STATE_PASSWORD="+password)
	}

	ssh := "ssh -o BatchMode=yes -o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new"
	if call.Test {
		// ssh checks a host's key against every file, and saves a new one in the first.
		ssh += ` -o 'UserKnownHostsFile=` + os.DevNull + ` ~/.ssh/known_hosts'`
	}
	for i, identity := range call.Texts("identity") {
		path, err := identityPath(ctx, call, identity, loans)
		if err != nil {
			return fmt.Errorf("identity: %w", err)
		}
		// Git gives this text to a shell, so the path goes by a variable.
		variable := fmt.Sprint("GIT_STATE_IDENTITY_", i)
		ssh += ` -i "$` + variable + `"`
		g.Env = append(g.Env, variable+"="+path, "GIT_SSH_COMMAND="+ssh)
	}
	return nil
}

func identityPath(ctx context.Context, call *oldstate.Call, identity string, loans *tool.Loans) (string, error) {
	switch {
	case strings.HasPrefix(identity, "salt://"):
		key, err := call.Sources.ReadSource(ctx, call.File.Env, identity)
		if err != nil {
			return "", err
		}
		return loans.Lend(ctx, call.Tree, call.Text("user"), key)
	case strings.HasPrefix(identity, "~"): // ssh expands it.
		return identity, nil
	case !filepath.IsAbs(identity):
		return "", errors.New("each must be an absolute path or a salt:// URL")
	}
	_, err := os.Stat(identity)
	return identity, err
}
