package rig

import "syscall"

// tiedToParent keeps a killed test from leaving daemons behind, and Ctrl-C from reaching them first.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
