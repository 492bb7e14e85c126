package packages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/minion/internal/system/tool"
)

// ErrNoHolds is in the error of Held on a host that cannot hold packages.
var ErrNoHolds = errors.New("packages cannot be held")

// holder is a backend that can keep a package at its version.
type holder interface {
	held(ctx context.Context, options Options) ([]string, error)
	setHeld(ctx context.Context, names []string, held bool, options Options) error
}

func (m *Manager) holder() (holder, error) {
	if backend, can := m.backend.(holder); can {
		return backend, nil
	}
	return nil, fmt.Errorf("%w with %s; leave out hold for this host", ErrNoHolds, m.program)
}

// Held returns the keys of the packages that are held.
func (m *Manager) Held(ctx context.Context, options Options) ([]string, error) {
	backend, err := m.holder()
	if err != nil {
		return nil, err
	}
	return backend.held(ctx, options)
}

// SetHeld holds installed packages at their versions, or releases them.
func (m *Manager) SetHeld(ctx context.Context, names []string, held bool, options Options) error {
	if err := CheckNames(names...); err != nil || len(names) == 0 {
		return err
	}
	backend, err := m.holder()
	if err != nil {
		return err
	}
	endTurn, err := takeTurn(ctx)
	if err != nil {
		return err
	}
	defer endTurn()
	return backend.setHeld(ctx, names, held, Options{LockTimeout: options.LockTimeout})
}

func (a apt) held(ctx context.Context, _ Options) ([]string, error) {
	output, err := tool.Query(ctx, a.tree, "dpkg", "--get-selections")
	var names []string
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == "hold" {
			names = append(names, a.key(fields[0]))
		}
	}
	return names, err
}

func (a apt) setHeld(ctx context.Context, names []string, held bool, options Options) error {
	verb := "unhold"
	if held {
		verb = "hold"
	}
	a.program = "apt-mark"
	_, err := a.change(ctx, options, nil, append([]string{aptExactNames, verb}, names...)...)
	return err
}

func (d dnf) held(ctx context.Context, options Options) ([]string, error) {
	output, err := d.run(ctx, options, tool.Tool{
		Argv: []string{"-q", "--disablerepo=*", "versionlock", "list"}, Env: []string{tool.CLocale},
	})
	if tool.ExitStatus(err) == 1 {
		return nil, fmt.Errorf("%w without %s's versionlock plugin: %w", ErrNoHolds, d.program, err)
	}
	return parseVersionLocks(output), err
}

func (d dnf) setHeld(ctx context.Context, names []string, held bool, options Options) error {
	if !held && d.isYum() {
		// yum matches whole entries, which start with the epoch.
		names = slices.Clone(names)
		for i, name := range names {
			names[i] = "*:" + name + "-[0-9]*"
		}
	}
	verb := "delete"
	if held {
		verb = "add"
	}
	arguments := slices.Concat(dnfFlags(options), []string{"--disablerepo=*", "versionlock", verb}, names)
	_, err := d.change(ctx, options, nil, arguments...)
	return err
}

// parseVersionLocks reads dnf's "name-0:1.2-3.*", yum's "0:name-1.2-3.*" and dnf 5's "Package name: name".
func parseVersionLocks(output string) []string {
	var names []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if name, found := strings.CutPrefix(line, "Package name: "); found {
			names = append(names, name)
			continue
		}
		if epoch, rest := cutRun(line, isDigit); epoch != "" && strings.HasPrefix(rest, ":") {
			line = rest[1:]
		}
		if parts := strings.Split(line, "-"); len(parts) > 2 && !strings.ContainsAny(line, " !") {
			names = append(names, strings.Join(parts[:len(parts)-2], "-"))
		}
	}
	return names
}
