package ssh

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
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/tool"
)

// keyFile is a file of keys, in a folder that its user may control.
type keyFile struct {
	path  string
	lines []string
	// account is nil for the system's file.
	account *proc.Account
	owner   safefs.IDs
	mode    fs.FileMode
	// old is the file that was read, if there was one.
	old fs.FileInfo
}

// openKeyFile reads the file that config names for the call's user. One that is missing is empty.
func openKeyFile(ctx context.Context, call *oldstate.Call, config string) (_ *keyFile, err error) {
	f := &keyFile{path: config, owner: safefs.KeepIDs(), mode: 0o644}
	if user := call.Text("user"); user != "" {
		if f.account, err = call.Tree.LookupUser(ctx, user); err != nil {
			return nil, err
		}
		if f.path, err = expand(config, f.account); err != nil {
			return nil, err
		}
		f.owner, f.mode = safefs.IDs{UID: int(f.account.UID), GID: int(f.account.GID)}, 0o600
	}
	if !filepath.IsAbs(f.path) {
		return nil, errors.New("without a user, config must be an absolute path")
	}
	if err := f.read(true); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return f, nil
}

func expand(config string, account *proc.Account) (string, error) {
	if strings.Contains(strings.NewReplacer("%%", "", "%h", "", "%u", "").Replace(config), "%") {
		return "", errors.New("config may hold %h, %u and %%, and no other %")
	}
	path := strings.NewReplacer("%%", "%", "%h", account.Home, "%u", account.Name).Replace(config)
	if !filepath.IsAbs(path) {
		return filepath.Join(account.Home, path), nil
	}
	return filepath.Clean(path), nil
}

// read follows one link, and only one that the minion's own user made.
func (f *keyFile) read(mayFollow bool) error {
	folder, err := safefs.OpenFolder(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	defer folder.Close()
	name := filepath.Base(f.path)
	entry, err := folder.Lstat(name)
	switch {
	case err != nil:
		return err
	case entry.Mode()&fs.ModeSymlink != 0 && mayFollow && safefs.IDsOf(entry).UID == os.Geteuid():
		target, err := folder.Readlink(name)
		if err != nil {
			return err
		}
		if now, err := folder.Lstat(name); err != nil || !os.SameFile(entry, now) || safefs.IDsOf(now) != safefs.IDsOf(entry) {
			return fmt.Errorf("%s was replaced while it was read", f.path)
		}
		if f.path = target; !filepath.IsAbs(target) {
			f.path = filepath.Join(folder.Name(), target)
		}
		return f.read(false)
	case !entry.Mode().IsRegular():
		return fmt.Errorf("%s is a link, or is otherwise not a regular file: remove it, or name the real file as config", f.path)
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

// openOld opens the very file that read found.
func (f *keyFile) openOld(folder *os.Root) (*os.File, error) {
	// Without blocking, in case a FIFO has just taken its place.
	old, err := folder.OpenFile(filepath.Base(f.path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := old.Stat(); err != nil || !os.SameFile(f.old, opened) {
		old.Close()
		return nil, fmt.Errorf("%s was replaced while it was read", f.path)
	}
	return old, nil
}

// keepAttributes keeps the ACL. Without it, the mode's middle bits would open the file to its group.
func (f *keyFile) keepAttributes(folder *os.Root, next *os.File) error {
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

// makeFolder gives a new folder to the user only if it is for that user alone.
func (f *keyFile) makeFolder() (*os.Root, error) {
	path := filepath.Dir(f.path)
	if f.account != nil {
		owner := safefs.IDs{UID: int(f.account.UID), GID: int(f.account.GID)}
		if rest, err := filepath.Rel(f.account.Home, path); err == nil && filepath.IsLocal(rest) && f.account.Home != "/" {
			if _, err := os.Stat(f.account.Home); err != nil {
				return nil, fmt.Errorf("the home of %s is missing: create it first: %w", f.account.Name, err)
			}
			return safefs.MakeFolder(path, 0o700, owner)
		}
	}
	return safefs.MakeFolder(path, 0o755, safefs.KeepIDs())
}

func (f *keyFile) save(ctx context.Context, tree *proc.Tree) error {
	folder, err := f.makeFolder()
	if err != nil {
		return err
	}
	defer folder.Close()
	if os.Geteuid() != 0 {
		f.owner = safefs.KeepIDs()
	}
	err = atomicfile.Target{Root: folder, Path: filepath.Base(f.path)}.Write(0o600, func(next *os.File) error {
		_, err := next.WriteString(strings.Join(append(slices.Clone(f.lines), ""), "\n"))
		return errors.Join(err, f.owner.Give(next), f.keepAttributes(folder, next), next.Chmod(f.mode))
	})
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	// Under SELinux, sshd reads only files with the right label. Elsewhere there is no such program.
	_, _ = tool.Query(ctx, tree, "restorecon", filepath.Dir(f.path), f.path)
	return nil
}
