package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/minion/internal/system/users"
)

// DeleteUser deletes a user. removeHome also deletes its home and mail, and
// force goes ahead while it has processes, as pw always does.
func (h *Host) DeleteUser(ctx context.Context, name string, removeHome, force bool) error {
	if _, err := h.User(ctx, name); err != nil {
		return err
	}
	return h.edit(ctx, "userdel", name, append(flagIf(removeHome, "-r"), flagIf(force && !h.freeBSD, "-f")...)...)
}

// changeUser runs usermod with the flags that plan returns, unless there are none.
func (h *Host) changeUser(ctx context.Context, name string, plan func(users.User) ([]string, error)) error {
	user, err := h.User(ctx, name)
	if err != nil {
		return err
	}
	flags, err := plan(user)
	if err != nil || len(flags) == 0 {
		return err
	}
	return h.edit(ctx, "usermod", name, flags...)
}

// changeFlag returns the flag that sets a field, unless it already has that value.
func changeFlag(flag, current, wanted string) []string {
	if current == wanted {
		return nil
	}
	return []string{flag, wanted}
}

// SetUID changes a user's uid.
func (h *Host) SetUID(ctx context.Context, name string, uid users.ID) error {
	return h.changeUser(ctx, name, func(user users.User) ([]string, error) {
		return changeFlag("-u", user.UID.String(), uid.String()), nil
	})
}

// SetPrimaryGroup changes a user's primary group, given by name or gid.
func (h *Host) SetPrimaryGroup(ctx context.Context, name, nameOrID string) error {
	return h.changeUser(ctx, name, func(user users.User) ([]string, error) {
		group, err := h.ResolveGroup(ctx, nameOrID)
		return changeFlag("-g", user.GID.String(), group.GID.String()), err
	})
}

// SetShell changes a user's login shell.
func (h *Host) SetShell(ctx context.Context, name, shell string) error {
	return h.changeUser(ctx, name, func(user users.User) ([]string, error) {
		return changeFlag("-s", user.Shell, shell), checkShell(shell)
	})
}

// SetHome changes a user's home folder, and may move its contents there.
func (h *Host) SetHome(ctx context.Context, name, home string, move bool) error {
	if move && h.freeBSD {
		return h.unsupported("persist")
	}
	return h.changeUser(ctx, name, func(user users.User) ([]string, error) {
		flags := append(changeFlag("-d", user.Home, home), flagIf(move && user.Home != home, "-m")...)
		return flags, checkPath("home", home)
	})
}

// EditComment changes the parts of a user's comment field that edit changes.
func (h *Host) EditComment(ctx context.Context, name string, edit func(*users.Comment)) error {
	return h.changeUser(ctx, name, func(user users.User) ([]string, error) {
		wanted := user.Comment
		edit(&wanted)
		return changeFlag("-c", user.Field(), wanted.Field()), checkComment(wanted)
	})
}

// SetGroups makes these a user's only groups, besides the primary one.
func (h *Host) SetGroups(ctx context.Context, name string, groups []string) error {
	return h.changeUser(ctx, name, func(users.User) ([]string, error) {
		return []string{"-G", strings.Join(groups, ",")}, CheckNames("group", groups...)
	})
}

// AddToGroups adds a user to groups, and leaves it in those that it has.
func (h *Host) AddToGroups(ctx context.Context, name string, groups []string) error {
	return h.changeUser(ctx, name, func(users.User) ([]string, error) {
		if err := CheckNames("group", groups...); err != nil || len(groups) == 0 {
			return nil, err
		}
		if !h.freeBSD {
			return []string{"-a", "-G", strings.Join(groups, ",")}, nil
		}
		all, err := h.Groups(ctx)
		joined := sortedSet(slices.Concat(users.NewMemberships(all).Listing(name), groups))
		return []string{"-G", strings.Join(joined, ",")}, err
	})
}

// RenameUser changes a user's name, but not its home or its group.
func (h *Host) RenameUser(ctx context.Context, name, newName string) error {
	return h.changeUser(ctx, name, func(users.User) ([]string, error) {
		switch _, err := h.User(ctx, newName); {
		case err == nil:
			return nil, fmt.Errorf("the user %q already exists; choose another name", newName)
		case errors.Is(err, users.ErrNotFound):
			return []string{"-l", newName}, nil
		default:
			return nil, err
		}
	})
}
