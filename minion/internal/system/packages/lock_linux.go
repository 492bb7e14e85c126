package packages

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// holder describes a process that has one of the locks, or returns "". A file
// that cannot be read counts as free, and the manager then reports the fault.
func (l locks) holder() string {
	for _, path := range l.files {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock)
		file.Close()
		if err == nil && lock.Type != unix.F_UNLCK {
			return fmt.Sprintf("process %d (%s)", lock.Pid, path)
		}
	}
	for _, path := range l.pidFiles {
		content, _ := os.ReadFile(path)
		if pid, _ := strconv.Atoi(strings.TrimSpace(string(content))); pid > 0 && unix.Kill(pid, 0) == nil {
			return fmt.Sprintf("process %d (%s)", pid, path)
		}
	}
	return ""
}
