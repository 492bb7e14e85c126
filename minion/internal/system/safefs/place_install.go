package safefs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"brine/internal/platform/atomicfile"
)

// Content is a file to be installed.
type Content struct {
	From io.ReadSeeker
	// Rights that are left out are those of Like, or else of the file that is replaced.
	Rights Rights
	// Like, unless nil, is the file that this is a backup of.
	Like *Place
	// Renewable says that the next run would mend the file, were a power cut to damage
	// it. If it replaces nothing, it is then synced with the batch, not on its own.
	Renewable bool
}

// Install puts a regular file in the place of anything but a directory. That is atomic,
// except for a file that can be written but not replaced, such as a bind mount.
func (p *Place) Install(ctx context.Context, content Content) error {
	err := p.replace(ctx, content)
	if p.IsFile() && content.Like == nil && cannotReplace(err) {
		err = p.overwrite(content)
	}
	if err != nil {
		return p.failure("write", err)
	}
	return p.look()
}

func (p *Place) replace(ctx context.Context, content Content) error {
	dir, err := p.parent()
	if err != nil {
		return err
	}
	model := content.Like
	if model == nil && p.IsFile() {
		model = p
	}
	rights := content.Rights
	if model != nil {
		owner, mode := model.with(rights)
		rights = Rights{owner, &mode}
	} else if rights.Mode == nil && rights.Owner.GID != "" {
		// The file must be closed to its first group, so its mode has to be known.
		if rights.Mode, err = defaultMode(dir); err != nil {
			return err
		}
	}
	perm := fs.FileMode(0o666)
	if rights.Mode != nil {
		perm = 0o600
	}
	// A later sync has to open the file again, and on Windows for writing.
	syncLater := content.Renewable && p.Info == nil && !isWindows && (rights.Mode == nil || *rights.Mode&0o400 != 0)
	err = atomicfile.Target{Root: dir, Path: p.name}.WriteUnsynced(perm, func(temp *os.File) error {
		err := fill(temp, content, rights, model)
		if err == nil && syncLater {
			startWriting(temp)
		} else if err == nil {
			err = temp.Sync()
		}
		return errors.Join(err, ctx.Err())
	})
	if err != nil {
		return err
	}
	if syncLater {
		p.batch.note(p.Path)
	}
	p.batch.note(p.base)
	return nil
}

// defaultMode returns the mode that the umask, or the directory's ACL, gives a new file.
func defaultMode(dir *os.Root) (*fs.FileMode, error) {
	name := atomicfile.TempName()
	probe, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	info, err := probe.Stat()
	if err = errors.Join(err, probe.Close(), dir.Remove(name)); err != nil {
		return nil, err
	}
	return new(info.Mode().Perm()), nil
}

func fill(temp *os.File, content Content, rights Rights, model *Place) (err error) {
	if isWindows && model != nil {
		err = copyOwner(temp, model.Path, model.Info)
	} else if rights.Owner != (Owner{}) {
		err = temp.Chown(rights.Owner.numbers())
	}
	if content.Like != nil && errors.Is(err, fs.ErrPermission) {
		// A backup that cannot be given away stays the minion's own.
		rights.Mode = new(*rights.Mode & 0o700)
	} else if err != nil {
		return err
	}
	if _, err := io.Copy(temp, content.From); err != nil {
		return err
	}
	// These come last, since a write clears set-id bits and capabilities.
	if model != nil {
		if err := copyAttributes(temp, model.Path, *rights.Mode); err != nil {
			return err
		}
	}
	if rights.Mode == nil {
		return nil
	}
	return temp.Chmod(*rights.Mode)
}

func (p *Place) overwrite(content Content) error {
	if _, err := content.From.Seek(0, io.SeekStart); err != nil {
		return err
	}
	to, err := p.open(os.O_WRONLY)
	if err != nil {
		return err
	}
	// The new content must not be read under the old rights, and nothing is lost if they cannot be set.
	if err = p.SetRights(content.Rights); err == nil {
		err = to.Truncate(0)
	}
	if err == nil {
		_, err = io.Copy(to, content.From)
	}
	if err == nil {
		err = syncIfAble(to)
	}
	return errors.Join(err, to.Close())
}
