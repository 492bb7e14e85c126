//go:build unix

package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxLinks bounds the symbolic links on the way to one file.
const maxLinks = 40

// prepareDir is needed only on Windows.
func prepareDir(string) error { return nil }

// CheckTrusted refuses an absolute path whose content anyone but root and this process's user could change:
// by writing it, or by replacing a folder or a link on the way to it. The path need not exist.
func CheckTrusted(path string) error {
	at, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// Even a sticky folder lets others add what is missing.
			return checkPart(at, false)
		case err != nil:
			return fmt.Errorf("cannot read the configuration: %w", err)
		case next == os.DevNull:
			return nil
		}
		if err := checkPart(next, len(rest) > 0); err != nil {
			return err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			at = next
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks {
			return fmt.Errorf("cannot follow the link %s; repair or remove it", next)
		}
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return nil
}

// checkPart lets a sticky folder such as /tmp be on the way, since nobody can replace another's entry there.
func checkPart(path string, onTheWay bool) error {
	info, err := os.Lstat(path)
	if err != nil {
		return fmt.Errorf("cannot read the configuration: %w", err)
	}
	const danger = "who could take over this daemon through its configuration"
	stat, ok := info.Sys().(*syscall.Stat_t)
	switch mode := info.Mode(); {
	case !ok:
		return fmt.Errorf("cannot tell who owns %s", path)
	case !isTrustedUser(int(stat.Uid)):
		return fmt.Errorf("%s belongs to user %d, %s; keep that elsewhere or, if all of this is yours, "+
			"give it to user %d",
			path, stat.Uid, danger, os.Geteuid())
	case mode&fs.ModeSymlink != 0, onTheWay && mode.IsDir() && mode&fs.ModeSticky != 0:
		return nil
	case mode&0o002 != 0, mode&0o020 != 0 && (!isPrivateGroup(int(stat.Gid)) || hasACL(path)):
		return fmt.Errorf("%s can be written by other users, %s; keep that elsewhere or, if all of this is yours, "+
			"close it with chmod go-w", path, danger)
	default:
		return nil
	}
}

func isTrustedUser(uid int) bool { return uid == 0 || uid == os.Geteuid() }

// hasACL reports whether a file has an access list. Its group bits then apply to every user whom the list names.
func hasACL(path string) bool {
	size, err := unix.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil && size > 0
}

// isPrivateGroup reports whether a group is root's or this user's own, and has nobody else in it.
// Systems that give each user such a group make new files writable by it.
func isPrivateGroup(gid int) bool {
	if gid != 0 && gid != os.Getegid() {
		return false
	}
	number := strconv.Itoa(gid)
	var trusted []string
	for _, user := range accountRecords("/etc/passwd") {
		if uid, err := strconv.Atoi(user[2]); err == nil && isTrustedUser(uid) {
			trusted = append(trusted, user[0])
		} else if user[3] == number {
			return false
		}
	}
	// A directory service may put anyone in a group that is not named or numbered after its user.
	isOwn := gid == 0 || gid == os.Geteuid()
	for _, group := range accountRecords("/etc/group") {
		if group[2] != number {
			continue
		}
		isOwn = isOwn || slices.Contains(trusted, group[0])
		for member := range strings.SplitSeq(group[3], ",") {
			if member != "" && !slices.Contains(trusted, member) {
				return false
			}
		}
	}
	return isOwn
}

// accountRecords returns the lines that have at least four fields. Package user cannot list a group's members.
func accountRecords(path string) (records [][]string) {
	// A container may have no such file, and then has no other users.
	content, _ := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= 4 {
			records = append(records, fields)
		}
	}
	return records
}
