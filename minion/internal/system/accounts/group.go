package accounts

import (
	"context"
	"slices"
	"strings"

	"brine/minion/internal/system/users"
)

// NewGroup describes a group to add.
type NewGroup struct {
	Name string
	// GID, if nil, is left to the system.
	GID    *users.ID
	System bool
	// NonUnique allows a GID that is in use.
	NonUnique bool
}

// AddGroup adds a group.
func (h *Host) AddGroup(ctx context.Context, group NewGroup) error {
	if err := CheckNames("group", group.Name); err != nil {
		return err
	}
	if h.freeBSD && group.System && group.GID == nil {
		gid, err := h.freeSystemID(ctx)
		if err != nil {
			return err
		}
		group.GID = &gid
	}
	return h.edit(ctx, "groupadd", group.Name, slices.Concat(
		idFlag("-g", group.GID),
		flagIf(group.NonUnique && group.GID != nil, "-o"),
		flagIf(group.System && !h.freeBSD, "-r"),
	)...)
}

// DeleteGroup deletes a group.
func (h *Host) DeleteGroup(ctx context.Context, name string) error {
	if _, err := h.Group(ctx, name); err != nil {
		return err
	}
	return h.edit(ctx, "groupdel", name)
}

// SetGID changes a group's gid. nonUnique allows one that is in use.
func (h *Host) SetGID(ctx context.Context, name string, gid users.ID, nonUnique bool) error {
	if nonUnique && h.freeBSD {
		return h.unsupported("non_unique")
	}
	group, err := h.Group(ctx, name)
	if err != nil || group.GID == gid {
		return err
	}
	return h.edit(ctx, "groupmod", name, append(idFlag("-g", &gid), flagIf(nonUnique, "-o")...)...)
}

// AddMember adds a user to a group, unless it is a member.
func (h *Host) AddMember(ctx context.Context, name, user string) error {
	group, err := h.groupFor(ctx, name, user)
	if err != nil || slices.Contains(group.Members, user) {
		return err
	}
	if h.freeBSD {
		return h.editMembers(ctx, name, "-m", user)
	}
	return h.editMembers(ctx, name, "-a", user)
}

// RemoveMember takes a user out of a group, if it is a member.
func (h *Host) RemoveMember(ctx context.Context, name, user string) error {
	group, err := h.groupFor(ctx, name, user)
	if err != nil || !slices.Contains(group.Members, user) {
		return err
	}
	return h.editMembers(ctx, name, "-d", user)
}

// SetMembers makes these users a group's only members.
func (h *Host) SetMembers(ctx context.Context, name string, members []string) error {
	group, err := h.groupFor(ctx, name, members...)
	if err != nil || slices.Equal(sortedSet(group.Members), sortedSet(members)) {
		return err
	}
	return h.editMembers(ctx, name, "-M", strings.Join(members, ","))
}

// groupFor finds the group whose members are to change, and checks their names.
func (h *Host) groupFor(ctx context.Context, name string, members ...string) (users.Group, error) {
	if err := CheckNames("user", members...); err != nil {
		return users.Group{}, err
	}
	return h.Group(ctx, name)
}

func (h *Host) editMembers(ctx context.Context, name string, flags ...string) error {
	if h.freeBSD {
		return h.edit(ctx, "groupmod", name, flags...)
	}
	return h.edit(ctx, "gpasswd", name, flags...)
}
