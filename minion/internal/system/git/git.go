// Package git runs the git program.
//
// New returns a Git that can list a remote and clone it, and In one that works in a repository. Its methods either
// only read or make one change; deciding which changes to make is the caller's job. Config edits git's settings.
package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// credentialHelper answers from the environment, which other users cannot read as they can arguments.
const credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$GIT_STATE_USER" "$GIT_STATE_PASSWORD"; }; f`

// Git runs git as one user. It never prompts, and takes no optional lock, so its queries write nothing.
type Git struct{ tool tool.Tool }

// New returns a Git for a user, which is empty for the minion's own.
func New(tree *proc.Tree, user string) Git {
	return Git{tool.Tool{Tree: tree, Timeout: tool.LongTimeout, Argv: []string{"git"}, User: user, Env: []string{
		tool.CLocale, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"GIT_OPTIONAL_LOCKS=0",
	}}}
}

// Missing returns an error if the user or the program does not exist.
func (g Git) Missing(ctx context.Context) error { return g.tool.Missing(ctx) }

// In returns a Git for one repository. If that is damaged, git does not go on to one in a folder above.
func (g Git) In(folder string) Git {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	g.tool.Dir = folder
	return g.withEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(folder))
}

// WithPassword returns a Git that gives a password to one https host, and stores it nowhere.
func (g Git) WithPassword(host, user, password string) Git {
	g.tool.Argv = append(slices.Clip(g.tool.Argv),
		"-c", "credential.helper=", "-c", "credential.https://"+host+".helper="+credentialHelper)
	return g.withEnv("GIT_STATE_USER="+user, "GIT_STATE_PASSWORD="+password)
}

// WithKeys returns a Git whose ssh uses only these private keys. It accepts the key of a new host,
// and adds it to known_hosts if saveHostKeys is set.
func (g Git) WithKeys(paths []string, saveHostKeys bool) Git {
	ssh := "ssh -o BatchMode=yes -o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new"
	if !saveHostKeys {
		// ssh checks a host's key against every file, and saves a new one in the first.
		ssh += ` -o 'UserKnownHostsFile=` + os.DevNull + ` ~/.ssh/known_hosts'`
	}
	for i, path := range paths {
		// Git gives this text to a shell, so the path goes by a variable.
		variable := fmt.Sprint("GIT_STATE_IDENTITY_", i)
		ssh += ` -i "$` + variable + `"`
		g = g.withEnv(variable + "=" + path)
	}
	return g.withEnv("GIT_SSH_COMMAND=" + ssh)
}

func (g Git) withEnv(entries ...string) Git {
	g.tool.Env = slices.Concat(g.tool.Env, entries)
	return g
}

func (g Git) run(ctx context.Context, args ...string) error {
	_, err := g.tool.Output(ctx, args...)
	return err
}

// line returns the one line that a query prints, or nothing if it exits with status 1.
func (g Git) line(ctx context.Context, args ...string) (string, error) {
	output, _, err := g.tool.Ask(ctx, args...)
	return strings.TrimSpace(output), err
}
