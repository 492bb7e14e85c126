//go:build unix

package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// lookupTimeout bounds one question to a directory service.
	lookupTimeout = time.Minute
	// maxDarwinGroups is all that setgroups takes on macOS.
	maxDarwinGroups = 16
	// getentUnknownKey is the exit status of getent for a name that it lacks.
	getentUnknownKey = 2
)

var errUnknown = errors.New("not known on this host")

// lookupAccount finds the identity for a user, a group or both. A static binary
// cannot load the modules for LDAP and the like, so it asks getent and id, and
// reads the system's files only where those are missing.
func (r *Runner) lookupAccount(ctx context.Context, userName, groupName string) (*Account, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	tools := r.NewTree("user look-up")
	defer tools.Close()

	account := &Account{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
	var err error
	if userName != "" {
		if account, err = findUser(ctx, tools, userName); err != nil {
			return nil, fmt.Errorf("user %q: %w", userName, err)
		}
		if account.Groups, err = findGroupsOf(ctx, tools, account.Name); err != nil {
			return nil, fmt.Errorf("groups of user %q: %w", userName, err)
		}
	}
	if groupName != "" {
		if account.GID, err = findGroup(ctx, tools, groupName); err != nil {
			return nil, fmt.Errorf("group %q: %w", groupName, err)
		}
	}
	if os.Geteuid() != 0 && (int(account.UID) != os.Geteuid() || groupName != "" && int(account.GID) != os.Getegid()) {
		return nil, errors.New("only a minion that runs as root can run a command as another user or group")
	}
	return account, nil
}

func (a *Account) credential() *syscall.Credential {
	// The primary group goes first, since the BSDs take that entry for it.
	groups := []uint32{a.GID}
	for _, gid := range a.Groups {
		if !slices.Contains(groups, gid) {
			groups = append(groups, gid)
		}
	}
	if runtime.GOOS == "darwin" {
		groups = groups[:min(len(groups), maxDarwinGroups)]
	}
	return &syscall.Credential{Uid: a.UID, Gid: a.GID, Groups: groups}
}

func findUser(ctx context.Context, tools *Tree, name string) (*Account, error) {
	entry, err := getent(ctx, tools, "passwd", name)
	if errors.Is(err, ErrNotFound) {
		found, err := user.Lookup(name)
		if err != nil {
			return nil, err
		}
		entry = strings.Join([]string{found.Username, "", found.Uid, found.Gid, "", found.HomeDir, ""}, ":")
	} else if err != nil {
		return nil, err
	}
	return parsePasswd(entry)
}

// parsePasswd reads name:password:uid:gid:comment:home:shell.
func parsePasswd(entry string) (*Account, error) {
	fields := strings.Split(entry, ":")
	if len(fields) < 7 || fields[0] == "" {
		return nil, errors.New("its passwd entry lacks fields")
	}
	ids, err := parseIDs(fields[2:4])
	if err != nil {
		return nil, err
	}
	// Counted from the end, as a directory service may put colons in a comment.
	home, shell := fields[len(fields)-2], fields[len(fields)-1]
	return &Account{Name: fields[0], UID: ids[0], GID: ids[1], Home: cmp.Or(home, "/"), Shell: cmp.Or(shell, "/bin/sh")}, nil
}

func findGroupsOf(ctx context.Context, tools *Tree, name string) ([]uint32, error) {
	output, err := tools.Output(ctx, "id", "-G", "--", name)
	ids := strings.Fields(output)
	if errors.Is(err, ErrNotFound) {
		var found *user.User
		if found, err = user.Lookup(name); err == nil {
			ids, err = found.GroupIds()
		}
	}
	if err != nil {
		return nil, err
	}
	return parseIDs(ids)
}

func findGroup(ctx context.Context, tools *Tree, name string) (uint32, error) {
	entry, err := getent(ctx, tools, "group", name)
	if errors.Is(err, ErrNotFound) {
		found, err := user.LookupGroup(name)
		if err != nil {
			return 0, err
		}
		entry = "::" + found.Gid
	} else if err != nil {
		return 0, err
	}
	fields := strings.Split(entry, ":")
	if len(fields) < 3 {
		return 0, errors.New("its entry lacks fields")
	}
	ids, err := parseIDs(fields[2:3])
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

func getent(ctx context.Context, tools *Tree, database, name string) (string, error) {
	if strings.HasPrefix(name, "-") { // It would be read as an option.
		return "", errUnknown
	}
	output, err := tools.Output(ctx, "getent", database, name)
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Result.ExitCode == getentUnknownKey {
		return "", errUnknown
	}
	entry, _, _ := strings.Cut(output, "\n")
	return entry, err
}

func parseIDs(words []string) ([]uint32, error) {
	ids := make([]uint32, len(words))
	for i, word := range words {
		id, err := strconv.ParseInt(word, 10, 64)
		// macOS gives nobody -2. To the kernel, -1 means "stay as you are".
		if err != nil || id < -2 || id >= 1<<32-1 || id == -1 {
			return nil, fmt.Errorf("%q is not a valid id", word)
		}
		ids[i] = uint32(id)
	}
	return ids, nil
}
