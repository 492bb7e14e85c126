package sshkeys

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"brine/internal/platform/atomicfile"
	"brine/minion/internal/fetch"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/tool"
)

// File is a file of keys, in a folder that its user may control.
type File struct {
	Path  string
	lines []string
	// account is nil for the system's file.
	account *proc.Account
	owner   safefs.IDs
	mode    fs.FileMode
	// old is the file that was read, if there was one.
	old fs.FileInfo
}

// CheckPath returns an error if Open cannot use config as the path of a user's file.
func CheckPath(user, config string) error {
	switch {
	case user == "" && !filepath.IsAbs(config):
		return errors.New("without a user, config must be an absolute path")
	case user != "" && strings.Contains(strings.NewReplacer("%%", "", "%h", "", "%u", "").Replace(config), "%"):
		return errors.New("config may hold %h, %u and %%, and no other %")
	}
	return nil
}

// Open reads a user's file, or the system's if user is empty. A missing file is read as an empty one.
// A user's config is relative to the home, and may hold %h, %u and %% as in sshd_config.
func Open(ctx context.Context, tree *proc.Tree, user, config string) (_ *File, err error) {
	if err := CheckPath(user, config); err != nil {
		return nil, err
	}
	f := &File{Path: config, owner: safefs.KeepIDs(), mode: 0o644}
	if user != "" {
		if f.account, err = tree.LookupUser(ctx, user); err != nil {
			return nil, err
		}
		f.Path = expand(config, f.account)
		f.owner, f.mode = safefs.IDs{UID: int(f.account.UID), GID: int(f.account.GID)}, 0o600
	}
	if !filepath.IsAbs(f.Path) {
		return nil, fmt.Errorf("the home of %s is not an absolute path, so config must be one", user)
	}
	if err := f.read(true); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return f, nil
}

func expand(config string, account *proc.Account) string {
	path := strings.NewReplacer("%%", "%", "%h", account.Home, "%u", account.Name).Replace(config)
	if !filepath.IsAbs(path) {
		return filepath.Join(account.Home, path)
	}
	return filepath.Clean(path)
}

// read loads the file. It follows at most one symbolic link, and only if the minion's own user owns the link.
func (f *File) read(mayFollow bool) error {
	folder, err := safefs.OpenFolder(filepath.Dir(f.Path))
	if err != nil {
		return err
	}
	defer folder.Close()
	name := filepath.Base(f.Path)
	entry, err := folder.Lstat(name)
	switch {
	case err != nil:
		return err
	case entry.Mode()&fs.ModeSymlink != 0 && mayFollow && safefs.IDsOf(entry).UID == os.Geteuid():
		target, err := folder.Readlink(name)
		if err != nil {
			return err
		}
		now, err := folder.Lstat(name)
		if err != nil || !os.SameFile(entry, now) || safefs.IDsOf(now) != safefs.IDsOf(entry) {
			return fmt.Errorf("%s was replaced while it was read", f.Path)
		}
		if f.Path = target; !filepath.IsAbs(target) {
			f.Path = filepath.Join(folder.Name(), target)
		}
		return f.read(false)
	case !entry.Mode().IsRegular():
		return fmt.Errorf("%s is a link, or is otherwise not a regular file: "+
			"remove it, or name the real file as config", f.Path)
	}

	f.old = entry
	old, err := f.openOld(folder)
	if err != nil {
		f.old = nil
		return err
	}
	data, err := fetch.ReadAll(old)
	for line := range strings.Lines(string(data)) {
		f.lines = append(f.lines, strings.TrimSuffix(line, "\n"))
	}
	f.owner, f.mode = safefs.IDsOf(entry), entry.Mode().Perm()
	return err
}

// openOld opens the file that read found, and fails if another has taken its place.
func (f *File) openOld(folder *os.Root) (*os.File, error) {
	// Without blocking, in case a FIFO has just taken its place.
	old, err := folder.OpenFile(filepath.Base(f.Path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := old.Stat(); err != nil || !os.SameFile(f.old, opened) {
		old.Close()
		return nil, fmt.Errorf("%s was replaced while it was read", f.Path)
	}
	return old, nil
}

// keepAttributes copies the ACL and other extended attributes to the new file.
// With an ACL the mode's group bits are its mask, so losing the ACL would grant those rights to the group.
func (f *File) keepAttributes(folder *os.Root, next *os.File) error {
	if f.old == nil {
		return nil
	}
	old, err := f.openOld(folder)
	if err != nil {
		return err
	}
	defer old.Close()
	return safefs.KeepAttributes(next, old, f.mode)
}

// makeFolder creates the file's folder. The user owns it only if it is inside the user's home.
func (f *File) makeFolder() (*os.Root, error) {
	path := filepath.Dir(f.Path)
	if f.account != nil {
		owner := safefs.IDs{UID: int(f.account.UID), GID: int(f.account.GID)}
		rest, err := filepath.Rel(f.account.Home, path)
		if err == nil && filepath.IsLocal(rest) && f.account.Home != "/" {
			if _, err := os.Stat(f.account.Home); err != nil {
				return nil, fmt.Errorf("the home of %s is missing: create it first: %w", f.account.Name, err)
			}
			return safefs.MakeFolder(path, 0o700, owner)
		}
	}
	return safefs.MakeFolder(path, 0o755, safefs.KeepIDs())
}

// Save replaces the file atomically, and keeps its owner, mode and attributes.
func (f *File) Save(ctx context.Context, tree *proc.Tree) error {
	folder, err := f.makeFolder()
	if err != nil {
		return err
	}
	defer folder.Close()
	if os.Geteuid() != 0 {
		f.owner = safefs.KeepIDs()
	}
	err = atomicfile.Target{Root: folder, Path: filepath.Base(f.Path)}.Write(0o600, func(next *os.File) error {
		_, err := next.WriteString(strings.Join(append(slices.Clone(f.lines), ""), "\n"))
		return errors.Join(err, f.owner.Give(next), f.keepAttributes(folder, next), next.Chmod(f.mode))
	})
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	// Under SELinux, sshd reads only files with the right label. Elsewhere there is no such program.
	_, _ = tool.Query(ctx, tree, "restorecon", filepath.Dir(f.Path), f.Path)
	return nil
}
