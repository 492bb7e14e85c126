package safefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/rawpath"
)

// Place is a name in a directory, where there may be a file. Where others could swap
// a directory on the way for a link, it is reached through open directories, so
// what was checked is what gets changed. Its methods follow no link.
type Place struct {
	// Path has no links, unless Info is one.
	Path string
	// Info is nil if there is nothing.
	Info fs.FileInfo

	batch *Batch
	// base is the nearest directory above that exists, and missing are those between it and name.
	base    string
	missing []string
	name    string
	// dir is base, once it is open. A borrowed one is closed by another Place.
	dir      *os.Root
	borrowed bool
	// exposed means that someone besides root could put something else here.
	exposed bool
}

func (p *Place) lstat(name string) (fs.FileInfo, error) {
	if p.dir == nil {
		return os.Lstat(rawpath.Join(p.base, name))
	}
	return p.dir.Lstat(name)
}

// look reads Info anew.
func (p *Place) look() (err error) {
	if p.Info, err = p.lstat(p.name); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return p.failure("look at", err)
}

// failure gives the whole path, where an open directory gives only the name.
func (p *Place) failure(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %s: %w", action, p.Path, atomicfile.WithoutPath(err))
}

// parent opens the directory that the place is in.
func (p *Place) parent() (*os.Root, error) {
	if len(p.missing) > 0 {
		return nil, fmt.Errorf("the directory %s does not exist", filepath.Dir(p.Path))
	}
	return p.openBase()
}

func (p *Place) openBase() (_ *os.Root, err error) {
	if p.dir == nil {
		p.dir, err = os.OpenRoot(p.base)
	}
	return p.dir, err
}

// enter opens the directory at the place.
func (p *Place) enter() (*os.Root, error) {
	parent, err := p.parent()
	if err != nil {
		return nil, err
	}
	dir, err := parent.OpenRoot(p.name)
	if err != nil {
		return nil, p.failure("open", err)
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(opened, p.Info) {
		return nil, errors.Join(err, dir.Close(), p.swapped())
	}
	return dir, nil
}

func (p *Place) swapped() error { return fmt.Errorf("%s was replaced meanwhile: try again", p.Path) }

// open opens the very file or directory that Info describes.
func (p *Place) open(flag int) (file *os.File, err error) {
	flag |= syscall.O_NONBLOCK | syscall.O_NOCTTY
	if p.dir == nil {
		file, err = os.OpenFile(p.Path, flag, 0)
	} else {
		file, err = p.dir.OpenFile(p.name, flag, 0)
	}
	if err != nil {
		return nil, p.failure("open", err)
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, p.Info) {
		return nil, errors.Join(err, file.Close(), p.swapped())
	}
	return file, nil
}

// Close releases the place.
func (p *Place) Close() {
	if p.dir != nil && !p.borrowed {
		_ = p.dir.Close() // Nothing was written through it.
	}
	p.dir = nil
}

// IsFile reports whether a regular file is there.
func (p *Place) IsFile() bool { return p.Info != nil && p.Info.Mode().IsRegular() }

// IsDirectory reports whether a directory is there.
func (p *Place) IsDirectory() bool { return p.Info != nil && p.Info.IsDir() }

// IsLink reports whether a symbolic link is there, or on Windows a junction.
func (p *Place) IsLink() bool {
	if p.Info != nil && p.Info.Mode()&fs.ModeIrregular != 0 {
		_, err := p.Target()
		return err == nil
	}
	return p.Info != nil && p.Info.Mode()&fs.ModeSymlink != 0
}

// HasParent reports whether the directory that the place is in exists.
func (p *Place) HasParent() bool { return len(p.missing) == 0 }

// Name returns the last part of Path.
func (p *Place) Name() string { return p.name }

// Target returns the text of a link.
func (p *Place) Target() (target string, err error) {
	if p.dir == nil {
		return os.Readlink(p.Path)
	}
	target, err = p.dir.Readlink(p.name)
	return target, p.failure("read the link", err)
}

// Open opens the regular file for reading, until ctx ends.
func (p *Place) Open(ctx context.Context) (io.ReadSeekCloser, error) {
	if p.Info == nil {
		return nil, p.failure("read", fs.ErrNotExist)
	} else if !p.IsFile() {
		return nil, notRegular(p.Path, p.Info)
	}
	file, err := p.open(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	regular, err := asRegular(ctx, file)
	if err != nil {
		return nil, err
	}
	return regular, nil
}

// Read returns the content of a regular file of at most limit bytes.
func (p *Place) Read(ctx context.Context, limit int64) (string, error) {
	file, err := p.Open(ctx)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readAll(file, p.Path, limit)
}

// Lock waits until no other job is editing the file, and then reads Info anew.
func (p *Place) Lock(ctx context.Context) (unlock func(), err error) {
	if unlock, err = lock(ctx, p.Path); err != nil || !p.HasParent() {
		return unlock, err
	}
	if err := p.look(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Sibling returns another place in the same directory, which lasts until p is closed.
func (p *Place) Sibling(name string) (*Place, error) {
	dir, err := p.parent()
	if err != nil {
		return nil, err
	}
	sibling := &Place{batch: p.batch, Path: rawpath.Join(p.base, name), base: p.base, name: name, dir: dir, borrowed: true, exposed: true}
	return sibling, sibling.look()
}
