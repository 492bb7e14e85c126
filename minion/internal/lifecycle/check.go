package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"brine/internal/config"
	"brine/internal/version"
	"brine/minion/internal/journal"
	"brine/minion/internal/proc"
)

const (
	checkTimeout = 30 * time.Second
	// maxQuoted bounds the output of another program in an error.
	maxQuoted = 16 << 10

	programName = "brine-minion"
)

// Probe is what `minion check --probe` prints. Each release reads it from the binary that it upgrades to.
type Probe struct {
	Program       string `json:"program"`
	Version       string `json:"version"`
	JournalFormat int    `json:"journal_format"`
	// Trial says that it can run from beside the minion's binary, and take that one's place once it has signed in.
	Trial bool `json:"trial"`
	Identity
}

// Identity is who a minion is, and who its master is.
type Identity struct {
	ID       string `json:"id"`
	StateDir string `json:"state_dir"`
	// Key and MasterKey are fingerprints, or "" if there is no such key yet.
	Key       string `json:"key"`
	Master    string `json:"master"`
	MasterKey string `json:"master_key"`
}

// NewProbe describes this build, as it would start.
func NewProbe(identity Identity) Probe {
	return Probe{
		Program: programName, Version: version.Release, JournalFormat: journal.Format, Trial: canTry,
		Identity: identity,
	}
}

// check verifies that binary starts on this host, accepts the configuration on disk, and would have this minion's
// identity.
func (r *Restarter) check(ctx context.Context, tree *proc.Tree, binary string) error {
	_, err := r.probe(ctx, tree, binary)
	return err
}

// probe is check with the binary's answer.
func (r *Restarter) probe(ctx context.Context, tree *proc.Tree, binary string) (Probe, error) {
	result, err := tree.Run(ctx, proc.Command{
		Argv: r.Program.command(binary, "check", "--probe"), Env: ownVariables(),
		Timeout: checkTimeout, MaxOutput: maxQuoted,
	})
	var probe Probe
	switch {
	case err != nil:
		err = fmt.Errorf("the binary does not start: %w", err)
	case ctx.Err() != nil:
		return probe, ctx.Err()
	case result.Ending == proc.TimedOut:
		err = fmt.Errorf("`%s check` did not end within %v", binary, checkTimeout)
	case result.ExitCode != 0:
		err = fmt.Errorf("`%s check` exited with %d: %s", binary, result.ExitCode,
			strings.TrimSpace(proc.Decode(result.Stderr.Data)))
	case json.Unmarshal(result.Stdout.Data, &probe) != nil || probe.Program != programName:
		err = fmt.Errorf("%s is not a Brine minion", binary)
	case probe.JournalFormat < journal.Format:
		err = fmt.Errorf("version %s is too old to read its journal", probe.Version)
	default:
		if err = r.Identity().comesBackAs(probe.Identity); err != nil {
			err = fmt.Errorf("%w. If that is meant, restart it from its service manager", err)
		}
	}
	if err != nil {
		return probe, fmt.Errorf("the minion was not restarted and keeps running, because %w", err)
	}
	return probe, nil
}

// comesBackAs returns an error if the next process would be another minion. It may have another master, but only if an
// operator has configured that explicitly.
func (i Identity) comesBackAs(next Identity) error {
	switch {
	case next.StateDir != i.StateDir:
		return fmt.Errorf("its state folder would be %s, and not %s: see root_dir", next.StateDir, i.StateDir)
	case next.ID != i.ID:
		return fmt.Errorf("its id would be %s, and not %s", next.ID, i.ID)
	case next.Key != i.Key:
		return errors.New("its key has been removed or replaced")
	case next.Master != i.Master && next.Master == config.DefaultMinion().Master():
		return fmt.Errorf("its configuration no longer names the master %s", i.Master)
	case next.Master == i.Master && i.MasterKey != "" && next.MasterKey != "" && next.MasterKey != i.MasterKey:
		return errors.New("it would not trust the master that it is attached to: see master_finger")
	default:
		return nil
	}
}
