package safefs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/rawpath"
)

// MakeDirectory creates a directory and its missing parents. Those that exist
// stay as they are.
func MakeDirectory(path string, settings Rights) error {
	if isWindows && settings.Mode != nil {
		return ErrNoModes
	}
	path = rawpath.TrimSeparators(path)
	if err := requireDirectory(path); !IsMissing(err) || rawpath.Dir(path) == path {
		return err
	}
	if err := MakeDirectory(rawpath.Dir(path), settings); err != nil {
		return err
	}
	perm := fs.ModePerm
	if settings.Mode != nil {
		perm = 0o700
	}
	if err := os.Mkdir(path, perm); errors.Is(err, fs.ErrExist) && IsDirectory(path) {
		return nil
	} else if err != nil {
		return err
	}
	var err error
	if settings.Owner != (Owner{}) {
		err = Chown(path, settings.Owner)
	}
	if err == nil && settings.Mode != nil {
		err = SetMode(path, *settings.Mode)
	}
	if err != nil {
		_ = os.Remove(path) // Or a second try would take it for finished.
	}
	return err
}

// Symlink makes path a link to target, unless it is one. With replace, it
// atomically takes the place of a file or another link, but not of a directory.
func Symlink(target, path string, replace bool) error {
	if target == "" {
		return errors.New("the link's target is empty")
	}
	if current, err := os.Readlink(path); err == nil && filepath.Clean(current) == filepath.Clean(target) {
		return nil
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return os.Symlink(target, path)
	case info.IsDir():
		return fmt.Errorf("%s is a directory: remove it first", path)
	case !replace:
		return fmt.Errorf("%s exists: pass force=True to replace it", path)
	}
	err = atomicfile.Target{Path: path}.Replace(func(temp string) error { return os.Symlink(target, temp) })
	if err != nil {
		return writeError(path, err)
	}
	return nil
}

// Readlink returns the target of a link, or with canonical the real path that
// it leads to.
func Readlink(path string, canonical bool) (string, error) {
	if !IsLink(path) {
		return "", fmt.Errorf("%s is not a symbolic link", path)
	}
	if canonical {
		return Realpath(path)
	}
	return os.Readlink(path)
}
