package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

type userPresentArgs struct {
	newUserArgs
	AllowUIDChange bool     `arg:"allow_uid_change" help:"Change the uid of a user who exists. Files outside the home keep the old one."`
	AllowGIDChange bool     `arg:"allow_gid_change" help:"Change the primary group of a user who exists."`
	OptionalGroups []string `arg:"optional_groups" help:"Further groups, where they exist."`
	RemoveGroups   bool     `arg:"remove_groups" default:"true" help:"Take the user out of the groups that are not listed."`
	passwordArgs
	_ function.Unsupported `arg:"win_homedrive"`
	_ function.Unsupported `arg:"win_profile"`
	_ function.Unsupported `arg:"win_logonscript"`
	_ function.Unsupported `arg:"win_description"`
}

func (a *userPresentArgs) Check() error {
	return cmp.Or(a.newUser().Check(), a.checkPassword(), accounts.CheckNames("group", a.OptionalGroups...))
}

func (s system) userPresent(ctx context.Context, turn *module.Host, args *userPresentArgs) (state.Plan, error) {
	host, err := s.open(turn.Tree, "")
	if err != nil {
		return state.Plan{}, err
	}
	r, err := newRequest(ctx, host, args, turn.Warn)
	if err != nil {
		return state.Plan{}, err
	}
	plan, err := r.plan(ctx)
	if missing := strings.Join(r.missingGroups, ", "); missing != "" {
		plan.Warnings = []string{"the state will fail unless an earlier one adds these groups: " + missing}
		plan.Unmet = fmt.Errorf("these groups do not exist: %s; require a group.present for each, "+
			"or list it in optional_groups", missing)
	}
	return plan, err
}

func (r *request) plan(ctx context.Context) (state.Plan, error) {
	before, err := r.read(ctx)
	if errors.Is(err, users.ErrNotFound) {
		return state.Plan{Changes: r.onlyName(), Comment: "User " + r.Name + " would be added", Apply: r.add}, nil
	} else if err != nil {
		return state.Plan{}, err
	}
	wanted, err := r.applyTo(before)
	if err = cmp.Or(err, r.permit(before, wanted)); err != nil {
		return state.Plan{}, err
	}
	changes := wanted.changesFrom(before)
	if changes.Len() == 0 {
		return state.NoChange("User " + r.Name + " is as described"), nil
	}
	apply := func(ctx context.Context) (state.Result, error) {
		after, err := r.change(ctx, before, wanted)
		return state.Changed(after.changesFrom(before), "User "+r.Name+" was changed"), err
	}
	return state.Plan{Changes: changes, Comment: "User " + r.Name + " would be changed", Apply: apply}, nil
}

// onlyName returns the changes for a new user whose other fields are not known.
func (r *request) onlyName() *value.Map { return value.NewMap().Set("name", value.TextOrBytes(r.Name)) }

func (r *request) permit(before, wanted profile) error {
	switch {
	case wanted.UID != before.UID && !r.args.AllowUIDChange:
		return fmt.Errorf("%s has the uid %s, not %s; to change it, which leaves files with the old one, "+
			"add allow_uid_change: True", r.Name, before.UID, wanted.UID)
	case wanted.GID != before.GID && !r.args.AllowGIDChange:
		return fmt.Errorf("%s has the gid %s, not %s; to change it, which leaves files with the old one, "+
			"add allow_gid_change: True", r.Name, before.GID, wanted.GID)
	}
	return nil
}

func (r *request) add(ctx context.Context) (state.Result, error) {
	if err := r.host.AddUser(ctx, r.NewUser); err != nil {
		return state.Result{}, err
	}
	added, err := r.read(ctx)
	if err != nil {
		return state.Changed(r.onlyName(), ""), err
	}
	wanted, err := r.applyTo(added)
	after := added
	if err == nil && wanted.changesFrom(added).Len() > 0 {
		after, err = r.change(ctx, added, wanted)
	}
	return state.Changed(r.creation(added, after), "User "+r.Name+" was added"), err
}

// creation returns the changes for a new user: what user.info gives, and the password and ageing that were then set.
func (r *request) creation(added, after profile) *value.Map {
	changes := userValue(after.User, after.groups())
	if !r.CreateHome {
		changes.Set("home", value.Text(""))
	}
	if after.Hash != added.Hash {
		changes.Set("password", after.shownHash())
	}
	for _, field := range r.args.ageing(&after) {
		if field.given.Given {
			changes.Set(field.argument, value.Int(*field.days))
		}
	}
	return changes
}

// change runs the tools, and returns the user as it then is, even if one of them failed.
func (r *request) change(ctx context.Context, before, wanted profile) (profile, error) {
	err := before.changeTo(ctx, r.host, wanted)
	if err == nil {
		err = r.age(ctx)
	}
	after, readErr := r.read(ctx)
	if readErr != nil {
		return before, cmp.Or(err, readErr)
	}
	if err == nil {
		wanted, err = r.applyTo(after)
	}
	if left := wanted.changesFrom(after); err == nil && left.Len() > 0 {
		err = fmt.Errorf("the tools succeeded, but %s still lacks %s; it may come from a directory service", r.Name,
			value.Repr(left))
	}
	return after, err
}

type userAbsentArgs struct {
	userName
	Purge bool `arg:"purge" help:"Also delete the home folder and mail."`
	Force bool `arg:"force" help:"Go ahead even if the user is logged in."`
}

func (a *userAbsentArgs) Check() error { return accounts.CheckNames("user", a.Name) }

func (s system) userAbsent(ctx context.Context, turn *module.Host, args *userAbsentArgs) (state.Plan, error) {
	host, err := s.open(turn.Tree, "")
	if err != nil {
		return state.Plan{}, err
	}
	if _, err = host.User(ctx, args.Name); errors.Is(err, users.ErrNotFound) {
		return state.NoChange("There is no user " + args.Name), nil
	}
	removed := value.Text("removed")
	apply := func(ctx context.Context) (state.Result, error) {
		changes := value.NewMap()
		_, groupErr := host.Group(ctx, args.Name)
		err := host.DeleteUser(ctx, args.Name, args.Purge, args.Force)
		// userdel also deletes the user's own group, and may fail to delete the home after the account has gone.
		if _, after := host.Group(ctx, args.Name); groupErr == nil && errors.Is(after, users.ErrNotFound) {
			changes.Set(args.Name+" group", removed)
		}
		if _, after := host.User(ctx, args.Name); err == nil || errors.Is(after, users.ErrNotFound) {
			changes.Set(args.Name, removed)
		}
		return state.Changed(changes, "User "+args.Name+" was deleted"), err
	}
	changes := value.NewMap().Set(args.Name, removed)
	return state.Plan{Changes: changes, Comment: "User " + args.Name + " would be deleted", Apply: apply}, err
}
