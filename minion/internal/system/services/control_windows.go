package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

const (
	defaultTimeout = 90 * time.Second
	pollInterval   = 50 * time.Millisecond
	// maxConfigSize is the most that QueryServiceConfig writes.
	maxConfigSize = 8 << 10
)

func (controlManager) Control(ctx context.Context, name Name, request Request) error {
	access := uint32(windows.SERVICE_QUERY_STATUS)
	switch request.Action {
	case Start:
		access |= windows.SERVICE_START
	case Stop:
		access |= windows.SERVICE_STOP
	case Restart:
		access |= windows.SERVICE_START | windows.SERVICE_STOP
	case Reload:
		return errors.New("a Windows service has no reload; use service.restart")
	}
	service, err := openInstalled(name, access)
	if err != nil {
		return err
	}
	defer service.Close()

	timeout := cmp.Or(request.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it is still starting or stopping after %v; give a longer timeout", timeout))
	defer cancel()
	if request.Action != Start {
		if err := stop(ctx, service, request.NoBlock && request.Action == Stop); err != nil || request.Action == Stop {
			return err
		}
	}
	return start(ctx, service, request.NoBlock)
}

func start(ctx context.Context, service *mgr.Service, noBlock bool) error {
	status, err := settle(ctx, service, svc.StopPending)
	switch {
	case err != nil:
	case status.State == svc.Stopped:
		err = service.Start()
	case status.State == svc.Paused:
		err = errors.New("it is paused; use service.restart")
	}
	if errors.Is(err, windows.ERROR_SERVICE_DISABLED) {
		return errors.New("it is disabled; run service.enable first")
	} else if err != nil && !errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
		return err
	}
	if noBlock {
		return nil
	}
	status, err = settle(ctx, service, svc.StartPending)
	switch {
	case err != nil || status.State == svc.Running:
		return err
	case status.Win32ExitCode == uint32(windows.ERROR_SERVICE_SPECIFIC_ERROR):
		return fmt.Errorf("it stopped with its own error code %d; see the event log", status.ServiceSpecificExitCode)
	case status.Win32ExitCode != 0:
		return fmt.Errorf("it stopped: %w", syscall.Errno(status.Win32ExitCode))
	}
	return errors.New("it started and then stopped; see the event log")
}

func stop(ctx context.Context, service *mgr.Service, noBlock bool) error {
	status, err := settle(ctx, service, svc.StartPending)
	if err == nil && status.State != svc.Stopped && status.State != svc.StopPending {
		_, err = service.Control(svc.Stop)
	}
	if err != nil && !errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
		return err
	}
	if noBlock {
		return nil
	}
	_, err = await(ctx, service, func(state svc.State) bool { return state == svc.Stopped })
	return err
}

// settle waits until the service has left a passing state.
func settle(ctx context.Context, service *mgr.Service, passing svc.State) (svc.Status, error) {
	return await(ctx, service, func(state svc.State) bool { return state != passing })
}

func await(ctx context.Context, service *mgr.Service, reached func(svc.State) bool) (svc.Status, error) {
	for {
		status, err := service.Query()
		if err != nil || reached(status.State) {
			return status, err
		}
		select {
		case <-ctx.Done():
			return status, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// startTypeOf avoids mgr's Config, which fails on a service whose description
// cannot be read.
func startTypeOf(service *mgr.Service) (uint32, error) {
	var buffer struct {
		windows.QUERY_SERVICE_CONFIG
		_ [maxConfigSize]byte
	}
	var needed uint32
	err := windows.QueryServiceConfig(service.Handle, &buffer.QUERY_SERVICE_CONFIG, maxConfigSize, &needed)
	return buffer.StartType, err
}

// setStartType avoids mgr's UpdateConfig, which writes every setting back.
func setStartType(service *mgr.Service, boot Boot) error {
	startType := uint32(windows.SERVICE_DISABLED)
	if boot.Enabled {
		startType = windows.SERVICE_AUTO_START
	} else if boot.Manual {
		startType = windows.SERVICE_DEMAND_START
	}
	const same = windows.SERVICE_NO_CHANGE
	err := windows.ChangeServiceConfig(service.Handle, same, startType, same, nil, nil, nil, nil, nil, nil, nil)
	if err != nil || !boot.Enabled {
		return err
	}
	var delay windows.SERVICE_DELAYED_AUTO_START_INFO
	if boot.Delayed {
		delay.IsDelayedAutoStartUp = 1
	}
	return windows.ChangeServiceConfig2(service.Handle, windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO,
		(*byte)(unsafe.Pointer(&delay)))
}
