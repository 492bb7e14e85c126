//go:build unix

package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// canTry is true where a process can run another binary and stay the one that its supervisor knows.
const canTry = true

// Replace runs the binary on disk in this process. Keeping the process id suits
// systemd, rc.d, a container and a terminal alike. It returns only on failure.
func (p Program) Replace(*proc.Runner) error {
	return fmt.Errorf("execute %s: %w", p.Path, syscall.Exec(p.Path, p.Args, os.Environ()))
}

// ownUnit returns the system unit whose main process this is.
func ownUnit() string {
	if os.Getenv("INVOCATION_ID") == "" || os.Geteuid() != 0 {
		return ""
	}
	// INVOCATION_ID is inherited by whatever a unit starts, such as a shell under sshd.
	if os.Getppid() != 1 && os.Getenv("SYSTEMD_EXEC_PID") != strconv.Itoa(os.Getpid()) {
		return ""
	}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		for group := strings.TrimSpace(line); strings.Contains(group, "/"); group = path.Dir(group) {
			if name := path.Base(group); strings.HasSuffix(name, ".service") {
				return name
			}
		}
	}
	return ""
}

// outsideUnit wraps a command so that stopping the minion's unit cannot kill it.
func outsideUnit(argv []string) []string {
	if _, err := proc.LookPath("systemd-run"); err != nil || ownUnit() == "" {
		return argv
	}
	return append([]string{"systemd-run", "--quiet", "--collect", "--scope", "--"}, argv...)
}

// start starts a minion that is not running.
func (p Program) start(runner *proc.Runner) error {
	if p.Service == "" {
		command := proc.Command{Argv: p.StartCommand}
		if len(command.Argv) == 0 {
			command = p.detached()
		}
		_, err := runner.StartDetached(command)
		return err
	}
	tree := runner.NewTree("start")
	defer tree.Close()
	// A binary that crashed again and again has used up the unit's starts.
	_, resetErr := tool.Query(context.Background(), tree, "systemctl", "reset-failed", p.Service)
	if _, err := tool.Query(context.Background(), tree, "systemctl", "start", p.Service); err != nil {
		return errors.Join(resetErr, err)
	}
	return nil
}

// install puts a file in the place of a binary that may be running.
func install(draft, binary string) error { return os.Rename(draft, binary) }

func openBinary(path string) (*os.File, error) { return os.Open(path) }

// runningBinary names the file that this process runs, even if another has taken its place.
func (p Program) runningBinary() string {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil {
		return self
	}
	return p.Path
}

func sibling(binary, role string) string { return binary + "." + role }
