package lifecycle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/statedir"
	"brine/minion/internal/proc"
)

// A new binary first runs on trial, from a folder beside the old one, and takes its
// place only once it has signed in. So whatever starts the minion after a crash or a
// power cut starts the old version, and needs no help from the new one.

// triedFile, in the state folder, records that the new binary has been started. Each upgrade gets only one try.
const triedFile = "upgrade.tried"

// trialPath keeps the program's name, by which init scripts know the process.
func trialPath(binary string, program Program) string {
	return filepath.Join(sibling(binary, "trial"), filepath.Base(program.Path))
}

// stageTrial moves the draft to where it is tried.
func (p upgradePlan) stageTrial(draft string) error {
	if err := os.MkdirAll(filepath.Dir(p.Trial), 0o755); err != nil {
		return err
	}
	return os.Rename(draft, p.Trial)
}

// adoptTrial makes the binary that was tried the minion's own.
func (p upgradePlan) adoptTrial() error {
	if err := install(p.Trial, p.Binary); err != nil {
		return err
	}
	return errors.Join(atomicfile.SyncDir(filepath.Dir(p.Binary)), p.dropTrial())
}

func (p upgradePlan) dropTrial() error {
	for _, path := range []string{p.Trial, filepath.Dir(p.Trial)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Try runs, in this process, the binary that an upgrade has left to be tried.
// It returns nil if there is none, and otherwise only on failure.
func (p Program) Try(stateDir string) error {
	plan, err := readPlan(stateDir)
	if err != nil || !plan.awaitsTrial(stateDir) {
		return nil //nolint:nilerr // without a plan there is nothing to try
	}
	if err := atomicfile.Write(filepath.Join(stateDir, triedFile), nil, 0o600); err != nil {
		return err
	}
	p.Path = plan.Trial
	return p.Replace(nil)
}

func (p upgradePlan) awaitsTrial(stateDir string) bool {
	return p.Trial != "" && !exists(filepath.Join(stateDir, triedFile))
}

// MayGoBackToAnyVersion reports whether an upgrade without a trial can still be rolled back. Any older version may have
// begun it, so what is stored meanwhile must be in a form that all of them read.
func MayGoBackToAnyVersion(stateDir string) bool {
	// The guard renames the first to the second, so in this order neither is missed.
	for _, name := range []string{planFile, undoneFile} {
		if plan, err := readPlanAt(filepath.Join(stateDir, name)); err == nil {
			return plan.Trial == ""
		}
	}
	return false
}

// Resume continues an upgrade that is under way when the daemon starts, perhaps after a reboot. It makes sure that a
// new binary has a guard. Its error becomes the Restarter's Failure.
func (p *Program) Resume(stateDir string) error {
	pending, undone := filepath.Join(stateDir, planFile), filepath.Join(stateDir, undoneFile)
	plan, err := readPlanAt(pending)
	wasUndone := errors.Is(err, fs.ErrNotExist)
	if wasUndone {
		plan, err = readPlanAt(undone)
	}
	if err != nil {
		return nil //nolint:nilerr // without a plan there is no upgrade
	}
	if _, held := statedir.Holder(stateDir, "minion"); held {
		return nil
	}
	running, _ := hashFile(p.runningBinary())
	previous, _ := hashFile(plan.Previous)
	if running == previous && (wasUndone || !plan.awaitsTrial(stateDir)) {
		// The old version is back, and will say so.
		return nil
	}
	if plan.Trial != "" {
		p.Path = plan.Program.Path
	}
	if wasUndone {
		if onDisk, _ := hashFile(plan.Binary); onDisk != running {
			return nil
		}
		// The guard was cut off as it put the old binary back.
		if err := os.Rename(undone, pending); err != nil {
			return err
		}
	}
	// The guard may still be there. Two do no harm, since only one can take the plan.
	if plan.PID != os.Getpid() {
		plan.PID = os.Getpid()
		err = plan.write(stateDir)
	}
	if err == nil {
		err = plan.startGuard(proc.NewRunner(proc.Options{}), stateDir)
	}
	if err != nil {
		return fmt.Errorf("start the guard of the upgrade: %w", err)
	}
	return p.Try(stateDir)
}

func (p upgradePlan) write(stateDir string) error {
	encoded, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(stateDir, planFile), encoded, 0o600)
}

func (p upgradePlan) startGuard(runner *proc.Runner, stateDir string) error {
	argv := outsideUnit([]string{p.Previous, "guard-upgrade", stateDir})
	_, err := runner.StartDetached(proc.Command{Argv: argv, Env: ownVariables()})
	return err
}
