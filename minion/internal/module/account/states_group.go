package accountstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/module/account"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/users"
)

func groupPresent(ctx context.Context, host *account.Host, call *oldstate.Call) (oldstate.Result, error) {
	gid, err := account.IDArgument(call.Args, "gid")
	if err = cmp.Or(err, checkMembers(call)); err != nil {
		return oldstate.Result{}, err
	}
	before, err := host.Group(ctx, call.Name)
	if errors.Is(err, users.ErrNotFound) {
		return addGroup(ctx, host, call, gid)
	} else if err != nil {
		return oldstate.Result{}, err
	}
	wanted := before
	wanted.GID, wanted.Members = *cmp.Or(gid, &before.GID), wantedMembers(call, before.Members)
	changes := difference(account.GroupValue(before), account.GroupValue(wanted))
	switch {
	case changes.Len() == 0:
		return oldstate.Unchanged("Group " + call.Name + " is as described"), nil
	case call.Test:
		return oldstate.WouldChange(changes, "Group "+call.Name+" would be changed"), nil
	}
	err = host.SetGID(ctx, call.Name, wanted.GID, call.Bool("non_unique") && wanted.GID != before.GID)
	if err == nil {
		err = changeMembers(ctx, host, call.Name, before.Members, wanted.Members)
	}
	after, readErr := host.Group(ctx, call.Name)
	if readErr != nil {
		return oldstate.Result{}, cmp.Or(err, readErr)
	}
	changes = difference(account.GroupValue(before), account.GroupValue(after))
	if err == nil && (after.GID != wanted.GID || !slices.Equal(sortedSet(after.Members), sortedSet(wanted.Members))) {
		err = fmt.Errorf("the group %q is still not as described; it may come from a directory service", call.Name)
	}
	if err == nil {
		// This entry is all that Salt gives.
		changes.Set("Final", value.Text("All changes applied successfully"))
	}
	return oldstate.Changed(changes, "Group "+call.Name+" was changed"), err
}

func checkMembers(call *oldstate.Call) error {
	added, deleted := call.Texts("addusers"), call.Texts("delusers")
	if call.Has("members") && len(added)+len(deleted) > 0 {
		return errors.New("members lists every member; give it or addusers and delusers, not both")
	}
	if err := account.CheckNames("user", slices.Concat(call.Texts("members"), added, deleted)...); err != nil {
		return err
	}
	for _, user := range added {
		if slices.Contains(deleted, user) {
			return fmt.Errorf("%s is in both addusers and delusers; take it out of one", user)
		}
	}
	return nil
}

// wantedMembers keeps the order of the members who stay.
func wantedMembers(call *oldstate.Call, current []string) []string {
	listed, deleted := call.Texts("members"), call.Texts("delusers")
	members := slices.DeleteFunc(slices.Clone(current), func(user string) bool {
		return slices.Contains(deleted, user) || (call.Has("members") && !slices.Contains(listed, user))
	})
	for _, user := range append(listed, call.Texts("addusers")...) {
		if !slices.Contains(members, user) {
			members = append(members, user)
		}
	}
	return members
}

// changeMembers goes one by one, since the tools refuse a whole list that still has a deleted user.
func changeMembers(ctx context.Context, host *account.Host, group string, current, wanted []string) error {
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

func addGroup(ctx context.Context, host *account.Host, call *oldstate.Call, gid *users.ID) (oldstate.Result, error) {
	if call.Test {
		return oldstate.WouldChange(value.NewMap().Set("name", value.TextOrBytes(call.Name)), "Group "+call.Name+" would be added"), nil
	}
	if err := host.AddGroup(ctx, account.NewGroup{Name: call.Name, GID: gid, System: call.Bool("system"), NonUnique: call.Bool("non_unique")}); err != nil {
		return oldstate.Result{}, err
	}
	err := changeMembers(ctx, host, call.Name, nil, wantedMembers(call, nil))
	group, readErr := host.Group(ctx, call.Name)
	if readErr != nil {
		return oldstate.Result{}, cmp.Or(err, readErr)
	}
	return oldstate.Changed(account.GroupValue(group), "Group "+call.Name+" was added"), err
}

func groupAbsent(ctx context.Context, host *account.Host, call *oldstate.Call) (oldstate.Result, error) {
	changes := value.NewMap().Set(call.Name, value.Text(""))
	switch _, err := host.Group(ctx, call.Name); {
	case errors.Is(err, users.ErrNotFound):
		return oldstate.Unchanged("There is no group " + call.Name), nil
	case err != nil:
		return oldstate.Result{}, err
	case call.Test:
		return oldstate.WouldChange(changes, "Group "+call.Name+" would be deleted"), nil
	}
	if err := host.DeleteGroup(ctx, call.Name); err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(changes, "Group "+call.Name+" was deleted"), nil
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
