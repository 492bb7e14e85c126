//go:build unix

package service

import (
	"os"
	"runtime"

	"brine/minion/internal/proc"
)

// Detect returns the manager that the host has now. Its programs run in tree.
func Detect(tree *proc.Tree, scope Scope) (Manager, error) {
	tools := tools{tree}
	switch {
	case runtime.GOOS == "freebsd":
		return rcd{tools, scope.Jail}, scope.check(false, true)
	case scope.Root != "" || isFolder("/run/systemd/system"):
		return systemd{tools, scope.Root}, scope.check(true, false)
	case isFolder("/etc/init.d"):
		return sysvinit{tools, "/etc"}, scope.check(false, false)
	}
	return nil, ErrNoManager
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
