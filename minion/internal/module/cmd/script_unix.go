//go:build unix

package cmd

import (
	"errors"
	"os"
	"syscall"
	"time"

	"brine/minion/internal/proc"
)

// maxLockTries bounds the wait, since the owner could take the lock as well.
const maxLockTries = 2000

// closeForRunning closes a new script so that its owner alone can run it.
//
// A child that another job forks holds a copy of the descriptor until it calls
// exec, and meanwhile running the script would fail with "text file busy". A
// lock lasts as long as the last copy, so taking another waits that out.
func closeForRunning(script *os.File, owner *proc.Account) error {
	err := script.Chmod(0o500)
	if err == nil && owner != nil {
		err = script.Chown(int(owner.UID), -1)
	}
	if err != nil {
		return errors.Join(err, script.Close())
	}
	watcher, err := os.OpenFile(script.Name(), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return errors.Join(err, script.Close())
	}
	defer watcher.Close()

	// A file system without locks leaves only the small risk.
	_ = syscall.Flock(int(script.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	err = script.Close()
	for range maxLockTries {
		if !errors.Is(syscall.Flock(int(watcher.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return err
}
