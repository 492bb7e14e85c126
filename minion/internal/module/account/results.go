package account

import (
	"context"
	"errors"

	"brine/internal/value"
	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

// userValue returns the user as user.info does, given the names of its groups.
func userValue(u users.User, groups []string) *value.Map {
	text := value.TextOrBytes
	return value.NewMap().Set("gid", value.Int(u.GID)).Set("groups", value.TextList(groups)).Set("home", text(u.Home)).
		Set("name", text(u.Name)).Set("passwd", text(u.Passwd)).Set("shell", text(u.Shell)).
		Set("uid", value.Int(u.UID)).Set("fullname", text(u.FullName)).Set("roomnumber", text(u.RoomNumber)).
		Set("workphone", text(u.WorkPhone)).Set("homephone", text(u.HomePhone)).Set("other", text(u.Other))
}

// groupValue returns the group as group.info does.
func groupValue(g users.Group) *value.Map {
	return value.NewMap().Set("name", value.TextOrBytes(g.Name)).Set("passwd", value.TextOrBytes(g.Passwd)).
		Set("gid", value.Int(g.GID)).Set("members", value.TextList(g.Members))
}

// emptyIfMissing gives the result by which templates test whether an account exists.
func emptyIfMissing(empty value.Value, err error) (value.Value, error) {
	if errors.Is(err, users.ErrNotFound) {
		return empty, nil
	}
	return nil, err
}

func userInfo(ctx context.Context, host *accounts.Host, args *userArgs) (value.Value, error) {
	user, err := host.User(ctx, args.Name)
	if err != nil {
		return emptyIfMissing(value.NewMap(), err)
	}
	groups, err := host.GroupsOf(ctx, user)
	return userValue(user, groups), err
}

func userGroups(ctx context.Context, host *accounts.Host, args *userArgs) (value.Value, error) {
	user, err := host.User(ctx, args.Name)
	if err != nil {
		return emptyIfMissing(value.NewList(), err)
	}
	groups, err := host.GroupsOf(ctx, user)
	return value.TextList(groups), err
}

func primaryGroup(ctx context.Context, host *accounts.Host, args *userArgs) (value.Value, error) {
	user, err := host.User(ctx, args.Name)
	if err != nil {
		return nil, err
	}
	group, err := host.ResolveGroup(ctx, user.GID.String())
	return value.TextOrBytes(group.Name), err
}

func allUsers(ctx context.Context, host *accounts.Host, _ *listArgs) (value.Value, error) {
	all, err := host.Users(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := host.Groups(ctx)
	index, list := users.NewMemberships(groups), value.NewList()
	for _, user := range all {
		list.Items = append(list.Items, userValue(user, index.Of(user)))
	}
	return list, err
}

func userNames(ctx context.Context, host *accounts.Host, _ *rootArgs) (value.Value, error) {
	all, err := host.Users(ctx)
	var names []string
	for _, user := range all {
		names = append(names, user.Name)
	}
	return value.TextList(sortedSet(names)), err
}

func groupInfo(ctx context.Context, host *accounts.Host, args *groupArgs) (value.Value, error) {
	group, err := host.Group(ctx, args.Name)
	if err != nil {
		return emptyIfMissing(value.NewMap(), err)
	}
	return groupValue(group), nil
}

func allGroups(ctx context.Context, host *accounts.Host, _ *listArgs) (value.Value, error) {
	groups, err := host.Groups(ctx)
	list := value.NewList()
	for _, group := range groups {
		list.Items = append(list.Items, groupValue(group))
	}
	return list, err
}
