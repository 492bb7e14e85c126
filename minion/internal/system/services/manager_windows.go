package services

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"brine/minion/internal/proc"
)

// ownStopDelay lets a job's result reach the master before the minion stops.
const ownStopDelay = time.Second

// controlManager works through the Windows service control manager.
type controlManager struct{}

// Detect returns the host's manager.
func Detect(_ *proc.Tree, scope Scope) (Manager, error) {
	return controlManager{}, scope.check(false, false)
}

// connect and open ask only for the rights that they need. Those of mgr ask
// for all, which some of Windows' own services refuse even to SYSTEM.
func connect(access uint32) (*mgr.Mgr, error) {
	handle, err := windows.OpenSCManager(nil, nil, access)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the service manager: %w", err)
	}
	return &mgr.Mgr{Handle: handle}, nil
}

// open returns nil for a service that is not installed.
func open(name Name, access uint32) (*mgr.Service, error) {
	wide, err := windows.UTF16PtrFromString(name.text)
	if err != nil {
		return nil, err
	}
	manager, err := connect(windows.SC_MANAGER_CONNECT)
	if err != nil {
		return nil, err
	}
	defer manager.Disconnect() //nolint:errcheck // only closes a handle
	handle, err := windows.OpenService(manager.Handle, wide, access)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) || errors.Is(err, windows.ERROR_INVALID_NAME) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &mgr.Service{Name: name.text, Handle: handle}, nil
}

func openInstalled(name Name, access uint32) (*mgr.Service, error) {
	service, err := open(name, access)
	if err == nil && service == nil {
		return nil, notInstalled(name)
	}
	return service, err
}

// query returns the zero status for a service that is not installed.
func query(name Name) (svc.Status, error) {
	service, err := open(name, windows.SERVICE_QUERY_STATUS)
	if service == nil {
		return svc.Status{}, err
	}
	defer service.Close()
	return service.Query()
}

func (controlManager) SetBoot(_ context.Context, name Name, boot Boot) error {
	service, err := openInstalled(name, windows.SERVICE_CHANGE_CONFIG|windows.SERVICE_QUERY_CONFIG)
	if err != nil {
		return err
	}
	defer service.Close()
	return setStartType(service, boot)
}

func (controlManager) Running(_ context.Context, name Name, _ string) (bool, error) {
	status, err := query(name)
	return status.State == svc.Running || status.State == svc.StopPending, err
}

func (controlManager) Enabled(_ context.Context, name Name) (bool, error) {
	service, err := open(name, windows.SERVICE_QUERY_CONFIG)
	if service == nil {
		return false, err
	}
	defer service.Close()
	startType, err := startTypeOf(service)
	return err == nil && startType <= windows.SERVICE_AUTO_START, err
}

func (controlManager) Available(_ context.Context, name Name) (bool, error) {
	status, err := query(name)
	return status.State != 0, err
}

func (controlManager) All(context.Context) ([]string, error) {
	manager, err := connect(windows.SC_MANAGER_ENUMERATE_SERVICE)
	if err != nil {
		return nil, err
	}
	defer manager.Disconnect() //nolint:errcheck // only closes a handle
	names, err := manager.ListServices()
	slices.Sort(names)
	return names, err
}

func (controlManager) IsSelf(_ context.Context, name Name) bool {
	if status, err := query(name); err == nil && status.ProcessId != 0 {
		return int(status.ProcessId) == os.Getpid()
	}
	return strings.EqualFold(name.text, ownName)
}

func (controlManager) StopSelf(_ context.Context, name Name) error {
	service, err := openInstalled(name, windows.SERVICE_STOP)
	if err != nil {
		return err
	}
	time.AfterFunc(ownStopDelay, func() {
		defer service.Close()
		_, _ = service.Control(svc.Stop) // the job has ended, so nobody can be told
	})
	return nil
}
