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

// Files in the state folder. The new minion deletes the plan once it has signed
// in. If it does not, the guard renames it, and the old minion deletes that.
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

// insist repeats a change to a file, which Windows refuses while the guard or a virus scanner reads it.
func insist(change func() error) (err error) {
	poll(comeBack, func() bool {
		err = change()
		return err == nil || errors.Is(err, fs.ErrNotExist)
	})
	return err
}

// undo is for an old minion whose restart did not happen. It dismisses the guard.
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

// Guard is a detached copy of the old binary. It puts that binary back, and sees
// it running, unless the new one signs in.
func Guard(stateDir string) error {
	pending, undone := filepath.Join(stateDir, planFile), filepath.Join(stateDir, undoneFile)
	plan, err := readPlan(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the plan of the upgrade: %w", err)
	}
	// On Unix the new binary runs under this id, and may hang before it takes the
	// state folder. It is dropped once it is seen gone, lest the id be used again.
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
