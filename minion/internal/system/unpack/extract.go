package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"brine/internal/platform/atomicfile"
	"brine/minion/internal/system/safefs"
)

const (
	setID       = fs.ModeSetuid | fs.ModeSetgid
	allModeBits = fs.ModePerm | setID | fs.ModeSticky
)

// Style says what the extracted entries keep of the archive's.
type Style struct {
	// Resolve gives the ids of an entry's owner. If it is nil, entries are the minion's.
	Resolve func(Owner) safefs.IDs
	// Override wins over Resolve, in each id that is not -1.
	Override safefs.IDs
	// Mask has the bits that modes lose. PlainZipModes gives every entry of a zip 644 or 755.
	Mask          fs.FileMode
	PlainZipModes bool
	// Touch leaves out the archive's times.
	Touch bool
}

// Extract writes an archive that List has accepted, and returns the names of its entries. Nothing
// outside target can change. A folder that is there already keeps its owner and its mode.
// On success all is on the disk: later runs look only for names, and would take a short file for a whole one.
func (a Archive) Extract(ctx context.Context, target *os.Root, style Style) (names []string, err error) {
	e := extraction{target: target, Style: style, made: map[string]bool{".": false}}
	err = a.each(ctx, func(m member) error {
		if err := e.write(m); err != nil {
			return fmt.Errorf("cannot extract %.200q: %w", m.name, err)
		}
		if m.name != "." {
			names = append(names, m.name)
		}
		return nil
	})
	// Last and from the bottom up, since a folder's mode may forbid writing, and writing changes its time.
	slices.SortStableFunc(e.folders, func(a, b member) int { return strings.Compare(b.name, a.name) })
	for _, folder := range e.folders {
		err = errors.Join(err, e.finishFolder(folder))
	}
	if err != nil {
		return names, err
	}
	for folder := range e.made {
		e.unsynced.Add(filepath.Join(target.Name(), folder))
	}
	return names, e.unsynced.Sync()
}

type extraction struct {
	Style
	target *os.Root
	// made has the folders that exist, and whether this extraction made each.
	made     map[string]bool
	folders  []member
	unsynced safefs.Batch
}

func (e *extraction) write(m member) error {
	if err := e.makeFolder(path.Dir(m.name)); err != nil {
		return err
	}
	name := filepath.FromSlash(m.name)
	switch m.kind {
	case Folder:
		err := e.makeFolder(m.name)
		if e.made[m.name] {
			e.folders = append(e.folders, m)
		}
		return err
	case Symlink:
		return atomicfile.Target{Root: e.target, Path: name}.Replace(func(temporary string) error {
			if err := e.target.Symlink(m.link, temporary); err != nil {
				return err
			}
			owner, _ := e.attributes(m)
			return e.give(temporary, owner)
		})
	case hardLink:
		// Renaming one name of a file over another would leave both.
		if m.name == m.link {
			return nil
		}
		if err := e.target.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return e.target.Link(filepath.FromSlash(m.link), name)
	default:
		err := atomicfile.Target{Root: e.target, Path: name}.WriteUnsynced(0o600, func(file *os.File) error {
			if _, err := io.Copy(file, m.content); err != nil {
				return err
			}
			return errors.Join(e.setAttributes(file, m), e.unsynced.AddFile(file, filepath.Join(e.target.Name(), name)))
		})
		if err != nil {
			return err
		}
		return e.date(m)
	}
}

func (e *extraction) makeFolder(name string) error {
	if _, known := e.made[name]; known {
		return nil
	}
	if err := e.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	err := e.target.Mkdir(name, 0o755)
	e.made[name] = err == nil
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return e.give(name, e.Override)
}

func (e *extraction) give(name string, owner safefs.IDs) error {
	if owner == safefs.KeepIDs() {
		return nil
	}
	return e.target.Lchown(name, owner.UID, owner.GID)
}

func (e *extraction) finishFolder(m member) error {
	if runtime.GOOS == "windows" { // A folder has no mode there.
		return e.date(m)
	}
	folder, err := e.target.Open(m.name + "/.")
	if err != nil {
		return err
	}
	return errors.Join(e.setAttributes(folder, m), folder.Close(), e.date(m))
}

// setAttributes sets the owner first, since that clears setuid.
func (e *extraction) setAttributes(file *os.File, m member) error {
	owner, mode := e.attributes(m)
	if err := owner.Give(file); err != nil {
		return err
	}
	return file.Chmod(mode)
}

func (e *extraction) date(m member) error {
	if e.Touch {
		return nil
	}
	return e.target.Chtimes(m.name, time.Time{}, m.modified)
}

// attributes keeps setuid and setgid only on a file that gets the archive's own owner.
func (e *extraction) attributes(m member) (owner safefs.IDs, mode fs.FileMode) {
	packed := safefs.KeepIDs()
	if m.owner != nil && e.Resolve != nil {
		packed = e.Resolve(*m.owner)
	}
	owner, mode = packed, m.mode&allModeBits&^e.Mask
	if e.Override.UID != -1 {
		owner.UID = e.Override.UID
	}
	if e.Override.GID != -1 {
		owner.GID = e.Override.GID
	}
	switch {
	case e.PlainZipModes && m.owner == nil:
		mode = m.kind.plainMode()
	case m.kind == File && (owner != packed || packed.UID == -1 || packed.GID == -1):
		mode &^= setID
	}
	return owner, mode
}
