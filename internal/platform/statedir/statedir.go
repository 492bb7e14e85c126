// Package statedir makes a daemon's private folder and keeps a second daemon out of it.
//
// A daemon calls Acquire when it starts and Release when it stops. Other programs find it with Holder.
package statedir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// lockWait covers a predecessor that has been killed and is not yet gone.
	lockWait  = time.Second
	lockRetry = 20 * time.Millisecond
)

// Create makes the folder, which only this user and administrators may enter.
func Create(dir string) error {
	if err := makePrivate(dir); err != nil {
		return fmt.Errorf("cannot prepare the state folder: %w; run as its owner, "+
			"or set root_dir to a folder of your own", err)
	}
	return nil
}

// Lock is a daemon's exclusive lock on its folder. The system releases it when the process ends.
type Lock struct {
	file *flock.Flock
}

// Acquire creates the folder and locks it for the daemon with the given name.
func Acquire(dir, daemon string) (*Lock, error) {
	// A daemon that is running may have opened its folder to the users of its socket.
	if _, held := Holder(dir, daemon); !held {
		if err := Create(dir); err != nil {
			return nil, err
		}
	}
	file := lockFile(dir, daemon)
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	_, err := file.TryLockContext(ctx, lockRetry)
	if errors.Is(err, context.DeadlineExceeded) {
		holder := "pid unknown"
		if pid, _ := Holder(dir, daemon); pid != 0 {
			holder = fmt.Sprintf("pid %d", pid)
		}
		return nil, fmt.Errorf("another %s (%s) is running on %s: stop it first, or give this one its own root_dir",
			daemon, holder, dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder: %w", err)
	}
	// The id only improves a message, and a full disk must not stop the daemon.
	_ = os.WriteFile(pidFile(dir, daemon), []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600)
	return &Lock{file}, nil
}

// Holder returns the process that has the folder locked. Its id is 0 if it could not write it down.
func Holder(dir, daemon string) (pid int, held bool) {
	file := lockFile(dir, daemon)
	if free, err := file.TryLock(); free || err != nil {
		_ = file.Unlock()
		return 0, false
	}
	data, _ := os.ReadFile(pidFile(dir, daemon))
	pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
	return pid, true
}

func lockFile(dir, daemon string) *flock.Flock {
	return flock.New(filepath.Join(dir, daemon+".lock"), flock.SetPermissions(0o600))
}

// pidFile is separate from the lock file, because Windows lets nobody read a locked file.
func pidFile(dir, daemon string) string { return filepath.Join(dir, daemon+".pid") }

// Release lets another daemon have the folder.
func (l *Lock) Release() error { return l.file.Unlock() }
