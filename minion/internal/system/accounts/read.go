package accounts

import (
	"context"
	"slices"

	"brine/minion/internal/system/users"
)

// Users lists the users of every name service that allows it.
func (h *Host) Users(ctx context.Context) ([]users.User, error) { return h.directory.Users(ctx) }

// Groups lists the groups of every name service that allows it.
func (h *Host) Groups(ctx context.Context) ([]users.Group, error) { return h.directory.Groups(ctx) }

// User finds a user by name.
func (h *Host) User(ctx context.Context, name string) (users.User, error) {
	if err := CheckNames("user", name); err != nil {
		return users.User{}, err
	}
	return h.directory.User(ctx, name)
}

// Group finds a group by name.
func (h *Host) Group(ctx context.Context, name string) (users.Group, error) {
	if err := CheckNames("group", name); err != nil {
		return users.Group{}, err
	}
	return h.directory.Group(ctx, name)
}

// ResolveGroup finds a group by its name or its gid.
func (h *Host) ResolveGroup(ctx context.Context, nameOrID string) (users.Group, error) {
	if gid, ok := parseID(nameOrID); ok {
		return h.directory.Group(ctx, gid.String())
	}
	return h.Group(ctx, nameOrID)
}

// GroupsOf returns the sorted names of a user's groups, with the primary one.
func (h *Host) GroupsOf(ctx context.Context, user users.User) ([]string, error) {
	return h.directory.GroupsOf(ctx, user)
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
