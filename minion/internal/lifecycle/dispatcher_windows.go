package lifecycle

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// stopLimit ends a service before the daemon's own deadline exits the process,
// which the service manager would take for a crash, and start it again.
const stopLimit = 8 * time.Second

// RunService runs the daemon under the service manager, whose stop ends its context.
func RunService(name string, run func(context.Context) error) error {
	ignoreLogoff()
	handler := &serviceHandler{name: name, run: run}
	if err := svc.Run(name, handler); err != nil {
		return fmt.Errorf("%w; only the service manager runs this command", err)
	}
	return handler.err
}

// ignoreLogoff keeps Go from turning the end of a user's session into SIGTERM.
func ignoreLogoff() {
	handler := windows.NewCallback(func(event uintptr) (handled uintptr) {
		if uint32(event) == windows.CTRL_LOGOFF_EVENT {
			return 1
		}
		return 0
	})
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(handler, 1)
}

type serviceHandler struct {
	name string
	run  func(context.Context) error
	err  error
}

func (h *serviceHandler) Execute(
	_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status,
) (ownCode bool, code uint32) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- h.run(ctx) }()
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	var overdue <-chan time.Time
	for {
		select {
		case h.err = <-done:
			if h.err != nil {
				h.report()
				return true, 1
			}
			return false, 0
		case <-overdue:
			return false, 0
		case request := <-requests:
			switch request.Cmd {
			case svc.Interrogate:
				status <- request.CurrentStatus
			case svc.Stop, svc.Shutdown:
				status <- svc.Status{State: svc.StopPending, WaitHint: 10_000}
				stop()
				overdue = time.After(stopLimit)
			}
		}
	}
}

// report uses the event log, since a minion with a bad configuration has no log of its own.
func (h *serviceHandler) report() {
	if log, err := eventlog.Open(h.name); err == nil {
		defer log.Close()
		_ = log.Error(1, "The minion cannot start: "+h.err.Error())
	}
}
