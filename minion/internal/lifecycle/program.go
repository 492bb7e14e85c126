package lifecycle

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/config"
	"brine/minion/internal/proc"
)

// Program is how this minion was started, saved before anything can change.
type Program struct {
	// Path keeps its symbolic links, since repointing one is a way to upgrade.
	Path string `json:"path"`
	// ConfigDir is "" if it is the default one and does not exist.
	ConfigDir string `json:"config_dir"`
	// Service is the Windows service or systemd unit that the minion runs as, if any.
	Service string `json:"service"`
	// StartCommand is what an init script says starts the minion, so that its pid file is right.
	StartCommand []string `json:"start_command"`
	// Args is the whole command line.
	Args []string `json:"-"`
}

// ThisProgram describes the running process.
func ThisProgram(args []string, configDir, windowsService string) (Program, error) {
	program := Program{
		Service: windowsService, StartCommand: strings.Fields(os.Getenv("BRINE_START_COMMAND")), Args: args,
	}
	if os.Getenv(config.StartedByRoot) != "" {
		// The init script needs root, which this minion has given up.
		program.StartCommand = nil
	}
	if program.Service == "" {
		program.Service = ownUnit()
	}
	if _, err := os.Stat(configDir); err == nil {
		program.ConfigDir = configDir
	}
	resolved, err := os.Executable()
	if err != nil {
		return program, fmt.Errorf("find the minion's own binary: %w", err)
	}
	program.Path = resolved
	typed := args[0]
	if filepath.Base(typed) == typed {
		typed, _ = proc.LookPath(typed)
	}
	if typed, err = filepath.Abs(typed); err == nil && sameFile(typed, resolved) {
		program.Path = typed
	}
	return program, nil
}

// ownVariables returns what another run of the minion's binary needs to find the same folders.
// Children get none of Brine's variables unless they are named.
func ownVariables() []string {
	if mark := os.Getenv(config.StartedByRoot); mark != "" {
		return []string{config.StartedByRoot + "=" + mark}
	}
	return nil
}

// detached returns the command that starts the minion with no service manager, and so with no standard error.
func (p Program) detached() proc.Command {
	return proc.Command{Argv: p.command(p.Path), Env: append(ownVariables(), NoStderr+"=1")}
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// command returns the argument vector that runs a minion binary on this configuration.
func (p Program) command(binary string, words ...string) []string {
	argv := append([]string{binary}, words...)
	if p.ConfigDir != "" {
		argv = append(argv, "-c", p.ConfigDir)
	}
	return argv
}
