package safefs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
)

const setID = fs.ModeSetuid | fs.ModeSetgid

// Rights are the owner and the mode that a file is to have. What is left out stays as
// it is, and a new file's mode is then left to the umask.
type Rights struct {
	Owner Owner
	Mode  *fs.FileMode
}

// Owner returns the owner of what is there. It is empty on Windows.
func (p *Place) Owner() Owner { return unixOwner(p.Info) }

// Mode returns the bits of what is there that chmod sets.
func (p *Place) Mode() fs.FileMode { return p.Info.Mode() & modeBits }

// Lacks returns those of the rights that what is there does not have. A link has no mode.
func (p *Place) Lacks(wanted Rights) Rights {
	owner := p.Owner()
	if wanted.Owner.UID == owner.UID {
		wanted.Owner.UID = ""
	}
	if wanted.Owner.GID == owner.GID {
		wanted.Owner.GID = ""
	}
	if wanted.Mode != nil && (*wanted.Mode == p.Mode() || p.IsLink()) {
		wanted.Mode = nil
	}
	return wanted
}

// with returns the owner and mode that what is there ends with. A file that changes
// hands loses its set-id bits, or a user's own program would come to run as another.
func (p *Place) with(wanted Rights) (Owner, fs.FileMode) {
	old, mode := p.Owner(), p.Mode()
	owner := Owner{cmp.Or(wanted.Owner.UID, old.UID), cmp.Or(wanted.Owner.GID, old.GID)}
	if wanted.Mode != nil {
		mode = *wanted.Mode
	} else if owner != old && !p.IsDirectory() {
		mode &^= setID
	}
	return owner, mode
}

// CopiedRights returns the rights for a copy of what is there, which is to have another owner.
func (p *Place) CopiedRights(owner Owner) Rights {
	if isWindows {
		return Rights{}
	}
	_, mode := p.with(Rights{Owner: owner})
	return Rights{owner, &mode}
}

// SetRights changes the owner and mode of what is there. At no time is it
// open to someone whom neither the old rights nor the new allow.
func (p *Place) SetRights(wanted Rights) error {
	lacking := p.Lacks(wanted)
	if lacking == (Rights{}) {
		return nil
	}
	dir, err := p.parent()
	if err != nil {
		return err
	}
	chown := func(uid, gid int) error { return dir.Lchown(p.name, uid, gid) }
	chmod := func(mode fs.FileMode) error { return dir.Chmod(p.name, mode) }
	if p.IsLink() {
		chmod = func(fs.FileMode) error { return nil }
	} else if p.IsFile() || p.IsDirectory() {
		// A minion that is not root may own what it cannot open.
		if file, err := p.open(os.O_RDONLY); err == nil {
			defer file.Close()
			chown, chmod = file.Chown, file.Chmod
		} else if !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	_, mode := p.with(wanted)
	if lacking.Owner != (Owner{}) {
		if both := mode & p.Mode(); both != p.Mode() {
			err = chmod(both)
		}
		if err == nil {
			err = chown(lacking.Owner.numbers())
		}
		if err != nil {
			return p.failure("change the owner of", err)
		}
	}
	if lacking.Mode != nil || mode&setID != 0 {
		if err := chmod(mode); err != nil {
			return p.failure("change the mode of", err)
		}
	}
	return p.look()
}
