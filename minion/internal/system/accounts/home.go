package accounts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"brine/minion/internal/system/users"
)

// HasHome reports whether anything is at the path of a user's home. One that
// cannot be looked at, as on NFS, counts as there.
func (h *Host) HasHome(user users.User) bool {
	_, err := os.Lstat(h.root + user.Home)
	return !errors.Is(err, fs.ErrNotExist)
}

// MakeHome makes an empty home folder that belongs to the user.
func (h *Host) MakeHome(user users.User) error {
	if err := checkPath("home", user.Home); err != nil {
		return err
	}
	path := filepath.Clean(h.root + user.Home)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.Mkdir(path, 0o755)
	}
	if err == nil {
		if err = os.Lchown(path, int(user.UID), int(user.GID)); err != nil {
			_ = os.Remove(path) // Or the next run would take it for finished.
		}
	}
	if err != nil {
		return fmt.Errorf("cannot make the home of %s: %w", user.Name, err)
	}
	return nil
}
