package safefs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"brine/minion/internal/system/users"
)

// modeBits are the bits that chmod sets.
const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// ErrNoModes is the error for reading or setting a mode on Windows.
var ErrNoModes = errors.New("files have no Unix mode on Windows: use icacls")

// Owner holds the ids of a user and a group. An empty id means no change.
type Owner struct {
	UID, GID string
}

// numbers gives -1, which means no change, for an empty id.
func (o Owner) numbers() (uid, gid int) {
	number := func(id string) int {
		if parsed, err := strconv.ParseUint(id, 10, 32); err == nil {
			return int(parsed)
		}
		return -1
	}
	return number(o.UID), number(o.GID)
}

// LookupOwner finds the ids for a user and a group, either of which may be empty.
func LookupOwner(ctx context.Context, users *users.Directory, user, group string) (owner Owner, err error) {
	if user != "" {
		if owner.UID, err = users.UserID(ctx, user); err != nil {
			return Owner{}, err
		}
	}
	if group != "" {
		owner.GID, err = users.GroupID(ctx, group)
	}
	return owner, err
}

// Info describes a file.
type Info struct {
	fs.FileInfo
	Owner
	Inode uint64
	// Changed is when the inode last changed, or on Windows when it was made.
	Accessed, Changed time.Time
}

// Node identifies a file, and is the same for all its hard links. It is zero on Windows.
type Node struct {
	Device, Inode, Links uint64
}

// Stat describes a file. A link whose target is missing is described itself.
func Stat(path string, followLinks bool) (Info, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Info{}, err
	}
	if followLinks {
		if followed, err := os.Stat(path); err == nil {
			info = followed
		}
	}
	owner, err := ownerOf(path, info)
	accessed, changed := timesOf(info)
	return Info{FileInfo: info, Owner: owner, Inode: NodeOf(info).Inode, Accessed: accessed, Changed: changed}, err
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsDirectory reports whether path leads to a directory.
func IsDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Kind is a type of file, as file.stats and file.find call it.
type Kind struct {
	Name, Letter string
}

// KindOf returns the type of a file that has the given mode.
func KindOf(mode fs.FileMode) Kind {
	switch {
	case mode.IsDir():
		return Kind{"dir", "d"}
	case mode&fs.ModeSymlink != 0:
		return Kind{"link", "l"}
	case mode&fs.ModeNamedPipe != 0:
		return Kind{"pipe", "p"}
	case mode&fs.ModeSocket != 0:
		return Kind{"socket", "s"}
	case mode&fs.ModeCharDevice != 0:
		return Kind{"char", "c"}
	case mode&fs.ModeDevice != 0:
		return Kind{"block", "b"}
	default:
		return Kind{"file", "f"}
	}
}

// specialBits pairs Go's mode bits with the system's.
func specialBits() map[fs.FileMode]uint64 {
	return map[fs.FileMode]uint64{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}
}

// FormatMode writes a mode as four octal digits.
func FormatMode(mode fs.FileMode) string {
	number := uint64(mode.Perm())
	for bit, octal := range specialBits() {
		if mode&bit != 0 {
			number |= octal
		}
	}
	return fmt.Sprintf("%04o", number)
}

// SetMode changes the mode of what path leads to.
func SetMode(path string, mode fs.FileMode) error {
	if isWindows {
		return ErrNoModes
	}
	return os.Chmod(path, mode)
}

// Access reports whether the minion may do one thing with a path: f (find it),
// r, w or x.
func Access(path, mode string) (bool, error) {
	if len(mode) != 1 || !strings.ContainsAny(mode, "frwx") {
		return false, fmt.Errorf("%.40q is not a mode of access: use f, r, w or x", mode)
	}
	return mayAccess(path, mode[0]) == nil, nil
}

// Touch sets a file's times, and creates it empty if it is missing.
func Touch(path string, accessed, modified time.Time) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		file, err := openRegular(context.Background(), path, os.O_WRONLY|os.O_CREATE)
		if err != nil {
			return err
		}
		if err := file.Close(); err != nil {
			return err
		}
	}
	return os.Chtimes(path, accessed, modified)
}
