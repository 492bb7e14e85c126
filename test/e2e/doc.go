// Package e2e tests master, minion and ctl as their users meet them: as
// processes, over loopback sockets.
package e2e
