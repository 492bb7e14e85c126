// Package packages drives the host's package manager: apt, dnf, yum, apk or FreeBSD's pkg.
//
// Open returns a Manager for one job. Installed, Candidates, Latest and Upgrades are queries. Install, Remove and
// Upgrade take Options, wait for the manager's lock, and return the Changes, dependencies included.
// Names and versions are checked before they reach a command line.
//
// To support another manager, implement backend in a file of its own, and add it to detect and OpenProgram.
package packages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"brine/minion/internal/proc"
)

// backend runs one package manager's commands. Its arguments have been checked.
type backend interface {
	// supports lists the Options that it can act on, by their names as arguments.
	supports() []string
	// key returns the name under which a package appears in the lists.
	key(name string) string
	compare(ctx context.Context, a, b string, ignoreEpoch bool) (int, error)

	records(ctx context.Context) ([]record, error)
	offers(ctx context.Context, names []string, options Options) (map[string]offer, error)
	upgrades(ctx context.Context, options Options) (map[string]string, error)

	// awaitLock returns once no other program is seen to hold the manager's lock.
	awaitLock(ctx context.Context, options Options) error
	refresh(ctx context.Context, options Options) (Refreshed, error)
	install(ctx context.Context, steps []step, options Options) error
	remove(ctx context.Context, unwanted []record, purge bool, options Options) error
	// upgrade upgrades the named packages, or all if there are no names.
	upgrade(ctx context.Context, names []string, options Options) error
}

// offer lists the versions of one package that the repositories have.
type offer struct {
	// candidate is the version that a plain install would bring.
	candidate string
	versions  []string
}

// Manager is the host's package manager, for the length of one job.
type Manager struct {
	program string
	backend backend
	// database has globs for the files that change when a package does.
	database []string
	listing  listing
}

// Open finds the host's package manager. Its processes join tree, and the
// output of those that change the host goes to live, which may be nil.
func Open(ctx context.Context, tree *proc.Tree, live io.Writer) (*Manager, error) {
	program, err := detect()
	if err != nil {
		return nil, err
	}
	return OpenProgram(ctx, program, tree, live)
}

// OpenProgram is Open for one of apt-get, dnf, yum, apk and pkg.
func OpenProgram(ctx context.Context, program string, tree *proc.Tree, live io.Writer) (*Manager, error) {
	frontend := frontend{program: program, tree: tree, live: live}
	manager := &Manager{program: program, database: databaseOf(program)}
	var err error
	switch frontend.program {
	case "apt-get":
		manager.backend, err = newApt(ctx, frontend)
	case "dnf", "yum":
		manager.backend, err = newDNF(ctx, frontend)
	case "apk":
		manager.backend = apk{frontend}
	default:
		manager.backend = freeBSD{frontend}
	}
	if err != nil {
		return nil, err
	}
	return manager, nil
}

func detect() (program string, err error) {
	if runtime.GOOS == "freebsd" {
		return "pkg", nil
	}
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("the pkg functions are not supported on %s; run the installer with cmd.run", runtime.GOOS)
	}
	// Debian and Alpine can have dnf installed too, so they are checked before the PATH.
	if _, err := os.Stat("/etc/debian_version"); err == nil {
		return "apt-get", nil
	}
	if _, err := os.Stat("/etc/alpine-release"); err == nil {
		return "apk", nil
	}
	for _, program := range []string{"dnf", "yum", "apk"} {
		if _, err := proc.LookPath(program); err == nil {
			return program, nil
		}
	}
	return "", errors.New("the pkg functions need apt, dnf, yum or apk, and this host uses none of them; " +
		"run its package manager with cmd.run")
}

// Program returns the name that OpenProgram takes.
func (m *Manager) Program() string { return m.program }

// Key returns the name under which Installed and Changes list a package. It
// has no suffix for the host's own architecture.
func (m *Manager) Key(name string) string { return m.backend.key(name) }
