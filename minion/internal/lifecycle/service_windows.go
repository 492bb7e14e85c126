package lifecycle

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"
)

const (
	stopWait     = time.Minute
	recoverAfter = 5 * time.Second
)

// InstallService registers the minion as a service that starts at boot, and starts it.
// ready reports whether the process with an id has become the minion. A service
// that does not get there is removed again.
func InstallService(name string, program Program, ready func(pid int) bool) error {
	manager, err := connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // nothing is left to do with it
	// The minion is told that it is a service, as guessing is not reliable.
	argv := program.command(program.Path, "service", "run", "--name", name)
	service, err := manager.CreateService(name, argv[0], mgr.Config{
		DisplayName: "Brine minion (" + name + ")", Description: "Runs jobs from the Brine master.",
		StartType: mgr.StartAutomatic,
	}, argv[1:]...)
	if errors.Is(err, windows.ERROR_SERVICE_EXISTS) {
		return fmt.Errorf("the service %s exists already: remove it first with `minion service uninstall`", name)
	}
	if err != nil {
		return fmt.Errorf("create the service %s: %w", name, err)
	}
	defer service.Close()
	// This fails if the source is left from before, and without one events are still kept.
	_ = eventlog.InstallAsEventCreate(name, eventlog.Error)
	if err := startFirstTime(service, ready); err != nil {
		return errors.Join(fmt.Errorf("the service %s was not installed: %w", name, err), remove(service))
	}
	return nil
}

func startFirstTime(service *mgr.Service, ready func(pid int) bool) error {
	if err := service.Start(); err != nil {
		return err
	}
	var status svc.Status
	if !poll(stopWait, func() bool {
		status, _ = service.Query()
		return status.State == svc.Stopped || status.State == svc.Running && ready(int(status.ProcessId))
	}) || status.State == svc.Stopped {
		return errors.New("the minion did not start; the Application event log says why")
	}
	restart := []mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: recoverAfter}}
	if err := service.SetRecoveryActions(restart, uint32((24 * time.Hour).Seconds())); err != nil {
		return fmt.Errorf("set it to restart after a crash: %w", err)
	}
	return nil
}

// UninstallService stops the service and removes it. The minion's state stays.
func UninstallService(name string) error { return withService(name, remove) }

func remove(service *mgr.Service) error {
	if !poll(stopWait, func() bool {
		// A service that is still starting refuses this, so it is repeated.
		_, _ = service.Control(svc.Stop)
		return stopped(service)
	}) {
		return notStopped(service)
	}
	// The source may never have been registered.
	_ = eventlog.Remove(service.Name)
	return service.Delete()
}

// StartWhenStopped starts a service that is on its way down.
func StartWhenStopped(name string) error { return withService(name, startWhenStopped) }

func startWhenStopped(service *mgr.Service) error {
	if !poll(stopWait, func() bool { return stopped(service) }) {
		return notStopped(service)
	}
	var err error
	// The old process may hold the service for a moment longer.
	poll(stopWait, func() bool {
		if err = service.Start(); errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
			if status, _ := service.Query(); status.State == svc.Running {
				err = nil
			}
		}
		return err == nil
	})
	return err
}

// restartService also deals with a process that hangs and ignores the service manager.
func restartService(name string) error {
	return withService(name, func(service *mgr.Service) error {
		if status, err := service.Query(); err == nil && status.State != svc.Stopped && status.ProcessId != 0 {
			if process, err := os.FindProcess(int(status.ProcessId)); err == nil {
				// If this fails, the wait tells.
				_ = process.Kill()
			}
		}
		return startWhenStopped(service)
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
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return fmt.Errorf("the service %s is not installed; if it has another name, give it with --name", name)
	}
	if err != nil {
		return fmt.Errorf("open the service %s: %w", name, err)
	}
	defer service.Close()
	return use(service)
}

func stopped(service *mgr.Service) bool {
	status, err := service.Query()
	return err == nil && status.State == svc.Stopped
}

func notStopped(service *mgr.Service) error {
	return fmt.Errorf("the service %s has not stopped within %v", service.Name, stopWait)
}
