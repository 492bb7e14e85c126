package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

type groupPresentArgs struct {
	newGroupArgs
	Members  function.Optional[[]string] `arg:"members" help:"The only members."`
	AddUsers []string                    `arg:"addusers" help:"Users who must be members."`
	DelUsers []string                    `arg:"delusers" help:"Users who must not be members."`
}

func (a *groupPresentArgs) Check() error {
	if a.Members.Given && len(a.AddUsers)+len(a.DelUsers) > 0 {
		return errors.New("members lists every member; give it or addusers and delusers, not both")
	}
	if err := accounts.CheckNames("user", slices.Concat(a.Members.Value, a.AddUsers, a.DelUsers)...); err != nil {
		return err
	}
	for _, user := range a.AddUsers {
		if slices.Contains(a.DelUsers, user) {
			return fmt.Errorf("%s is in both addusers and delusers; take it out of one", user)
		}
	}
	return accounts.CheckNames("group", a.Name)
}

// wantedMembers keeps the order of the members who stay.
func (a *groupPresentArgs) wantedMembers(current []string) []string {
	listed, deleted := a.Members.Value, a.DelUsers
	members := slices.DeleteFunc(slices.Clone(current), func(user string) bool {
		return slices.Contains(deleted, user) || (a.Members.Given && !slices.Contains(listed, user))
	})
	for _, user := range slices.Concat(listed, a.AddUsers) {
		if !slices.Contains(members, user) {
			members = append(members, user)
		}
	}
	return members
}

func (s system) groupPresent(ctx context.Context, turn *module.Host, args *groupPresentArgs) (state.Plan, error) {
	host, err := s.open(turn.Tree, "")
	if err != nil {
		return state.Plan{}, err
	}
	before, err := host.Group(ctx, args.Name)
	if errors.Is(err, users.ErrNotFound) {
		return state.Plan{
			Changes: value.NewMap().Set("name", value.TextOrBytes(args.Name)),
			Comment: "Group " + args.Name + " would be added",
			Apply:   func(ctx context.Context) (state.Result, error) { return createGroup(ctx, host, args) },
		}, nil
	} else if err != nil {
		return state.Plan{}, err
	}
	wanted := before
	wanted.GID, wanted.Members = *cmp.Or(optionalID(args.GID), &before.GID), args.wantedMembers(before.Members)
	changes := difference(groupValue(before), groupValue(wanted))
	if changes.Len() == 0 {
		return state.NoChange("Group " + args.Name + " is as described"), nil
	}
	return state.Plan{
		Changes: changes, Comment: "Group " + args.Name + " would be changed",
		Apply: func(ctx context.Context) (state.Result, error) { return changeGroup(ctx, host, args, before, wanted) },
	}, nil
}

func createGroup(ctx context.Context, host *accounts.Host, args *groupPresentArgs) (state.Result, error) {
	if err := host.AddGroup(ctx, args.newGroup()); err != nil {
		return state.Result{}, err
	}
	err := changeMembers(ctx, host, args.Name, nil, args.wantedMembers(nil))
	group, readErr := host.Group(ctx, args.Name)
	if readErr != nil {
		return state.Result{}, cmp.Or(err, readErr)
	}
	return state.Changed(groupValue(group), "Group "+args.Name+" was added"), err
}

func changeGroup(
	ctx context.Context, host *accounts.Host, args *groupPresentArgs, before, wanted users.Group,
) (state.Result, error) {
	err := host.SetGID(ctx, args.Name, wanted.GID, args.NonUnique && wanted.GID != before.GID)
	if err == nil {
		err = changeMembers(ctx, host, args.Name, before.Members, wanted.Members)
	}
	after, readErr := host.Group(ctx, args.Name)
	if readErr != nil {
		return state.Result{}, cmp.Or(err, readErr)
	}
	changes := difference(groupValue(before), groupValue(after))
	if err == nil && (after.GID != wanted.GID || !slices.Equal(sortedSet(after.Members), sortedSet(wanted.Members))) {
		err = fmt.Errorf("the group %q is still not as described; it may come from a directory service", args.Name)
	}
	if err == nil {
		// Salt's changes have only this entry.
		changes.Set("Final", value.Text("All changes applied successfully"))
	}
	return state.Changed(changes, "Group "+args.Name+" was changed"), err
}

type groupAbsentArgs struct{ groupName }

func (a *groupAbsentArgs) Check() error { return accounts.CheckNames("group", a.Name) }

func (s system) groupAbsent(ctx context.Context, turn *module.Host, args *groupAbsentArgs) (state.Plan, error) {
	host, err := s.open(turn.Tree, "")
	if err != nil {
		return state.Plan{}, err
	}
	if _, err = host.Group(ctx, args.Name); errors.Is(err, users.ErrNotFound) {
		return state.NoChange("There is no group " + args.Name), nil
	}
	changes, subject := value.NewMap().Set(args.Name, value.Text("")), "Group "+args.Name
	return state.Change(changes, subject+" would be deleted", subject+" was deleted", func(ctx context.Context) error {
		return host.DeleteGroup(ctx, args.Name)
	}), err
}

// changeMembers goes one by one, since the tools refuse a whole list that still has a deleted user.
func changeMembers(ctx context.Context, host *accounts.Host, group string, current, wanted []string) error {
	var failures []error
	for _, user := range current {
		if !slices.Contains(wanted, user) {
			failures = append(failures, host.RemoveMember(ctx, group, user))
		}
	}
	for _, user := range wanted {
		if !slices.Contains(current, user) {
			failures = append(failures, host.AddMember(ctx, group, user))
		}
	}
	return errors.Join(failures...)
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
