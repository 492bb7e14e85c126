// Package accounts changes users and groups, with the shadow tools on Linux and pw on FreeBSD.
//
// Open returns a Host. Its methods check every name and field before they run a tool. Code that only looks an
// account up should use package users.
package accounts

import (
	"context"
	"fmt"
	"path"
	"slices"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
	"brine/minion/internal/system/users"
)

// Host is the users and groups of one system, for the length of one job.
type Host struct {
	tree      *proc.Tree
	directory *users.Directory
	// root is a folder that holds another system, or "".
	root    string
	freeBSD bool
	// LookPath finds the tools. Tests replace it.
	LookPath func(program string) (string, error)
}

// Open returns this host's accounts or, unless root is empty, those of the
// system in that folder. Its processes join tree. system is a value of runtime.GOOS.
func Open(system string, tree *proc.Tree, root string) (*Host, error) {
	if system != "linux" && system != "freebsd" {
		return nil, fmt.Errorf("the user and group functions are not supported on %s; run its own tools with cmd.run",
			system)
	}
	if root != "" {
		if err := checkPath("root", root); err != nil {
			return nil, err
		}
		if root = path.Clean(root); root == "/" {
			root = ""
		}
	}
	directory := tree.Users()
	directory.Root = root
	freeBSD := system == "freebsd"
	return &Host{tree: tree, directory: directory, root: root, freeBSD: freeBSD, LookPath: proc.LookPath}, nil
}

// edit runs one of the shadow tools on an account, or pw's command of the same name.
func (h *Host) edit(ctx context.Context, program, name string, flags ...string) error {
	argv, err := h.command(program, name, flags...)
	if err == nil {
		_, err = tool.Query(ctx, h.tree, argv...)
	}
	return err
}

// command leaves out a name that is empty.
func (h *Host) command(program, name string, flags ...string) ([]string, error) {
	argv := slices.Concat([]string{program}, flagIfSet("--root", h.root), flags, flagIf(name != "", name))
	if h.freeBSD {
		argv = slices.Concat([]string{"pw"}, flagIfSet("-R", h.root), []string{program, "-n", name}, flags)
	}
	found, err := h.LookPath(argv[0])
	if err != nil && !h.freeBSD {
		return nil, fmt.Errorf("%s is not installed, and BusyBox's commands cannot stand in for it; "+
			"install the package shadow (passwd on Debian, shadow-utils on Red Hat)", program)
	}
	argv[0] = found
	return argv, err
}

// unsupported is the error for an argument that only the other system's tools have.
func (h *Host) unsupported(argument string) error {
	system := "Linux"
	if h.freeBSD {
		system = "FreeBSD"
	}
	return fmt.Errorf("%s is not supported on %s; leave it out for this host", argument, system)
}

func flagIf(wanted bool, flag string) []string {
	if wanted {
		return []string{flag}
	}
	return nil
}

func flagIfSet(flag, argument string) []string {
	if argument != "" {
		return []string{flag, argument}
	}
	return nil
}
