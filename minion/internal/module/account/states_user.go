package accountstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/module/account"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/users"
)

func userPresent(ctx context.Context, host *account.Host, call *oldstate.Call) (oldstate.Result, error) {
	wish, err := readWish(ctx, host, call)
	if err != nil {
		return oldstate.Result{}, err
	}
	result, err := wish.fulfil(ctx)
	result.Warnings = wish.warnings
	return result, err
}

func (w *wish) fulfil(ctx context.Context) (oldstate.Result, error) {
	if missing := strings.Join(w.missingGroups, ", "); missing != "" && !w.call.Test {
		return oldstate.Result{}, fmt.Errorf("these groups do not exist: %s; require a group.present for each, or list it in optional_groups", missing)
	} else if missing != "" {
		w.warn("the state will fail unless an earlier one adds these groups: " + missing)
	}
	before, err := w.read(ctx)
	if errors.Is(err, users.ErrNotFound) {
		return w.add(ctx)
	} else if err != nil {
		return oldstate.Result{}, err
	}
	wanted, err := w.applyTo(before)
	if err = cmp.Or(err, w.permit(before, wanted)); err != nil {
		return oldstate.Result{}, err
	}
	changes := wanted.changesFrom(before)
	switch {
	case changes.Len() == 0:
		return oldstate.Unchanged("User " + w.Name + " is as described"), nil
	case w.call.Test:
		return oldstate.WouldChange(changes, "User "+w.Name+" would be changed"), nil
	}
	after, err := w.change(ctx, before, wanted)
	return oldstate.Changed(after.changesFrom(before), "User "+w.Name+" was changed"), err
}

func (w *wish) permit(before, wanted profile) error {
	switch {
	case wanted.UID != before.UID && !w.call.Bool("allow_uid_change"):
		return fmt.Errorf("%s has the uid %s, not %s; to change it, which leaves files with the old one, add allow_uid_change: True", w.Name, before.UID, wanted.UID)
	case wanted.GID != before.GID && !w.call.Bool("allow_gid_change"):
		return fmt.Errorf("%s has the gid %s, not %s; to change it, which leaves files with the old one, add allow_gid_change: True", w.Name, before.GID, wanted.GID)
	}
	return nil
}

func (w *wish) add(ctx context.Context) (oldstate.Result, error) {
	changes := value.NewMap().Set("name", value.TextOrBytes(w.Name))
	if w.call.Test {
		return oldstate.WouldChange(changes, "User "+w.Name+" would be added"), nil
	}
	if err := w.host.AddUser(ctx, w.NewUser); err != nil {
		return oldstate.Result{}, err
	}
	added, err := w.read(ctx)
	if err != nil {
		return oldstate.Changed(changes, ""), err
	}
	wanted, err := w.applyTo(added)
	after := added
	if err == nil && wanted.changesFrom(added).Len() > 0 {
		after, err = w.change(ctx, added, wanted)
	}
	return oldstate.Changed(w.creation(added, after), "User "+w.Name+" was added"), err
}

// creation is user.info, and what was set afterwards under the arguments' names.
func (w *wish) creation(added, after profile) *value.Map {
	changes := account.UserValue(after.User, after.groups())
	if !w.CreateHome {
		changes.Set("home", value.Text(""))
	}
	if after.Hash != added.Hash {
		changes.Set("password", after.shownHash())
	}
	for _, field := range after.ageing() {
		if w.gives(field.argument) {
			changes.Set(field.argument, value.Int(*field.days))
		}
	}
	return changes
}

// change returns the user as it then is, also with an error.
func (w *wish) change(ctx context.Context, before, wanted profile) (profile, error) {
	err := before.become(ctx, w.host, wanted)
	if err == nil {
		err = w.age(ctx)
	}
	after, readErr := w.read(ctx)
	if readErr != nil {
		return before, cmp.Or(err, readErr)
	}
	if err == nil {
		wanted, err = w.applyTo(after)
	}
	if left := wanted.changesFrom(after); err == nil && left.Len() > 0 {
		err = fmt.Errorf("the tools succeeded, but %s still lacks %s; it may come from a directory service", w.Name, value.Repr(left))
	}
	return after, err
}

func userAbsent(ctx context.Context, host *account.Host, call *oldstate.Call) (oldstate.Result, error) {
	changes, removed := value.NewMap(), value.Text("removed")
	switch _, err := host.User(ctx, call.Name); {
	case errors.Is(err, users.ErrNotFound):
		return oldstate.Unchanged("There is no user " + call.Name), nil
	case err != nil:
		return oldstate.Result{}, err
	case call.Test:
		return oldstate.WouldChange(changes.Set(call.Name, removed), "User "+call.Name+" would be deleted"), nil
	}
	_, groupErr := host.Group(ctx, call.Name)
	err := host.DeleteUser(ctx, call.Name, call.Bool("purge"), call.Bool("force"))
	// userdel takes the user's own group along, and may fail over the home after the account has gone.
	if _, after := host.Group(ctx, call.Name); groupErr == nil && errors.Is(after, users.ErrNotFound) {
		changes.Set(call.Name+" group", removed)
	}
	if _, after := host.User(ctx, call.Name); err == nil || errors.Is(after, users.ErrNotFound) {
		changes.Set(call.Name, removed)
	}
	return oldstate.Changed(changes, "User "+call.Name+" was deleted"), err
}
