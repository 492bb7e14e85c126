//go:build unix

package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"brine/minion/internal/system/users"
)

const (
	// lookupTimeout bounds one question to a directory service.
	lookupTimeout = time.Minute
	// maxDarwinGroups is all that setgroups takes on macOS.
	maxDarwinGroups = 16
)

// lookupAccount finds the identity for a user, a group or both.
func (r *Runner) lookupAccount(ctx context.Context, userName, groupName string) (*Account, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	tools := r.NewTree("user look-up")
	defer tools.Close()

	account := &Account{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
	var err error
	if userName != "" {
		if account, err = findUser(ctx, tools.Users(), userName); err != nil {
			return nil, err
		}
	}
	if groupName != "" {
		group, err := tools.Users().Group(ctx, groupName)
		if err != nil {
			return nil, lookupError("group", groupName, err)
		}
		account.GID = uint32(group.GID)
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

func findUser(ctx context.Context, directory *users.Directory, name string) (*Account, error) {
	user, err := directory.User(ctx, name)
	if err != nil {
		return nil, lookupError("user", name, err)
	}
	groups, err := directory.GroupIDsOf(ctx, user)
	if err != nil {
		return nil, lookupError("groups of user", name, err)
	}
	account := &Account{
		Name: user.Name, UID: uint32(user.UID), GID: uint32(user.GID),
		Home: cmp.Or(user.Home, "/"), Shell: cmp.Or(user.Shell, "/bin/sh"),
	}
	for _, gid := range groups {
		account.Groups = append(account.Groups, uint32(gid))
	}
	return account, nil
}

func lookupError(kind, name string, err error) error {
	if errors.Is(err, users.ErrNotFound) {
		return fmt.Errorf("%s %q: not known on this host", kind, name)
	}
	return fmt.Errorf("%s %q: %w", kind, name, err)
}
