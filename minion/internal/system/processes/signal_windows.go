package processes

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/windows"

	"brine/minion/internal/system/machine"
)

func signalNumber(name string) syscall.Signal {
	return map[string]syscall.Signal{"SIGKILL": syscall.SIGKILL, "SIGTERM": syscall.SIGTERM}[name]
}

// Signal ends a process. It returns os.ErrProcessDone if there is no such process.
func Signal(pid int, signal syscall.Signal) error {
	if signal != syscall.SIGKILL && signal != syscall.SIGTERM {
		return machine.Unsupported(fmt.Sprintf("signal %d", signal), "9 or 15, which end the process")
	}
	handle, err := windows.OpenProcess(windows.PROCESS_TERMINATE|windows.SYNCHRONIZE, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return os.ErrProcessDone
	} else if err != nil {
		return err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // Nothing was written.
	if state, _ := windows.WaitForSingleObject(handle, 0); state == windows.WAIT_OBJECT_0 {
		return os.ErrProcessDone
	}
	return windows.TerminateProcess(handle, uint32(signal))
}
