package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/internal/version"
	"brine/minion/internal/journal"
	"brine/minion/internal/proc"
)

const (
	checkTimeout = 30 * time.Second
	// maxQuoted bounds the output of another program in an error.
	maxQuoted = 4 << 10
)

// Program is how this minion was started, saved before anything can change.
type Program struct {
	// Path keeps its symbolic links, since repointing one is a way to upgrade.
	Path string `json:"path"`
	// ConfigDir is "" if it is the default one and does not exist.
	ConfigDir string `json:"config_dir"`
	// Service is the Windows service or systemd unit that the minion runs as, if any.
	Service string `json:"service"`
	// Args is the whole command line.
	Args []string `json:"-"`
}

// ThisProgram describes the running process.
func ThisProgram(args []string, configDir, windowsService string) (Program, error) {
	program := Program{Service: windowsService, Args: args}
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

// Probe is what `minion check --probe` prints. Every release asks it of the next.
type Probe struct {
	Program       string `json:"program"`
	Version       string `json:"version"`
	JournalFormat int    `json:"journal_format"`
}

// OwnProbe describes this build.
func OwnProbe() Probe { return Probe{"brine-minion", version.Release, journal.Format} }

// check makes sure that binary starts here, is a minion, and takes the configuration on disk.
func (p Program) check(ctx context.Context, tree *proc.Tree, binary string) error {
	const refused = "the minion was not restarted and keeps running"
	result, err := tree.Run(ctx, proc.Command{Argv: p.command(binary, "check", "--probe"), Timeout: checkTimeout, MaxOutput: maxQuoted})
	var probe Probe
	switch {
	case err != nil:
		return fmt.Errorf("%s, because the binary does not start: %w", refused, err)
	case ctx.Err() != nil:
		return ctx.Err()
	case result.Ending == proc.TimedOut:
		return fmt.Errorf("%s, because `%s check` did not end within %v", refused, binary, checkTimeout)
	case result.ExitCode != 0:
		return fmt.Errorf("%s, because `%s check` exited with %d: %s", refused, binary, result.ExitCode, strings.TrimSpace(proc.Decode(result.Stderr.Data)))
	case json.Unmarshal(result.Stdout.Data, &probe) != nil || probe.Program != OwnProbe().Program:
		return fmt.Errorf("%s, because %s is not a Brine minion", refused, binary)
	case probe.JournalFormat < journal.Format:
		return fmt.Errorf("%s, because version %s is too old to read its journal", refused, probe.Version)
	}
	return nil
}
