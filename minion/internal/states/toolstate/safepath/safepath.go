// Package safepath opens folders for a minion that runs as root, in places where
// another user can plant a symbolic link.
package safepath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks bounds the links on one path, as the kernel does.
const maxLinks = 40

// Owner is a user and a group. An id of -1 stays as it is.
type Owner struct{ UID, GID int }

// Unchanged leaves a file to whoever has or makes it.
func Unchanged() Owner { return Owner{-1, -1} }

// Give changes an open file's owner.
func (o Owner) Give(file *os.File) error {
	if o == Unchanged() {
		return nil
	}
	return file.Chown(o.UID, o.GID)
}

// Open opens the folder at an absolute path. A link that is not root's is followed
// only to a folder of the link's owner, where that user could write anyway.
func Open(path string) (*os.Root, error) {
	if os.Geteuid() != 0 {
		return os.OpenRoot(path)
	}
	return (&walk{}).open(path, nil)
}

// Make is Open, but makes the folders that are missing.
func Make(path string, mode fs.FileMode, owner Owner) (*os.Root, error) {
	if os.Geteuid() != 0 {
		if err := os.MkdirAll(path, mode); err != nil {
			return nil, err
		}
		return os.OpenRoot(path)
	}
	return (&walk{}).open(path, func(parent *os.Root, name string) error {
		if err := parent.Mkdir(name, mode); err != nil {
			return err
		}
		return parent.Lchown(name, owner.UID, owner.GID)
	})
}

// Empty removes all that is in a folder.
func Empty(folder *os.Root) error {
	if name := filepath.Clean(folder.Name()); filepath.Dir(name) == name {
		return fmt.Errorf("%s is the top of the file system, which is never emptied", name)
	}
	entries, err := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		err = errors.Join(err, folder.RemoveAll(entry.Name()))
	}
	return err
}

// walk holds each folder open while it looks at the next, so none can be swapped behind it.
type walk struct{ links int }

func (w *walk) open(path string, create func(parent *os.Root, name string) error) (*os.Root, error) {
	folder, err := os.OpenRoot("/")
	if err != nil {
		return nil, err
	}
	for _, name := range strings.FieldsFunc(filepath.Clean(path), func(char rune) bool { return char == '/' }) {
		parent := folder
		info, err := parent.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) && create != nil {
			if err = create(parent, name); err == nil {
				info, err = parent.Lstat(name)
			}
		}
		if err == nil {
			folder, err = w.enter(parent, info)
		}
		parent.Close()
		if err != nil {
			return nil, fmt.Errorf("cannot open %s: %w", path, err)
		}
	}
	return folder, nil
}

func (w *walk) enter(parent *os.Root, entry fs.FileInfo) (folder *os.Root, err error) {
	place, isLink := filepath.Join(parent.Name(), entry.Name()), entry.Mode()&fs.ModeSymlink != 0
	switch {
	case isLink:
		folder, err = w.follow(parent, entry.Name())
	case entry.IsDir():
		folder, err = parent.OpenRoot(entry.Name())
	default:
		err = fmt.Errorf("%s is not a folder", place)
	}
	if err != nil {
		return nil, err
	}
	reached, err := folder.Stat(".")
	switch planter := OwnerOf(entry).UID; {
	case err != nil:
	case !isLink && !os.SameFile(entry, reached), isLink && !stillThere(parent, entry):
		err = fmt.Errorf("%s was replaced while it was opened", place)
	case isLink && planter != 0 && planter != OwnerOf(reached).UID:
		err = fmt.Errorf("%s is a user's link to a folder that is not that user's: remove it, or give the link to root", place)
	}
	if err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

func stillThere(parent *os.Root, entry fs.FileInfo) bool {
	now, err := parent.Lstat(entry.Name())
	return err == nil && os.SameFile(entry, now) && OwnerOf(entry) == OwnerOf(now)
}

func (w *walk) follow(parent *os.Root, name string) (*os.Root, error) {
	if w.links++; w.links > maxLinks {
		return nil, fmt.Errorf("there are more than %d links on the way", maxLinks)
	}
	target, err := parent.Readlink(name)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent.Name(), target)
	}
	return w.open(target, nil)
}
