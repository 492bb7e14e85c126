package proc

import (
	"hash/fnv"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Without a cgroup, a command carries its marker a second time, as its soft limit on file locks.
// Linux has not enforced that limit since 2.4, and every descendant inherits it. So it stays with
// a daemon that leaves its parent and its session and writes over its environment.

// forking keeps a fork from inheriting another's mark, since a limit belongs to the whole process.
var forking sync.Mutex

// limitOf is far above any count of locks, and below the value that means no limit.
func limitOf(marker string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(marker))
	return 1<<62 | hash.Sum64()>>2
}

// limitMark is what markerOf finds in a process that has only the limit.
func limitMark(marker string) string { return strconv.FormatUint(limitOf(marker), 10) }

// markNextFork gives the mark to what is forked until done is called.
func markNextFork(marker string) (done func()) {
	if delegated() != nil {
		return func() {}
	}
	forking.Lock()
	var own unix.Rlimit
	if marker == "" || unix.Getrlimit(unix.RLIMIT_LOCKS, &own) != nil ||
		unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: limitOf(marker), Max: own.Max}) != nil {
		return forking.Unlock
	}
	return func() {
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own) // A soft limit can always go back.
		forking.Unlock()
	}
}

func limitMarkOf(pid int) string {
	limits, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
	_, rest, _ := strings.Cut(string(limits), "\nMax file locks")
	soft, _, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
	return soft
}
