package filetree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"brine/proto"
)

// FS is the files of one environment. Open reads a file, and Walk lists the folders.
// It remembers which folders are hidden, so get a new one for each request, and use it from one goroutine.
type FS struct {
	tree   *Tree
	env    string
	dirs   []string
	filter *filter
}

var errNotRegular = errors.New("it is not a regular file")

// Open implements fs.FS, for regular files. The error is fs.ErrNotExist for anything else, also for a folder.
func (f *FS) Open(path string) (fs.File, error) {
	file, err := f.open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// open returns the file from the first root that has it and does not hide it.
func (f *FS) open(path string) (*os.File, error) {
	// The filter reads ".." as text, while the system would apply it after following a link.
	if err := proto.CheckFilePath(path); err != nil {
		return nil, notFound(err.Error())
	}
	hint := "cp.list_master shows what is there"
	for _, dir := range f.dirs {
		if why := f.filter.hides(dir, path); why != "" {
			hint = "that path is not served, since " + why
			continue
		}
		file, err := f.openIn(dir, path)
		switch {
		case err == nil || !isAbsent(err):
			return file, err
		case errors.Is(err, errNotRegular):
			hint = err.Error()
		case leavesRoot(err):
			hint = "a link is followed only if it is relative and stays inside its root"
		}
	}
	return nil, notFound(fmt.Sprintf("there is no file salt://%.500s in the environment %q: %s", path, f.env, hint))
}

func (f *FS) openIn(dir, path string) (*os.File, error) {
	root, err := f.openRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Check the type first, because opening a device can have effects.
	if err := regular(f.stat(root, path)); err != nil {
		return nil, err
	}
	// It may have become a FIFO since, so do not block, and check again.
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, f.unexpected(err)
	}
	if err := regular(file.Stat()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func regular(info fs.FileInfo, err error) error {
	if err == nil && !info.Mode().IsRegular() {
		return errNotRegular
	}
	return err
}

func (f *FS) openRoot(dir string) (*os.Root, error) {
	// The dot keeps a FIFO in the folder's place from being opened.
	root, err := os.OpenRoot(dir + string(os.PathSeparator) + ".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, f.unexpected(err)
	}
	return root, err
}

// stat follows links. In pillar_roots, one that cannot be followed gives a pillarFault.
func (f *FS) stat(root *os.Root, path string) (fs.FileInfo, error) {
	info, err := root.Stat(path)
	switch {
	case err == nil || !f.tree.isPillar:
		return info, err
	case leavesRoot(err):
		return nil, pillarFault(fmt.Sprintf("%q leads out of pillar_roots; "+
			"a link must be relative and stay inside its root, so add the other folder as a root", path))
	case !isAbsent(err) || errors.Is(err, syscall.ELOOP):
		return nil, f.unexpected(err)
	}
	if _, err := root.Lstat(path); err == nil {
		return nil, pillarFault(fmt.Sprintf("%q is a link to nothing; repair or remove it", path))
	}
	return nil, err
}

// pillarFault is an error that never counts as a missing file, whatever its cause.
type pillarFault string

func (e pillarFault) Error() string { return string(e) }

// unexpected makes err a pillarFault in pillar_roots. In file_roots, it may still count as a missing file.
func (f *FS) unexpected(err error) error {
	if f.tree.isPillar {
		return pillarFault(err.Error())
	}
	return err
}

// isAbsent reports whether err only means that a root does not have a path. After any other
// error the search must stop, since the next root's file would be the wrong one.
func isAbsent(err error) bool {
	if errors.As(err, new(pillarFault)) {
		return false
	}
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	return !fromSystem || errors.Is(err, fs.ErrNotExist) ||
		errno == syscall.ENOTDIR || errno == syscall.ELOOP || errno == syscall.ENAMETOOLONG
}

// leavesRoot reports whether an error of os.Root is its own refusal of a link, which has no system error number.
func leavesRoot(err error) bool { return !errors.As(err, new(syscall.Errno)) }
