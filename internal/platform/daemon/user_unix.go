//go:build unix

package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"brine/internal/config"
	"brine/internal/platform/statedir"
)

// maxDarwinGroups is all that setgroups takes on macOS.
const maxDarwinGroups = 16

// account is a user that this process is to become.
type account struct {
	*user.User
	uid, gid int
	groups   []int
}

// Become switches the process permanently to the configured user. As root, it first gives that user the state folder
// and the log.
func (o Owner) Become() error {
	next, err := o.next()
	if next == nil {
		return err
	}
	if err := o.checkIdle(); err != nil {
		return err
	}
	if err := errors.Join(next.takeFolder(o.StateDir), next.takeLog(o.LogFile)); err != nil {
		return fmt.Errorf("cannot hand the daemon's files to the user %s: %w", o.User, err)
	}
	return next.assume()
}

// Rehearse is Become for a configuration check, and changes no file's owner: if the state folder belongs to root or
// is missing, the process stays root. With forRestart it refuses to change the user of a running daemon, since a
// rollback could not undo that.
func (o Owner) Rehearse(forRestart bool) error {
	next, err := o.next()
	if next == nil {
		return err
	}
	if info, err := os.Stat(o.StateDir); err == nil && !isRoots(info) {
		return next.assume()
	}
	if forRestart {
		return o.checkIdle()
	}
	return nil
}

func (o Owner) checkIdle() error {
	if info, err := os.Lstat(o.StateDir); err == nil && info.IsDir() && isRoots(info) {
		if _, held := statedir.Holder(o.StateDir, o.Daemon); held {
			return fmt.Errorf("user is %s, but the %s is running as root: stop it and start it again "+
				"through its service manager, or remove user", o.User, o.Daemon)
		}
	}
	return nil
}

// next returns the account to switch to, or nil if the process need not or cannot switch.
func (o Owner) next() (*account, error) {
	if o.User == "" {
		return nil, nil
	}
	found, err := user.Lookup(o.User)
	if err != nil {
		found, err = user.LookupId(o.User)
	}
	if err != nil {
		return nil, fmt.Errorf("user is %.80q, who is not in this host's own list of users: "+
			"create the account, or remove the key and set the user in the service", o.User)
	}
	next := &account{User: found}
	// Missing supplementary groups only reduce the user's rights.
	others, _ := found.GroupIds()
	var ids []int
	for _, text := range append([]string{found.Uid, found.Gid}, others...) {
		id, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("the user %s has the id %q, which is no number", o.User, text)
		}
		ids = append(ids, id)
	}
	next.uid, next.gid, next.groups = ids[0], ids[1], slices.Compact(ids[1:])
	switch os.Geteuid() {
	case next.uid:
		return nil, nil
	case 0:
		return next, nil
	default:
		return nil, fmt.Errorf("user is %s, but the %s was started as user %d, and only root can become another: "+
			"name the same user here and in the service, or remove the key", o.User, o.Daemon, os.Geteuid())
	}
}

func (a *account) assume() error {
	groups := a.groups
	if runtime.GOOS == "darwin" {
		groups = groups[:min(len(groups), maxDarwinGroups)]
	}
	err := errors.Join(syscall.Setgroups(groups), syscall.Setgid(a.gid), syscall.Setuid(a.uid),
		os.Setenv("HOME", a.HomeDir), os.Setenv("USER", a.Username), os.Setenv("LOGNAME", a.Username),
		os.Setenv(config.StartedByRoot, "1"))
	if err != nil {
		return fmt.Errorf("cannot become the user %s: %w", a.Username, err)
	}
	return nil
}

func isRoots(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Uid == 0
}

// hasOtherNames reports whether a file has other hard links, for which it may have to stay owned by root.
func hasOtherNames(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || !info.IsDir() && stat.Nlink > 1
}

// onlyRootWrites reports whether it is safe for root to change owners here. Where another user can write, a link
// could redirect the change to other files.
func onlyRootWrites(path string) bool { return config.CheckTrusted(path) == nil }

func (a *account) takeFolder(dir string) error {
	if !onlyRootWrites(dir) {
		return nil
	}
	if err := statedir.Create(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		info, err := root.Lstat(path)
		if err != nil || !isRoots(info) || hasOtherNames(info) {
			return err
		}
		return root.Lchown(path, a.uid, a.gid)
	})
	if err != nil {
		return err
	}
	// The folder comes last, so that the user cannot enter it meanwhile, and so that a crash restarts the handover.
	return root.Chown(".", a.uid, a.gid)
}

func (a *account) takeLog(path string) error {
	if path == "" || !onlyRootWrites(path) {
		return nil
	}
	dir := filepath.Dir(path)
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		return os.Chown(dir, a.uid, a.gid)
	}
	if err := CheckLog(path); err != nil {
		return err
	}
	// A device, such as /dev/null, stays as it is.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || hasOtherNames(info) {
		return err
	}
	return os.Chown(path, a.uid, a.gid)
}
