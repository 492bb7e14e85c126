package mounts

import (
	"io/fs"
	"strings"

	"golang.org/x/sys/windows"
)

// listMounts does without gopsutil's disk package, which changes the registry
// as it starts. It asks only fixed drives for their format, as others may hang.
func listMounts() ([]Mount, error) {
	drives, err := windows.GetLogicalDrives()
	if err != nil {
		return nil, err
	}
	var mounts []Mount
	for letter := range 26 {
		if drives&(1<<letter) == 0 {
			continue
		}
		root := string(rune('A'+letter)) + `:\`
		m := Mount{Device: root, Path: root, Options: "removable"}
		switch name := windows.StringToUTF16Ptr(root); windows.GetDriveType(name) {
		case windows.DRIVE_REMOTE:
			m.Options, m.Remote, m.Virtual = "remote", true, true
		case windows.DRIVE_FIXED:
			var kind [windows.MAX_PATH + 1]uint16
			// A locked volume has no format.
			_ = windows.GetVolumeInformation(name, nil, 0, nil, nil, nil, &kind[0], uint32(len(kind)))
			m.Options, m.Kind = "fixed", windows.UTF16ToString(kind[:])
		}
		mounts = append(mounts, m)
	}
	return mounts, nil
}

func readSpace(path string) (Space, error) {
	name, err := windows.UTF16PtrFromString(strings.TrimRight(path, `\/`) + `\`)
	var available, total, free uint64
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &available, &total, &free)
	}
	if err != nil {
		return Space{}, &fs.PathError{Op: "measure", Path: path, Err: err}
	}
	return Space{Total: total, Used: total - min(free, total), Available: available}, nil
}
