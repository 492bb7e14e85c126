// Package statedir makes a daemon's private folder and keeps a second daemon out of it.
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
	err := os.MkdirAll(filepath.Dir(dir), 0o755)
	if err == nil {
		err = makePrivate(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot prepare the state folder: %w; run as its owner, or set root_dir to a folder of your own", err)
	}
	return nil
}

// Lock is a daemon's hold on its folder. The system drops it when the process ends.
type Lock struct {
	file *flock.Flock
}

// Acquire creates the folder and locks it for the daemon with the given name.
func Acquire(dir, daemon string) (*Lock, error) {
	if err := Create(dir); err != nil {
		return nil, err
	}
	// Windows lets nobody read a locked file, so the process id has its own.
	pidPath := filepath.Join(dir, daemon+".pid")
	file := flock.New(filepath.Join(dir, daemon+".lock"), flock.SetPermissions(0o600))
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	_, err := file.TryLockContext(ctx, lockRetry)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another %s (%s) is running on %s: stop it first, or give this one its own root_dir",
			daemon, describeHolder(pidPath), dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the state folder: %w", err)
	}
	// The id only improves a message, and a full disk must not stop the daemon.
	_ = os.WriteFile(pidPath, []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600)
	return &Lock{file}, nil
}

func describeHolder(pidPath string) string {
	data, _ := os.ReadFile(pidPath)
	if pid, err := strconv.Atoi(strings.TrimSpace(string(data))); err == nil {
		return fmt.Sprintf("pid %d", pid)
	}
	return "pid unknown"
}

// Release lets another daemon have the folder.
func (l *Lock) Release() error { return l.file.Unlock() }
