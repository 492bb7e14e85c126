package accountstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"brine/minion/internal/module/account"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/users"
)

// wish is what a user.present asks for.
type wish struct {
	account.NewUser
	call *oldstate.Call
	host *account.Host
	// primary is nil unless the state names a primary group.
	primary       *users.Group
	missingGroups []string
	warnings      []string
}

func readWish(ctx context.Context, host *account.Host, call *oldstate.Call) (*wish, error) {
	uid, err := account.IDArgument(call.Args, "uid")
	w := &wish{call: call, host: host, NewUser: account.NewUser{
		Name: call.Name, UID: uid, Group: call.Text("gid"), Groups: call.Texts("groups"),
		Home: call.Text("home"), Shell: call.Text("shell"), CreateHome: call.Bool("createhome"),
		NonUnique: !call.Bool("unique"), System: call.Bool("system"), NoLogInit: call.Bool("nologinit") && !host.IsFreeBSD(),
	}}
	w.setComment(&w.Comment)
	if class := call.Text("loginclass"); host.IsFreeBSD() {
		w.LoginClass = class
	} else if class != "" {
		w.warn("loginclass is only for FreeBSD, and is ignored")
	}
	if err = cmp.Or(err, w.Check(), w.checkShadow()); err != nil {
		return nil, err
	}
	return w, cmp.Or(w.findPrimary(ctx), w.findGroups(ctx))
}

func (w *wish) warn(text string) {
	if !slices.Contains(w.warnings, text) {
		w.warnings = append(w.warnings, text)
	}
}

func (w *wish) setComment(comment *users.Comment) {
	for argument, field := range map[string]*string{
		"fullname": &comment.FullName, "roomnumber": &comment.RoomNumber,
		"workphone": &comment.WorkPhone, "homephone": &comment.HomePhone, "other": &comment.Other,
	} {
		if w.call.Has(argument) {
			*field = w.call.Text(argument)
		}
	}
}

func (w *wish) findPrimary(ctx context.Context) error {
	if w.Group == "" && w.call.Has("usergroup") {
		w.UserGroup = new(w.call.Bool("usergroup"))
	}
	if w.Group == "" && !w.call.Bool("usergroup") {
		return nil
	}
	group, err := w.host.ResolveGroup(ctx, cmp.Or(w.Group, w.Name))
	gid, notNumber := strconv.ParseUint(w.Group, 10, 32)
	switch {
	case err == nil:
		w.primary, w.Group, w.UserGroup = &group, group.GID.String(), nil
	case !errors.Is(err, users.ErrNotFound):
		return err
	case notNumber == nil:
		// A user may already have a gid that no group has.
		w.primary = &users.Group{GID: users.ID(gid)}
	case w.Group != "":
		w.missingGroups = append(w.missingGroups, w.Group)
	}
	return nil
}

// findGroups notes the groups that are missing, and adds the optional ones that exist.
func (w *wish) findGroups(ctx context.Context) error {
	required := len(w.Groups)
	for i, name := range slices.Concat(w.Groups, w.call.Texts("optional_groups")) {
		_, err := w.host.Group(ctx, name)
		switch {
		case err != nil && !errors.Is(err, users.ErrNotFound):
			return err
		case err != nil && i < required:
			w.missingGroups = append(w.missingGroups, name)
		case err == nil && i >= required:
			w.Groups = append(w.Groups, name)
		}
	}
	return nil
}

func (w *wish) read(ctx context.Context) (profile, error) {
	user, err := w.host.User(ctx, w.Name)
	if err != nil {
		return profile{}, err
	}
	groups, err := w.host.GroupsOf(ctx, user)
	if err != nil {
		return profile{}, err
	}
	primary, err := w.host.ResolveGroup(ctx, user.GID.String())
	if err != nil && !errors.Is(err, users.ErrNotFound) {
		return profile{}, fmt.Errorf("cannot read the primary group of %s: %w", w.Name, err)
	}
	current := profile{User: user, primary: primary.Name, others: without(groups, primary.Name), hasHome: w.host.HasHome(user)}
	if !w.concernsShadow() {
		return current, nil
	}
	current.Shadow, err = w.host.Shadow(w.Name)
	return current, err
}

// applyTo returns the user as it should be.
func (w *wish) applyTo(current profile) (profile, error) {
	wanted := current
	wanted.UID = *cmp.Or(w.UID, &current.UID)
	if w.primary != nil && w.primary.GID != current.GID {
		wanted.GID, wanted.primary = w.primary.GID, w.primary.Name
	} else if w.primary == nil && w.Group != "" {
		wanted.primary = w.Group // A test run goes on without the group.
	}
	others := w.Groups
	if listed := w.call.Has("groups") || len(w.Groups) > 0; !listed || !w.call.Bool("remove_groups") {
		others = slices.Concat(others, current.others)
	} else if slices.Contains(current.others, w.Name) {
		others = slices.Concat(others, []string{w.Name}) // As in Salt, the user's own group need not be listed.
	}
	wanted.others = without(sortedSet(others), wanted.primary)
	wanted.Home, wanted.Shell = cmp.Or(w.Home, current.Home), cmp.Or(w.Shell, current.Shell)
	// Debian gives its system users a home that must never exist.
	wanted.hasHome = w.host.HasHome(wanted.User) || (w.CreateHome && wanted.Home != "" && wanted.Home != "/nonexistent")
	w.setComment(&wanted.Comment)
	wanted.LoginClass = cmp.Or(w.LoginClass, current.LoginClass)
	w.setAgeing(&wanted)
	var err error
	wanted.Hash, err = w.hash(current.Shadow)
	return wanted, err
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return other == name })
}
