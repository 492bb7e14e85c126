package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/minion/internal/system/users"
)

// launch is a Command with everything looked up.
type launch struct {
	path        string
	argv        []string
	commandLine string
	dir         string
	// dirIsDefault allows another directory if this one is closed to the user.
	dirIsDefault bool
	env          environment
	// account is nil to run as the minion does.
	account *Account
	umask   *fs.FileMode
	// marker identifies the process and its descendants. It is empty for a
	// process that belongs to no tree.
	marker string
	// background and deadline are for its record.
	background bool
	deadline   time.Duration
}

// prepareWithin gives up when ctx ends. The look-ups can hang on a dead file
// server, and it is better that they do than the fork, which would stall the
// whole minion.
func (r *Runner) prepareWithin(ctx context.Context, command Command) (*launch, error) {
	var (
		prepared *launch
		err      error
		done     = make(chan struct{})
	)
	go func() {
		defer close(done)
		prepared, err = r.prepare(ctx, command)
	}()
	select {
	case <-done:
		return prepared, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *Runner) prepare(ctx context.Context, command Command) (_ *launch, err error) {
	if err := command.check(); err != nil {
		return nil, err
	}
	l := &launch{argv: command.Argv, commandLine: command.CommandLine, dir: command.Dir, umask: command.Umask}
	if command.User != "" || command.Group != "" {
		if l.account, err = r.lookupAccount(ctx, command.User, command.Group); err != nil {
			return nil, err
		}
	}
	home := ownHome()
	if command.User != "" {
		home = l.account.Home
	}
	l.env = newEnvironment(command, l.account, home)

	if l.dir == "" {
		l.dir, l.dirIsDefault = home, true
		if checkDir(home) != nil {
			l.dir = rootDir()
		}
	} else if err := checkDir(l.dir); err != nil {
		return nil, fmt.Errorf("cannot work in %q: %w", l.dir, err)
	}
	if l.path, err = lookPath(command.Argv[0], l.env.get("PATH"), l.dir); err != nil {
		return nil, err
	}
	return l, nil
}

// check never quotes a value, since any may be a secret.
func (c Command) check() error {
	hasNul := func(text string) bool { return strings.Contains(text, "\x00") }
	switch {
	case len(c.Argv) == 0 || c.Argv[0] == "":
		return errors.New("the command is empty")
	case slices.ContainsFunc(c.Argv, hasNul) || hasNul(c.CommandLine):
		return errors.New("a command cannot hold a NUL byte; pass such data on stdin")
	case slices.ContainsFunc(c.Env, hasNul):
		return errors.New("an environment variable cannot hold a NUL byte; pass such data on stdin")
	case slices.ContainsFunc(c.Env, func(entry string) bool { return variableName(entry) == "" }):
		return errors.New("an environment variable must have the form NAME=value")
	case c.Timeout < 0 || c.MaxOutput < 0:
		return errors.New("a limit on time or output cannot be negative")
	}
	return nil
}

func checkDir(dir string) error {
	info, err := os.Stat(dir)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	if err == nil && !info.IsDir() {
		return errors.New("not a directory")
	}
	return err
}

func ownHome() string {
	if home, err := users.OwnHome(); err == nil {
		return home
	}
	return rootDir()
}

func rootDir() string {
	return filepath.VolumeName(os.Getenv("SystemRoot")) + string(filepath.Separator)
}

// Account is an identity that a process can take.
type Account struct {
	Name, Home, Shell string
	UID, GID          uint32
	Groups            []uint32
}

// LookupUser finds the account that Command.User would give a process. It
// fails if the minion cannot run commands as that user.
func (t *Tree) LookupUser(ctx context.Context, name string) (*Account, error) {
	return t.runner.lookupAccount(ctx, name, "")
}
