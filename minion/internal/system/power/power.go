// Package power restarts the host or turns it off, after a delay that lets the job report its result.
package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// Delay is the time that a job's result has to be stored and sent.
const Delay = 5 * time.Second

// Host is the machine to take down. Tests give their own, so that they cannot reach the real programs.
type Host struct {
	// OS is a value of runtime.GOOS, and UID the minion's effective user.
	OS       string
	UID      int
	LookPath func(program string) (string, error)
}

// Request says how and when to take the host down.
type Request struct {
	Reboot bool
	// Wait is ignored if Clock, which is HH:MM, is set.
	Wait  time.Duration
	Clock string
	// Message is for Windows.
	Message string
}

// Command returns the program and arguments that carry the request out.
func (h Host) Command(r Request) ([]string, error) {
	goos := h.OS
	program, err := h.LookPath("shutdown")
	mode, plain := "-h", "poweroff"
	switch {
	case r.Reboot:
		mode, plain = "-r", "reboot"
	case goos == "freebsd":
		mode = "-p"
	case goos == "windows":
		mode = "-s"
	}
	if goos == "windows" {
		argv := []string{program, "/" + mode[1:], "/t", fmt.Sprint(int64(max(r.Wait, Delay).Seconds())), "/f"}
		if r.Message != "" {
			argv = append(argv, "/c", r.Message)
		}
		return argv, err
	}
	when := "now"
	if r.Wait > 0 {
		when = fmt.Sprintf("+%d", int64(r.Wait.Minutes()))
	}
	if when = cmp.Or(r.Clock, when); err != nil && when == "now" { // BusyBox has no shutdown.
		program, err = h.LookPath(plain)
		return []string{program}, err
	}
	return []string{program, mode, when}, err
}

// Start sets the request going, and returns the command that will carry it out.
func (h Host) Start(ctx context.Context, tree *proc.Tree, r Request) ([]string, error) {
	argv, err := h.Command(r)
	if err != nil {
		return nil, err
	}
	if h.OS == "windows" { // There the system keeps the timer.
		_, err := tool.Query(ctx, tree, argv...)
		return argv, err
	}
	// No one will see the program fail, so the usual cause is ruled out now.
	if h.UID != 0 {
		return nil, errors.New("only root can take the host down: run the minion as root")
	}
	sleep, err := proc.LookPath("sleep")
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	// The wait is in a process of its own, since `minion call` ends with its
	// job. The script is fixed: the command reaches it as arguments.
	_, err = proc.NewRunner(proc.Options{}).StartDetached(proc.Command{Dir: "/", Argv: append([]string{
		"/bin/sh", "-c", `"$1" "$2" && shift 2 && exec "$@"`, "sh", sleep, fmt.Sprint(Delay.Seconds()),
	}, argv...)})
	return argv, err
}
