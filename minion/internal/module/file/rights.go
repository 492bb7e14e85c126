package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"

	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

const isWindows = runtime.GOOS == "windows"

// noSuchID stands, in a test run, for an account that an earlier state may create. No file has it.
const noSuchID = "unknown"

// rights are an owner and a mode, with the names that the state gave.
type rights struct {
	safefs.Rights
	user, group string
}

func (r rights) withMode(mode *fs.FileMode) rights {
	r.Mode = mode
	return r
}

// parents returns the rights for the directories above a file. Unless
// given, their mode lets in everyone who may do anything with the file.
func (r rights) parents(mode *fs.FileMode) safefs.Rights {
	if mode == nil && r.Mode != nil {
		mode = new(r.Mode.Perm())
		for _, class := range []fs.FileMode{0o700, 0o070, 0o007} {
			if *mode&class != 0 {
				*mode |= class & 0o111
			}
		}
	}
	return safefs.Rights{Owner: r.Owner, Mode: mode}
}

func privateDirectory() safefs.Rights {
	if isWindows {
		return safefs.Rights{}
	}
	return safefs.Rights{Mode: new(fs.FileMode(0o700))}
}

// describe adds the rights that a file lacks to changes.
func (r rights) describe(changes *value.Map, lacking safefs.Rights) *value.Map {
	if lacking.Owner.UID != "" {
		changes.Set("user", nameOrNumber(r.user))
	}
	if lacking.Owner.GID != "" {
		changes.Set("group", nameOrNumber(r.group))
	}
	if lacking.Mode != nil {
		changes.Set("mode", value.Text(safefs.FormatMode(*lacking.Mode)))
	}
	return changes
}

// unlikeOurs leaves out the owner that a new file has anyway.
func unlikeOurs(rights safefs.Rights) safefs.Rights {
	if rights.Owner.UID == strconv.Itoa(os.Geteuid()) {
		rights.Owner.UID = ""
	}
	if rights.Owner.GID == strconv.Itoa(os.Getegid()) {
		rights.Owner.GID = ""
	}
	return rights
}

func nameOrNumber(account string) value.Value {
	if number, err := strconv.ParseUint(account, 10, 32); err == nil {
		return value.Int(number)
	}
	return value.TextOrBytes(account)
}

// enforce gives what is at a place its rights, and returns the changes.
func (t *task) enforce(place *safefs.Place, wanted rights) (*value.Map, error) {
	lacking := place.Lacks(wanted.Rights)
	if !t.Test {
		if err := place.SetRights(wanted.Rights); err != nil {
			return nil, err
		}
	}
	return wanted.describe(value.NewMap(), lacking), nil
}

func notOnWindows(argument string) error {
	return fmt.Errorf("%s is not applied on Windows: leave it out there, and set the access list with icacls", argument)
}

// mode reads an argument that is a mode. It gives nil if there is none.
func (t *task) mode(name string) (*fs.FileMode, error) {
	word := t.optional(name)
	if word == "" {
		return nil, nil
	} else if isWindows {
		return nil, notOnWindows(name)
	}
	mode, err := parseMode(word)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &mode, nil
}

// owner reads the arguments user and group.
func (t *task) owner(ctx context.Context) (wanted rights, err error) {
	wanted.user, wanted.group = cmp.Or(t.optional("user"), t.optional("owner")), t.optional("group")
	if t.Has("owner") {
		t.warn("the argument owner should be called user")
	}
	if wanted.user == "" && wanted.group == "" {
		return wanted, nil
	} else if isWindows {
		return wanted, notOnWindows("a user or group")
	}
	var userErr, groupErr error
	wanted.Owner.UID, userErr = t.accountID(ctx, wanted.user, t.users.UserID)
	wanted.Owner.GID, groupErr = t.accountID(ctx, wanted.group, t.users.GroupID)
	return wanted, errors.Join(userErr, groupErr)
}

// withDefaultOwner fills in the minion's user, and the user's primary group.
func (t *task) withDefaultOwner(ctx context.Context, wanted rights) rights {
	if isWindows {
		return wanted
	}
	if wanted.user == "" {
		wanted.Owner.UID = strconv.Itoa(os.Geteuid())
		wanted.user = t.users.UserName(ctx, wanted.Owner.UID)
	}
	if wanted.group == "" && wanted.Owner.UID != noSuchID {
		if wanted.Owner.GID = t.users.PrimaryGroup(ctx, wanted.Owner.UID); wanted.Owner.GID != "" {
			wanted.group = t.users.GroupName(ctx, wanted.Owner.GID)
		}
	}
	return wanted
}

func (t *task) accountID(
	ctx context.Context, name string, lookUp func(context.Context, string) (string, error),
) (string, error) {
	if name == "" {
		return "", nil
	}
	id, err := lookUp(ctx, name)
	if err != nil && t.Test {
		t.warn(err.Error())
		return noSuchID, nil
	}
	return id, err
}
