package proc

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// cgroup is the folder of one command's cgroup, or empty if it has none.
//
// No controller is ever enabled for these. With one enabled, systemd could not
// start the minion again while a daemon remained in any of them.
type cgroup string

// forkTracked starts a tree's child inside a cgroup of its own if it can, and
// without one otherwise: a job must run even when cgroups fail.
func (r *Runner) forkTracked(c *child, path string, argv []string, attributes *syscall.ProcAttr) error {
	if c.marker == "" || delegated() == nil {
		return forkChild(c, path, argv, attributes)
	}
	cgroupError := forkIntoCgroup(c, path, argv, *attributes)
	if cgroupError == nil {
		return nil
	}
	err := forkChild(c, path, argv, attributes)
	if err == nil {
		delegated().complaint.Do(func() {
			r.log.Warn().Err(cgroupError).Msg("cannot start a command in its own cgroup; tracking it by ancestry")
		})
	}
	return err
}

func forkIntoCgroup(c *child, path string, argv []string, attributes syscall.ProcAttr) (err error) {
	group, err := delegated().create(c.marker)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			group.release()
		}
	}()
	fd, err := unix.Open(string(group), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	system := *attributes.Sys
	system.UseCgroupFD, system.CgroupFD, attributes.Sys = true, fd, &system
	if err = forkChild(c, path, argv, &attributes); err == nil {
		c.cgroup = group
	}
	return err
}

// folders lists the cgroup and any that its processes made, parents first.
func (g cgroup) folders() (folders []string) {
	if g == "" {
		return nil
	}
	_ = filepath.WalkDir(string(g), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return nil
	})
	return folders
}

func (g cgroup) pids() (pids []int) {
	for _, folder := range g.folders() {
		list, _ := os.ReadFile(filepath.Join(folder, "cgroup.procs"))
		for word := range strings.FieldsSeq(string(list)) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func (g cgroup) populated() bool {
	if g == "" {
		return false
	}
	events, _ := os.ReadFile(filepath.Join(string(g), "cgroup.events"))
	return bytes.Contains(events, []byte("populated 1"))
}

// kill kills all in the cgroup at once. Before Linux 5.14 it does nothing, and
// the sweep kills them one by one.
func (g cgroup) kill() {
	if g != "" {
		_ = os.WriteFile(filepath.Join(string(g), "cgroup.kill"), []byte("1"), 0)
	}
}

// remove reports whether the cgroup is gone, which it cannot be while in use.
func (g cgroup) remove() bool {
	err := syscall.Rmdir(string(g))
	if errors.Is(err, syscall.EBUSY) && !g.populated() {
		for _, folder := range slices.Backward(g.folders()) {
			err = syscall.Rmdir(folder)
		}
	}
	return err == nil || errors.Is(err, syscall.ENOENT)
}

// release has the cgroup removed, now or when its last process ends.
func (g cgroup) release() {
	if g != "" {
		delegated().release(g)
	}
}
