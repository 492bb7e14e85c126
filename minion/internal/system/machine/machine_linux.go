package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxCommLength is where the kernel cuts a process's name.
const maxCommLength = 15

func readText(path string) (string, error) {
	content, err := os.ReadFile(path)
	return string(content), err
}

func kernelVersion() (string, error) { return readText("/proc/version") }

func bootTime() (time.Time, error) {
	content, err := readText("/proc/stat")
	if err != nil {
		return time.Time{}, err
	}
	seconds, found := firstWordAfter(content, "\nbtime ")
	if !found {
		return time.Time{}, errors.New("/proc/stat has no boot time")
	}
	return time.Unix(int64(number(seconds)), 0), nil
}

func firstWordAfter(content, label string) (string, bool) {
	_, rest, _ := strings.Cut(content, label)
	for word := range strings.FieldsSeq(rest) {
		return word, true
	}
	return "", false
}

func onlineCPUs(ctx context.Context) (int, error) {
	times, err := cpuTimes(ctx, true)
	return len(times), err
}

// cpuTimes lists each processor even if only their sum is wanted.
func cpuTimes(context.Context, bool) ([]cpuTime, error) {
	content, err := readText("/proc/stat")
	return parseCPUTimes(content), err
}

func listMounts() ([]mount, error) {
	content, err := readText("/proc/self/mounts")
	if err != nil {
		return nil, err
	}
	kinds, err := readText("/proc/filesystems")
	mounts := parseMounts(content)
	for i, m := range mounts {
		mounts[i].virtual = m.kind != "zfs" && strings.Contains(kinds, "nodev\t"+m.kind+"\n") || strings.HasPrefix(m.kind, "fuse.")
	}
	return mounts, err
}

func blockSize(stat *unix.Statfs_t) uint64 { return uint64(stat.Frsize) }

func listPIDs(context.Context) ([]int, error) {
	entries, err := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids, err
}

// processReader returns a function that describes a process.
func processReader(context.Context) (func(pid int) (process, error), error) {
	boot, err := bootTime()
	return func(pid int) (process, error) {
		dir := "/proc/" + strconv.Itoa(pid)
		stat, err := readText(dir + "/stat")
		if err != nil {
			return process{}, err
		}
		found, err := parseProcessStat(stat)
		found.pid = pid
		found.created += float64(boot.Unix())
		found.rss *= uint64(os.Getpagesize())
		// What follows may be hidden, or gone by now.
		status, _ := readText(dir + "/status")
		found.uid, _ = firstWordAfter(status, "\nUid:")
		found.exe, _ = os.Readlink(dir + "/exe")
		found.cwd, _ = os.Readlink(dir + "/cwd")
		if line, _ := readText(dir + "/cmdline"); line != "" {
			found.args = strings.Split(strings.TrimRight(line, "\x00"), "\x00")
			if name := filepath.Base(found.args[0]); len(found.name) == maxCommLength && strings.HasPrefix(name, found.name) {
				found.name = name
			}
		}
		return found, err
	}, err
}
