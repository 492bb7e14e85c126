package mounts

import (
	"os"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

func listMounts() ([]Mount, error) {
	table, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, err
	}
	kinds, err := os.ReadFile("/proc/filesystems")
	mounts := make([]Mount, len(table))
	for i, entry := range table {
		mounts[i] = describe(entry, string(kinds))
	}
	return mounts, err
}

// describe takes the content of /proc/filesystems, which marks the types that need no device.
func describe(entry *mountinfo.Info, kinds string) Mount {
	device, kind := entry.Source, entry.FSType
	// The mount and its file system each have options, which start with ro or rw. /proc/mounts shows them as one list.
	options := entry.Options
	access, more, _ := strings.Cut(entry.VFSOptions, ",")
	if rest, writable := strings.CutPrefix(options, "rw"); writable && access == "ro" {
		options = "ro" + rest
	}
	if more != "" {
		options += "," + more
	}
	return Mount{
		Device: device, Path: entry.Mountpoint, Kind: kind, Options: options,
		Virtual: kind != "zfs" && strings.Contains(kinds, "nodev\t"+kind+"\n") || strings.HasPrefix(kind, "fuse."),
		Remote: strings.Contains(device, ":") && !strings.HasPrefix(device, "/") || strings.HasPrefix(device, "//") ||
			kind == "afs" || kind == "ceph" || kind == "9p",
	}
}

func blockSize(stat *unix.Statfs_t) uint64 { return uint64(stat.Frsize) }
