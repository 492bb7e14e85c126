package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

const (
	stopWait     = time.Minute
	recoverAfter = 5 * time.Second
)

// InstallService registers the minion as a service that starts at boot, and starts it.
func InstallService(name string, program Program) error {
	manager, err := connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // nothing is left to do with it
	// The minion is told that it is a service, as guessing is not reliable.
	argv := program.command(program.Path, "service", "run", "--name", name)
	service, err := manager.CreateService(name, argv[0], mgr.Config{
		DisplayName: "Brine minion (" + name + ")", Description: "Runs jobs from the Brine master.", StartType: mgr.StartAutomatic,
	}, argv[1:]...)
	if errors.Is(err, windows.ERROR_SERVICE_EXISTS) {
		return fmt.Errorf("the service %s exists already: remove it first with `minion service uninstall`", name)
	}
	if err != nil {
		return fmt.Errorf("create the service %s: %w", name, err)
	}
	defer service.Close()
	restart := []mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: recoverAfter}}
	if err := service.SetRecoveryActions(restart, uint32((24 * time.Hour).Seconds())); err != nil {
		return fmt.Errorf("set the service to restart after a crash: %w", err)
	}
	return service.Start()
}

// UninstallService stops the service and removes it. The minion's state stays.
func UninstallService(name string) error {
	return withService(name, func(service *mgr.Service) error {
		// This fails if it is stopped already, and otherwise the wait tells.
		_, _ = service.Control(svc.Stop)
		if err := awaitStopped(service); err != nil {
			return err
		}
		return service.Delete()
	})
}

// StartWhenStopped starts a service that is on its way down.
func StartWhenStopped(name string) error {
	return withService(name, func(service *mgr.Service) error {
		if err := awaitStopped(service); err != nil {
			return err
		}
		var err error
		// The old process may hold the service for a moment longer.
		poll(stopWait, func() bool {
			err = service.Start()
			return err == nil
		})
		return err
	})
}

func connect() (*mgr.Mgr, error) {
	manager, err := mgr.Connect()
	if err != nil {
		return nil, fmt.Errorf("reach the service manager: %w; run this as an administrator", err)
	}
	return manager, nil
}

func withService(name string, use func(*mgr.Service) error) error {
	manager, err := connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // nothing is left to do with it
	service, err := manager.OpenService(name)
	if err != nil {
		return fmt.Errorf("open the service %s: %w", name, err)
	}
	defer service.Close()
	return use(service)
}

func awaitStopped(service *mgr.Service) error {
	if !poll(stopWait, func() bool {
		status, err := service.Query()
		return err == nil && status.State == svc.Stopped
	}) {
		return fmt.Errorf("the service %s has not stopped within %v", service.Name, stopWait)
	}
	return nil
}

// RunService runs the daemon under the service manager, whose stop ends its context.
func RunService(name string, run func(context.Context) error) error {
	handler := &serviceHandler{run: run}
	if err := svc.Run(name, handler); err != nil {
		return fmt.Errorf("%w; only the service manager runs this command", err)
	}
	return handler.err
}

type serviceHandler struct {
	run func(context.Context) error
	err error
}

func (h *serviceHandler) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (ownCode bool, code uint32) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- h.run(ctx) }()
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	for {
		select {
		case h.err = <-done:
			if h.err != nil {
				return true, 1
			}
			return false, 0
		case request := <-requests:
			switch request.Cmd {
			case svc.Interrogate:
				status <- request.CurrentStatus
			case svc.Stop, svc.Shutdown:
				status <- svc.Status{State: svc.StopPending, WaitHint: 10_000}
				stop()
			}
		}
	}
}
