package safefs

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/rawpath"
)

// MakeParents creates the directories that are missing above the place.
func (p *Place) MakeParents(rights Rights) error {
	for len(p.missing) > 0 {
		dir, err := p.openBase()
		if err != nil {
			return err
		}
		next := &Place{batch: p.batch, Path: rawpath.Join(p.base, p.missing[0]), base: p.base, name: p.missing[0], dir: dir}
		// Another job may have made it since.
		if err := next.MakeDirectory(rights); err != nil && (!errors.Is(err, fs.ErrExist) || next.look() != nil || !next.IsDirectory()) {
			return err
		}
		if dir, err = next.enter(); err != nil {
			return err
		}
		next.Close()
		p.dir, p.base, p.missing = dir, next.Path, p.missing[1:]
	}
	return nil
}

// MakeDirectory creates a directory where there is nothing.
func (p *Place) MakeDirectory(rights Rights) error {
	dir, err := p.parent()
	if err != nil {
		return err
	}
	perm := fs.ModePerm
	if rights.Mode != nil {
		perm = 0o700
	}
	if err := dir.Mkdir(p.name, perm); err != nil {
		return p.failure("create", err)
	}
	p.batch.note(p.base)
	if err = p.look(); err == nil && !p.IsDirectory() {
		return p.swapped()
	} else if err == nil {
		err = p.SetRights(rights)
	}
	if err != nil {
		_ = dir.Remove(p.name) // Or a second try would take it for finished.
	}
	return err
}

// Link atomically puts a symbolic link in the place of anything but a directory.
func (p *Place) Link(target string, owner Owner) error {
	dir, err := p.parent()
	if err != nil {
		return err
	}
	err = atomicfile.Target{Root: dir, Path: p.name}.Replace(func(temp string) error {
		if err := dir.Symlink(target, temp); err != nil || owner == (Owner{}) {
			return err
		}
		uid, gid := owner.numbers()
		return dir.Lchown(temp, uid, gid)
	})
	if err != nil {
		return p.failure("make the link", err)
	}
	p.batch.note(p.base)
	return p.look()
}

// Temporary returns an empty place beside p, for something that is to replace it.
func (p *Place) Temporary() (*Place, error) { return p.Sibling(atomicfile.TempName()) }

// ReplaceWith renames a sibling over the place.
func (p *Place) ReplaceWith(sibling *Place) error {
	if err := p.dir.Rename(sibling.name, p.name); err != nil {
		return p.failure("replace", err)
	}
	p.batch.note(p.base)
	return p.look()
}

// Remove deletes what is there, with all that is under it.
func (p *Place) Remove(ctx context.Context) error {
	if _, err := Removable(p.Path); err != nil {
		return err
	}
	dir, err := p.parent()
	if err != nil {
		return err
	}
	p.batch.note(p.base)
	if err := removeIn(ctx, dir, p.name); err != nil {
		return p.failure("remove", err)
	}
	p.Info = nil
	return nil
}

// SetTimes sets when what is there was last read and written.
func (p *Place) SetTimes(accessed, modified time.Time) error {
	dir, err := p.parent()
	if err != nil {
		return err
	}
	return p.failure("set the times of", dir.Chtimes(p.name, accessed, modified))
}

// Times returns when what is there was last read and written.
func (p *Place) Times() (accessed, modified time.Time) {
	accessed, _ = timesOf(p.Info)
	return accessed, p.Info.ModTime()
}

// MoveTo renames what is there. Unless it is a directory, it replaces a file at to.
// It takes the paths as they are now, so it does not hold against a swapped directory.
func (p *Place) MoveTo(ctx context.Context, to *Place) error {
	// A file that is not yet on the disk must not come to replace one that is.
	if err := p.batch.Sync(); err != nil {
		return err
	}
	p.batch.note(p.base)
	p.batch.note(to.base)
	if err := Move(ctx, p.Path, to.Path); err != nil {
		return err
	}
	p.Info = nil
	return nil
}
