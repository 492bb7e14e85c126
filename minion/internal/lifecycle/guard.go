package lifecycle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/statedir"
	"brine/minion/internal/proc"
)

// Files in the state folder. The new minion deletes the plan once it has signed in. If it does not in time, the guard
// renames the plan, and the old minion deletes the renamed file.
const (
	planFile   = "upgrade.json"
	undoneFile = "upgrade.undone"
)

const (
	pollInterval = 100 * time.Millisecond
	// comeBack is how long the old version has to return by itself, or through its supervisor.
	comeBack = 5 * time.Second
)

// NoStderr is a variable that is set for a minion that the guard starts by itself, and that must log to a file.
const NoStderr = "BRINE_NO_STDERR"

// upgradePlan is what the guard needs.
type upgradePlan struct {
	ID      string  `json:"id"`
	PID     int     `json:"pid"`
	Program Program `json:"program"`
	// Binary is Program.Path without its links, and Previous the copy of the old one.
	Binary   string        `json:"binary"`
	Previous string        `json:"previous"`
	Wait     time.Duration `json:"wait"`
	// Trial is where the new binary runs until it has signed in, or "" if it is put in Binary's place at once.
	Trial string `json:"trial,omitempty"`
}

func (p upgradePlan) restore() error {
	if p.Trial != "" {
		return p.dropTrial()
	}
	draft := sibling(p.Binary, "new")
	if err := copyBinary(p.Previous, draft); err != nil {
		return err
	}
	if err := install(draft, p.Binary); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(p.Binary))
}

func readPlan(stateDir string) (upgradePlan, error) {
	return readPlanAt(filepath.Join(stateDir, planFile))
}

func readPlanAt(path string) (plan upgradePlan, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &plan)
	}
	return plan, err
}

func removePlan(stateDir string) error {
	return insist(func() error { return os.Remove(filepath.Join(stateDir, planFile)) })
}

// insist retries a change to a file, since Windows refuses it while the guard or a virus scanner is reading the file.
func insist(change func() error) (err error) {
	poll(comeBack, func() bool {
		err = change()
		return err == nil || errors.Is(err, fs.ErrNotExist)
	})
	return err
}

// undo removes the plan of an upgrade whose restart did not happen, which makes the guard exit.
func undo(stateDir string) error {
	plan, err := readPlan(stateDir)
	if err == nil {
		err = removePlan(stateDir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return plan.restore()
}

// Guard runs in a detached copy of the old binary during an upgrade. Unless the new binary signs in in time, it
// restores the old one and makes sure that it is running.
func Guard(stateDir string) error {
	pending, undone := filepath.Join(stateDir, planFile), filepath.Join(stateDir, undoneFile)
	plan, err := readPlan(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the plan of the upgrade: %w", err)
	}
	// On Unix the new binary keeps this process id, and may hang before it locks the state folder. Forget the id once
	// the process is gone, since the system may reuse it.
	upgrader, _ := os.FindProcess(plan.PID)
	// A later upgrade has a plan, and a guard, of its own.
	taken := func() bool {
		if upgrader != nil && upgrader.Signal(syscall.Signal(0)) != nil {
			upgrader = nil
		}
		now, err := readPlan(stateDir)
		return errors.Is(err, fs.ErrNotExist) || err == nil && now.ID != plan.ID
	}
	if poll(plan.Wait, taken) || insist(func() error { return os.Rename(pending, undone) }) != nil {
		return nil //nolint:nilerr // the new minion took the plan first
	}
	if err := plan.restore(); err != nil {
		return fmt.Errorf("put the previous binary back: %w", err)
	}

	back := func() bool { return !exists(undone) }
	suspect := upgrader
	if pid, held := statedir.Holder(stateDir, "minion"); held {
		if poll(comeBack, back) {
			return nil
		}
		suspect = nil
		if now, held := statedir.Holder(stateDir, "minion"); held && now == pid && pid > 0 {
			suspect, _ = os.FindProcess(pid)
		}
	}
	if suspect != nil && suspect.Kill() == nil && plan.Program.Service != "" && poll(comeBack, back) {
		return nil
	}
	// If a supervisor starts it too, one of the two finds the state folder locked and exits.
	return plan.Program.start(proc.NewRunner(proc.Options{}))
}

// poll reports whether met became true in time.
func poll(limit time.Duration, met func() bool) bool {
	for deadline := time.Now().Add(limit); !met(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
