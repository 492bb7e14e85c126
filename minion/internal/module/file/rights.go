package file

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

const isWindows = runtime.GOOS == "windows"

// noSuchID stands in a plan for an account that an earlier state may create. No file has it.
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
		changes.Set("user", numberOrText(r.user))
	}
	if lacking.Owner.GID != "" {
		changes.Set("group", numberOrText(r.group))
	}
	if lacking.Mode != nil {
		changes.Set("mode", value.Text(safefs.FormatMode(*lacking.Mode)))
	}
	return changes
}

// unlikeOurs leaves out the user and group if they are the minion's own, which a new file has anyway.
func unlikeOurs(rights safefs.Rights) safefs.Rights {
	if rights.Owner.UID == strconv.Itoa(os.Geteuid()) {
		rights.Owner.UID = ""
	}
	if rights.Owner.GID == strconv.Itoa(os.Getegid()) {
		rights.Owner.GID = ""
	}
	return rights
}

// lackedBy returns the changes that would give what is at a place these rights, or nil if it has them.
func (r rights) lackedBy(place *safefs.Place) *value.Map {
	lacking := place.Lacks(r.Rights)
	if lacking == (safefs.Rights{}) {
		return nil
	}
	return r.describe(value.NewMap(), lacking)
}

// enforce is the step that gives what is at a place these rights.
func (r rights) enforce(_ context.Context, place *safefs.Place) (*value.Map, error) {
	if place.Info == nil {
		return nil, fmt.Errorf("%s was removed meanwhile: try again", place.Path)
	}
	changes := r.lackedBy(place)
	if err := place.SetRights(r.Rights); err != nil {
		return nil, err
	}
	return changes, nil
}

// planRights returns no step if what is at a place has the rights.
func planRights(place *safefs.Place, wanted rights) (pending *value.Map, apply step) {
	if pending = wanted.lackedBy(place); pending == nil {
		return nil, nil
	}
	return pending, wanted.enforce
}

func notOnWindows(argument string) error {
	return fmt.Errorf("%s is not applied on Windows: leave it out there, and set the access list with icacls", argument)
}

// modeBits returns nil if the argument of that name gives no mode, or is the word keep.
func modeBits(name string, mode function.Mode) (*fs.FileMode, error) {
	if mode == "" {
		return nil, nil
	} else if isWindows {
		return nil, notOnWindows(name)
	}
	return mode.Bits(), nil
}

func isKeep(mode function.Mode) bool { return strings.EqualFold(string(mode), "keep") }

// owner looks up the user and the group. One that does not exist leaves the plan unmet.
func (t *task) owner(ctx context.Context, args ownerArgs) (wanted rights, err error) {
	wanted.user, wanted.group = cmp.Or(args.User, args.Owner), args.Group
	if args.Owner != "" {
		t.Warn("the argument owner should be called user")
	}
	if wanted.user == "" && wanted.group == "" {
		return wanted, nil
	} else if isWindows {
		return wanted, notOnWindows("a user or group")
	}
	wanted.Owner.UID = t.accountID(ctx, wanted.user, t.users.UserID)
	wanted.Owner.GID = t.accountID(ctx, wanted.group, t.users.GroupID)
	return wanted, nil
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

type accountLookup func(ctx context.Context, name string) (id string, err error)

func (t *task) accountID(ctx context.Context, name string, lookUp accountLookup) string {
	if name == "" {
		return ""
	}
	id, err := lookUp(ctx, name)
	if err != nil {
		t.unknownAccounts = append(t.unknownAccounts, err)
		return noSuchID
	}
	return id
}
