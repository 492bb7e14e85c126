package proc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cgroupPrefix = "job-"
	// Cgroups that daemons still use are tried again at doubling intervals.
	firstTidy = time.Second
	lastTidy  = time.Minute
)

// delegation is the cgroup that systemd lets the minion divide.
type delegation struct {
	folder    string
	complaint sync.Once

	mu sync.Mutex
	// tracked cgroups must stay, even when they are empty.
	tracked  map[cgroup]bool
	nextTidy *time.Timer
	pause    time.Duration
}

// delegated returns nil unless this process is the main one of a unit with
// Delegate=yes. To be somewhere inside such a unit is not enough, since its
// cgroup is then another program's to manage.
var delegated = sync.OnceValue(func() *delegation {
	if os.Getenv("SYSTEMD_EXEC_PID") != strconv.Itoa(os.Getpid()) {
		return nil
	}
	memberships, _ := os.ReadFile("/proc/self/cgroup")
	_, rest, found := strings.Cut("\n"+string(memberships), "\n0::")
	if !found {
		return nil
	}
	own, _, _ := strings.Cut(rest, "\n")
	for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		if folder := filepath.Join(mount, own); markedDelegated(folder) {
			return &delegation{folder: folder, tracked: map[cgroup]bool{}}
		}
	}
	return nil
})

func markedDelegated(folder string) bool {
	for _, attribute := range []string{"user.delegate", "trusted.delegate"} {
		var mark [1]byte
		if n, err := unix.Getxattr(folder, attribute, mark[:]); err == nil && string(mark[:n]) == "1" {
			return true
		}
	}
	return false
}

// removeOldCgroups takes over the cgroups that an earlier minion left.
func removeOldCgroups() {
	if d := delegated(); d != nil {
		d.tidy()
	}
}

// oldCgroup takes over the cgroup that an earlier minion made for a command, if there is one.
func oldCgroup(marker string) cgroup {
	d := delegated()
	if d == nil {
		return ""
	}
	group := cgroup(filepath.Join(d.folder, cgroupPrefix+marker))
	d.mu.Lock()
	defer d.mu.Unlock()
	if !group.populated() {
		return ""
	}
	d.tracked[group] = true
	return group
}

func (d *delegation) create(name string) (cgroup, error) {
	group := cgroup(filepath.Join(d.folder, cgroupPrefix+name))
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := os.Mkdir(string(group), 0o755); err != nil {
		return "", err
	}
	d.tracked[group] = true
	return group, nil
}

func (d *delegation) release(group cgroup) {
	removed := group.remove()
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.tracked, group)
	if !removed && (d.nextTidy == nil || d.pause > firstTidy) {
		d.tidyAfter(firstTidy)
	}
}

// tidy removes the empty cgroups, and comes back while any is left.
func (d *delegation) tidy() {
	d.mu.Lock()
	defer d.mu.Unlock()
	entries, _ := os.ReadDir(d.folder)
	left := false
	for _, entry := range entries {
		group := cgroup(filepath.Join(d.folder, entry.Name()))
		if strings.HasPrefix(entry.Name(), cgroupPrefix) && !d.tracked[group] && !group.remove() {
			left = true
		}
	}
	if left {
		d.tidyAfter(min(max(2*d.pause, firstTidy), lastTidy))
	} else {
		d.nextTidy = nil
	}
}

func (d *delegation) tidyAfter(pause time.Duration) {
	if d.nextTidy != nil {
		d.nextTidy.Stop()
	}
	d.nextTidy, d.pause = time.AfterFunc(pause, d.tidy), pause
}
