//go:build unix

package services

import (
	"runtime"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/safefs"
)

// Detect returns the manager that the host has now. Its programs run in tree.
func Detect(tree *proc.Tree, scope Scope) (Manager, error) {
	switch {
	case runtime.GOOS == "freebsd":
		return RCD(tree, scope.Jail), scope.check(false, true)
	case scope.Root != "" || safefs.IsDirectory("/run/systemd/system"):
		return systemd{tools{tree}, scope.Root}, scope.check(true, false)
	case safefs.IsDirectory("/etc/init.d"):
		return SysVInit(tree, "/etc"), scope.check(false, false)
	}
	return nil, ErrNoManager
}

// RCD returns the manager of FreeBSD's rc.d, in a jail unless that is empty.
func RCD(tree *proc.Tree, jail string) Manager { return rcd{tools{tree}, jail} }

// SysVInit returns the manager of the scripts in the folder init.d under etc.
func SysVInit(tree *proc.Tree, etc string) Manager { return sysvinit{tools{tree}, etc} }
