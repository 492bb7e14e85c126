// Package atomicfile replaces files so that a reader, or a restart after a
// power cut, sees the old content or the new, never a part of either.
//
// Write stores one of Brine's own small files. Target is the general form: it
// takes content of any size, and can work inside an open directory. For a
// user's files, whose links, owners and modes matter, use the minion's safefs,
// which is built on Target.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Write replaces the file at path with data. The file gets the mode perm
// whatever the umask, and is at no time open to more people than perm allows.
// A symbolic link at path is replaced, not followed.
func Write(path string, data []byte, perm fs.FileMode) error {
	err := Target{Path: path}.Write(perm, func(file *os.File) error {
		if _, err := file.Write(data); err != nil {
			return err
		}
		return file.Chmod(perm)
	})
	if err != nil {
		return fmt.Errorf("write %s: %w", path, WithoutPath(err))
	}
	return nil
}

// Target is a name that is to be given to a new file. A link that has the name,
// hard or symbolic, is replaced and never written through.
type Target struct {
	// Root, unless nil, is the directory that Path is relative to and cannot leave.
	Root *os.Root
	Path string
}

// Write replaces the target with a regular file, and waits until that is on the
// disk. The file is created with perm less the umask. fill gives it its content,
// and may set its owner and mode. If fill fails, the target stays as it was.
func (t Target) Write(perm fs.FileMode, fill func(*os.File) error) error {
	err := t.WriteUnsynced(perm, func(file *os.File) error {
		if err := fill(file); err != nil {
			return err
		}
		return file.Sync()
	})
	if err != nil {
		return err
	}
	dir, _ := filepath.Split(t.Path)
	// A directory may allow writing but not reading, and some file systems cannot sync one.
	if err := syncDir(t.files(), dir+"."); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// WriteUnsynced is Write for a caller that syncs the file and its directory
// itself, in order to sync many at once.
func (t Target) WriteUnsynced(perm fs.FileMode, fill func(*os.File) error) error {
	return t.Replace(func(temp string) error {
		file, err := t.files().OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return err
		}
		err = fill(file)
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
		return err
	})
}

// Replace has create make something, such as a link, at a temporary path beside
// the target, and then renames it over the target. It syncs nothing.
func (t Target) Replace(create func(temp string) error) error {
	// The path is not cleaned, since "link/.." is not where the link is.
	dir, _ := filepath.Split(t.Path)
	temp := dir + TempName()
	err := create(temp)
	if err == nil {
		err = t.files().Rename(temp, t.Path)
	}
	if err != nil {
		_ = t.files().Remove(temp) // The first failure is the one to report.
	}
	return err
}

// TempName returns a random name for a temporary file. It leaves out the name
// of the target, which may already be as long as a name can be.
func TempName() string { return ".tmp-" + rand.Text() }

// fileSystem is an *os.Root, or the whole host.
type fileSystem interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Rename(from, to string) error
	Remove(name string) error
}

func (t Target) files() fileSystem {
	if t.Root != nil {
		return t.Root
	}
	return host{}
}

type host struct{}

func (host) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
func (host) Rename(from, to string) error { return os.Rename(from, to) }
func (host) Remove(name string) error     { return os.Remove(name) }

// WithoutPath returns the cause of a file error without its path, for a message
// that names the target: a temporary file's name means nothing to a user.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// SyncDir makes the creation, renaming or removal of files in dir durable.
// It does nothing on Windows, which cannot sync a directory.
func SyncDir(dir string) error { return syncDir(host{}, dir) }

func syncDir(files fileSystem, dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := files.OpenFile(dir, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
