package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

func kernelVersion() (string, error) {
	version := windows.RtlGetVersion()
	return fmt.Sprintf("Windows %d.%d.%d", version.MajorVersion, version.MinorVersion, version.BuildNumber), nil
}

func bootTime() (time.Time, error) { return time.Now().Add(-windows.DurationSinceBoot()), nil }

func loadAverages(context.Context) ([3]float64, error) {
	return [3]float64{}, unsupported("the load average", "ps.cpu_percent")
}

// listMounts does without gopsutil's disk package, which changes the registry
// as it starts. It asks only fixed drives for their format, as others may hang.
func listMounts() ([]mount, error) {
	drives, err := windows.GetLogicalDrives()
	if err != nil {
		return nil, err
	}
	var mounts []mount
	for letter := range 26 {
		if drives&(1<<letter) == 0 {
			continue
		}
		root := string(rune('A'+letter)) + `:\`
		m := mount{device: root, path: root, options: "removable"}
		switch name := windows.StringToUTF16Ptr(root); windows.GetDriveType(name) {
		case windows.DRIVE_REMOTE:
			m.options, m.remote, m.virtual = "remote", true, true
		case windows.DRIVE_FIXED:
			var kind [windows.MAX_PATH + 1]uint16
			_ = windows.GetVolumeInformation(name, nil, 0, nil, nil, nil, &kind[0], uint32(len(kind))) // A locked volume has none.
			m.options, m.kind = "fixed", windows.UTF16ToString(kind[:])
		}
		mounts = append(mounts, m)
	}
	return mounts, nil
}

func readSpace(path string) (space, error) {
	name, err := windows.UTF16PtrFromString(strings.TrimRight(path, `\/`) + `\`)
	var available, total, free uint64
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &available, &total, &free)
	}
	if err != nil {
		return space{}, &fs.PathError{Op: "measure", Path: path, Err: err}
	}
	return space{total: total, used: total - min(free, total), available: available}, nil
}

func signalNumber(name string) syscall.Signal {
	return map[string]syscall.Signal{"SIGKILL": syscall.SIGKILL, "SIGTERM": syscall.SIGTERM}[name]
}

func signalProcess(pid int, signal syscall.Signal) error {
	if signal != syscall.SIGKILL && signal != syscall.SIGTERM {
		return unsupported(fmt.Sprintf("signal %d", signal), "9 or 15, which end the process")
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
