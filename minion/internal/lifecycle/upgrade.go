package lifecycle

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/minion/internal/module"

	"brine/internal/platform/atomicfile"
	"brine/internal/value"
	"brine/internal/version"
	"brine/minion/internal/journal"
)

// maxUpgradeWait is in seconds.
const maxUpgradeWait = 3600

// Upgrade describes the binary to upgrade to.
type Upgrade struct {
	Source, SHA256 string
	// Wait is how many seconds the new binary has to sign in.
	Wait float64
	// Fetch is used if Source is a salt:// URL.
	Fetch Fetcher
}

// Upgrade does minion.upgrade. It returns only if the minion is not restarted.
func (r *Restarter) Upgrade(ctx context.Context, call *module.Call, to Upgrade) (value.Value, error) {
	if r == nil {
		return nil, errNoDaemon
	}
	wanted, wait := strings.TrimPrefix(strings.ToLower(to.SHA256), "sha256="), to.Wait
	if digits, err := hex.DecodeString(wanted); err != nil || len(digits) != 32 {
		return nil, errors.New("sha256 must be 64 hexadecimal digits, as sha256sum prints them")
	}
	if inRange := wait >= 1 && wait <= maxUpgradeWait; !inRange {
		return nil, fmt.Errorf("wait must be from 1 to %d seconds", maxUpgradeWait)
	}
	if !r.busy.CompareAndSwap(false, true) {
		return nil, errBusy
	}
	defer r.busy.Store(false)
	if running, _ := hashFile(r.Program.runningBinary()); running == wanted {
		return upgraded(version.Release, "The minion already runs this binary."), nil
	}
	binary, err := filepath.EvalSymlinks(r.Program.Path)
	if err != nil {
		return nil, err
	}
	draft := sibling(binary, "new")
	defer os.Remove(draft)
	if err := stage(ctx, to.Source, wanted, binary, draft, to.Fetch); err != nil {
		if errors.Is(err, fs.ErrPermission) && os.Geteuid() > 0 {
			err = fmt.Errorf("%w; the minion's user must be able to read the source and write %s",
				err, filepath.Dir(binary))
		}
		return nil, fmt.Errorf("the minion was not upgraded: %w", err)
	}
	if err := r.check(ctx, call.Tree, draft); err != nil {
		return nil, err
	}
	plan := upgradePlan{
		ID: call.Job.String(), PID: os.Getpid(), Program: r.Program, Binary: binary,
		Previous: sibling(binary, "previous"),
		Wait:     time.Duration(wait * float64(time.Second)),
	}
	err = r.handOver(ctx, call, journal.Handover{Kind: kindUpgrade, SHA256: wanted}, func() error {
		// Once more after the wait, since a job that ran meanwhile may have changed the configuration.
		probe, err := r.probe(ctx, call.Tree, draft)
		if err != nil {
			return err
		}
		if probe.Trial {
			plan.Trial = trialPath(binary, r.Program)
		}
		return r.swap(plan, draft)
	})
	return nil, errors.Join(err, undo(r.StateDir))
}

func stage(ctx context.Context, source, wanted, binary, draft string, fetch Fetcher) error {
	info, err := os.Stat(binary)
	if err != nil {
		return err
	}
	content, err := openSource(ctx, source, wanted, fetch)
	if err != nil {
		return err
	}
	defer content.Close()
	got, err := writeBinary(draft, content, info.Mode().Perm())
	if err == nil && got != wanted {
		return fmt.Errorf("the source has the SHA-256 hash %s, not %s", got, wanted)
	}
	return err
}

// swap starts the guard first, so that the new binary is never in place without it.
func (r *Restarter) swap(plan upgradePlan, draft string) error {
	_, _ = os.Remove(filepath.Join(r.StateDir, undoneFile)), os.Remove(filepath.Join(r.StateDir, triedFile))
	err := copyBinary(r.Program.runningBinary(), plan.Previous)
	if err == nil {
		// After a power cut the plan must find the copy.
		err = atomicfile.SyncDir(filepath.Dir(plan.Previous))
	}
	if err == nil {
		err = plan.write(r.StateDir)
	}
	if err == nil {
		err = plan.startGuard(r.Runner, r.StateDir)
	}
	if err == nil && plan.Trial != "" {
		err = plan.stageTrial(draft)
	} else if err == nil {
		err = install(draft, plan.Binary)
	}
	if err != nil {
		return fmt.Errorf("the minion was not upgraded: %w", err)
	}
	// The guard copes if a power cut undoes the rename.
	_ = atomicfile.SyncDir(filepath.Dir(plan.Binary))
	return nil
}

func (r *Restarter) completeUpgrade(ctx context.Context, handover journal.Handover) (value.Value, error) {
	undone := filepath.Join(r.StateDir, undoneFile)
	plan, _ := readPlan(r.StateDir)
	if running, _ := hashFile(r.Program.runningBinary()); running != handover.SHA256 {
		if r.Failure != nil {
			return nil, errors.Join(fmt.Errorf("the new binary could not be started, "+
				"and the minion goes on as it was: %w", r.Failure), undo(r.StateDir))
		}
		_, _ = removePlan(r.StateDir), os.Remove(undone)
		if plan.Trial != "" {
			// What stays is replaced by the next upgrade.
			_ = plan.dropTrial()
		}
		return nil, fmt.Errorf("the new binary stopped, or did not sign in to the master in time, "+
			"so version %s was put back", version.Release)
	}
	attached := make(chan error, 1)
	go func() { attached <- r.Attached(ctx) }()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case err := <-attached:
			if err != nil {
				return nil, err
			}
			// Either this process removes the plan, and the upgrade stands, or the guard has renamed it first.
			if removePlan(r.StateDir) == nil || !exists(undone) {
				if plan.Trial != "" {
					if err := plan.adoptTrial(); err != nil {
						return nil, fmt.Errorf("the new binary runs, but its next start may be the old one's: %w", err)
					}
				}
				return upgraded(handover.Version, "The minion has been upgraded."), nil
			}
		case <-ticker.C:
			// Restart without waiting for the guard to kill this process, which may be a container's first one.
			if exists(undone) {
				if onDisk, _ := hashFile(r.Program.Path); onDisk != "" && onDisk != handover.SHA256 {
					r.Log.Error().Msg("this version did not sign in in time; going back to the previous one")
					r.Leave()
					<-ctx.Done()
				}
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func upgraded(from, comment string) *value.Map {
	return value.NewMap().Set("old", value.Text(from)).Set("new", value.Text(version.Release)).
		Set("comment", value.Text(comment))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
