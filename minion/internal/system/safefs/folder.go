package safefs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// IDs is an Owner as the numbers that chown takes. An id of -1 stays as it is.
type IDs struct{ UID, GID int }

// KeepIDs leaves a file to whoever has or makes it.
func KeepIDs() IDs { return IDs{-1, -1} }

// Give changes an open file's owner.
func (o IDs) Give(file *os.File) error {
	if o == KeepIDs() {
		return nil
	}
	return file.Chown(o.UID, o.GID)
}

// OpenFolder opens the folder at an absolute path. A link that is not root's is followed
// only to a folder of the link's owner, where that user could write anyway.
func OpenFolder(path string) (*os.Root, error) {
	if os.Geteuid() != 0 {
		return os.OpenRoot(path)
	}
	return (&folderWalk{}).open(path, nil)
}

// MakeFolder is OpenFolder, but makes the folders that are missing.
func MakeFolder(path string, mode fs.FileMode, owner IDs) (*os.Root, error) {
	if os.Geteuid() != 0 {
		if err := os.MkdirAll(path, mode); err != nil {
			return nil, err
		}
		return os.OpenRoot(path)
	}
	return (&folderWalk{}).open(path, func(parent *os.Root, name string) error {
		if err := parent.Mkdir(name, mode); err != nil {
			return err
		}
		return parent.Lchown(name, owner.UID, owner.GID)
	})
}

// EmptyFolder removes all that is in a folder.
func EmptyFolder(folder *os.Root) error {
	if name := filepath.Clean(folder.Name()); filepath.Dir(name) == name {
		return fmt.Errorf("%s is the top of the file system, which is never emptied", name)
	}
	entries, err := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		err = errors.Join(err, folder.RemoveAll(entry.Name()))
	}
	return err
}

// folderWalk holds each folder open while it looks at the next, so none can be swapped behind it.
type folderWalk struct{ links int }

func (w *folderWalk) open(path string, create func(parent *os.Root, name string) error) (*os.Root, error) {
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

func (w *folderWalk) enter(parent *os.Root, entry fs.FileInfo) (folder *os.Root, err error) {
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
	switch planter := IDsOf(entry).UID; {
	case err != nil:
	case !isLink && !os.SameFile(entry, reached), isLink && !stillThere(parent, entry):
		err = fmt.Errorf("%s was replaced while it was opened", place)
	case isLink && planter != 0 && planter != IDsOf(reached).UID:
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
	return err == nil && os.SameFile(entry, now) && IDsOf(entry) == IDsOf(now)
}

func (w *folderWalk) follow(parent *os.Root, name string) (*os.Root, error) {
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
