package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"

	"brine/minion/internal/proc"
)

// canTry is false, since the service manager starts only the binary at the service's path.
const canTry = false

// Replace starts the binary on disk, since Windows cannot run it in this
// process. Unless it fails, the caller must exit.
func (p Program) Replace(runner *proc.Runner) error {
	if p.Service != "" {
		// The service manager's recovery actions are the administrator's, and may be off.
		_, err := runner.StartDetached(proc.Command{
			Argv: []string{p.Path, "service", "start-when-stopped", "--name", p.Service},
		})
		return err
	}
	// The new process keeps this one's console, and so its log.
	process, err := os.StartProcess(p.Path, p.Args, &os.ProcAttr{Files: []*os.File{nil, os.Stdout, os.Stderr}})
	if err != nil {
		return err
	}
	return process.Release()
}

func ownUnit() string { return "" }

func outsideUnit(argv []string) []string { return argv }

// start starts a minion in place of one that has failed.
func (p Program) start(runner *proc.Runner) error {
	if p.Service != "" {
		return restartService(p.Service)
	}
	_, err := runner.StartDetached(p.detached())
	return err
}

// install moves the binary aside first: one that is running can be renamed but not replaced.
func install(draft, binary string) error {
	leftovers, _ := filepath.Glob(sibling(binary, "old-*"))
	for _, leftover := range leftovers {
		// One that is still running stays until the next time.
		_ = os.Remove(leftover)
	}
	aside := sibling(binary, fmt.Sprintf("old-%d", time.Now().UnixNano()))
	if err := rename(binary, aside); err != nil {
		return err
	}
	if err := rename(draft, binary); err != nil {
		return errors.Join(err, rename(aside, binary))
	}
	return nil
}

func rename(from, to string) error { return insist(func() error { return os.Rename(from, to) }) }

// openBinary, unlike os.Open, lets the guard rename the file while it is read.
func openBinary(path string) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// runningBinary follows the file that this process runs, if another has taken its place.
func (p Program) runningBinary() string { return cmp.Or(proc.OwnImage(), p.Path) }

func sibling(binary, role string) string {
	return strings.TrimSuffix(binary, filepath.Ext(binary)) + "." + role + ".exe"
}
