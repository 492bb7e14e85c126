// Package users looks up the host's users and groups. It changes nothing.
//
// A job gets its Directory from proc's Tree.Users. UserID, GroupID, UserName,
// GroupName and Home translate between names and ids on every system. There an
// id is text, as in os/user: a number, or a SID on Windows. User, Group and
// their relatives return whole entries, on Unix only.
//
// A static binary cannot load the modules for LDAP and other name services, so
// a Directory asks the programs getent and id. Where those are missing, it
// reads the files in /etc.
package users

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	// getentNotFound is getent's exit status when some key has no entry.
	getentNotFound = 2
	// maxDatabaseSize bounds /etc/passwd and the other files of accounts.
	maxDatabaseSize = 32 << 20
	// entriesTimeout bounds one run of getent or id, which may list a whole directory service.
	entriesTimeout = 10 * time.Minute
)

var (
	// ErrNotFound is in the error for a user or group that does not exist.
	ErrNotFound = errors.New("does not exist")
	// ErrNoProgram is a Runner's error for a program that is not installed.
	ErrNoProgram = errors.New("the program is not installed")
)

// Runner runs a program in the C locale, and returns its stdout and its exit
// status. Any status but 0 comes with an error. It is a function because
// package proc itself needs this package, to run a command as another user.
type Runner func(ctx context.Context, timeout time.Duration, argv ...string) (stdout string, status int, err error)

// Directory looks up accounts. It serves one job, and is not safe for concurrent use.
type Directory struct {
	// Run runs getent and id. If it is nil, only local accounts are known.
	Run Runner
	// Root, unless empty, is a folder that holds another system. The methods
	// that return entries then read that system's files.
	Root string
	// IDs, unless nil, keeps the answers of UserID and GroupID for later Directories.
	IDs *Cache

	names map[key]string
}

// key is a name or an id in the database passwd or group.
type key struct{ database, text string }

func (d *Directory) run(ctx context.Context, timeout time.Duration, argv ...string) (string, int, error) {
	if d.Run == nil || d.Root != "" {
		return "", 0, ErrNoProgram
	}
	return d.Run(ctx, timeout, argv...)
}

// entries returns the lines for some names or ids, or all lines if there are no keys.
func (d *Directory) entries(
	ctx context.Context, timeout time.Duration, database string, keys ...string,
) (string, error) {
	if runtime.GOOS == "windows" || slices.ContainsFunc(keys, isBadKey) {
		return "", nil
	}
	output, status, err := d.run(ctx, timeout, append([]string{"getent", database}, keys...)...)
	switch {
	case status == getentNotFound:
		return output, nil
	case !errors.Is(err, ErrNoProgram):
		return output, err
	case runtime.GOOS == "darwin" && d.Root == "" && len(keys) == 1:
		return darwinEntry(database, keys[0]), nil
	}
	content, err := d.ReadDatabase(database)
	if err != nil || len(keys) == 0 {
		return content, err
	}
	var found strings.Builder
	for line := range strings.Lines(content) {
		fields := EntryFields(line)
		if len(fields) > 2 && (slices.Contains(keys, fields[0]) || slices.Contains(keys, fields[2])) {
			found.WriteString(line)
		}
	}
	return found.String(), nil
}

// isBadKey finds what getent would misread: an option, or a number so large
// that it wraps around to another id, perhaps root's.
func isBadKey(key string) bool {
	_, isID := parseID(strings.TrimSpace(key))
	return strings.HasPrefix(strings.TrimSpace(key), "-") || !isID && strings.Trim(key, " +0123456789") == ""
}

// darwinEntry asks the C library, since macOS has no getent and keeps its accounts outside /etc.
func darwinEntry(database, name string) string {
	if database == "group" {
		if found, err := user.LookupGroup(name); err == nil {
			return found.Name + "::" + found.Gid
		}
	} else if found, err := user.Lookup(name); err == nil {
		return strings.Join([]string{found.Username, "", found.Uid, found.Gid, "", found.HomeDir, ""}, ":")
	}
	return ""
}

// ReadDatabase returns the content of a file of accounts in /etc, such as "shadow".
func (d *Directory) ReadDatabase(database string) (string, error) {
	open := os.Open
	if d.Root != "" {
		// A link in another system must not lead to this one's files.
		open = func(name string) (*os.File, error) { return os.OpenInRoot(d.Root, name[1:]) }
	}
	file, err := open("/etc/" + database)
	if err != nil {
		return "", fmt.Errorf("cannot read the accounts in %s: %w", cmp.Or(d.Root, "/"), err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxDatabaseSize+1))
	if len(content) > maxDatabaseSize {
		return "", fmt.Errorf("%s has more than %d bytes", file.Name(), maxDatabaseSize)
	}
	return string(content), err
}

// Users lists the users of every name service that allows it.
func (d *Directory) Users(ctx context.Context) ([]User, error) {
	text, err := d.entries(ctx, entriesTimeout, "passwd")
	return parseUsers(text), err
}

// Groups lists the groups of every name service that allows it.
func (d *Directory) Groups(ctx context.Context) ([]Group, error) {
	text, err := d.entries(ctx, entriesTimeout, "group")
	return parseGroups(text), err
}

// User finds a user by name or id.
func (d *Directory) User(ctx context.Context, key string) (User, error) {
	text, err := d.entries(ctx, entriesTimeout, "passwd", key)
	if found := parseUsers(text); err == nil && len(found) > 0 {
		return found[0], nil
	}
	return User{}, cmp.Or(err, fmt.Errorf("the user %q %w", key, ErrNotFound))
}

// Group finds a group by name or id.
func (d *Directory) Group(ctx context.Context, key string) (Group, error) {
	text, err := d.entries(ctx, entriesTimeout, "group", key)
	if found := parseGroups(text); err == nil && len(found) > 0 {
		return found[0], nil
	}
	return Group{}, cmp.Or(err, fmt.Errorf("the group %q %w", key, ErrNotFound))
}
