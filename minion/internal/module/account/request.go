package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

// request is what a user.present asks for, with its groups looked up.
type request struct {
	accounts.NewUser
	args *userPresentArgs
	host *accounts.Host
	warn func(...string)
	// primary is nil unless the state names a primary group.
	primary       *users.Group
	missingGroups []string
}

func newRequest(
	ctx context.Context, host *accounts.Host, args *userPresentArgs, warn func(...string),
) (*request, error) {
	r := &request{NewUser: args.newUser(), args: args, host: host, warn: warn}
	if host.IsFreeBSD() {
		r.LoginClass = args.LoginClass
		if r.concernsAgeing() || args.Lock.Given {
			return nil, errors.New("password_lock and the ageing arguments are not supported on FreeBSD; " +
				"leave them out for this host")
		}
		if err := r.Check(); err != nil {
			return nil, err
		}
	} else if r.NoLogInit = args.NoLogInit; args.LoginClass != "" {
		warn("loginclass is only for FreeBSD, and is ignored")
	}
	return r, cmp.Or(r.findPrimary(ctx), r.findGroups(ctx))
}

func (r *request) findPrimary(ctx context.Context) error {
	if r.Group == "" && r.args.UserGroup.Given {
		r.UserGroup = new(r.args.UserGroup.Value)
	}
	if r.Group == "" && !r.args.UserGroup.Value {
		return nil
	}
	group, err := r.host.ResolveGroup(ctx, cmp.Or(r.Group, r.Name))
	gid, notNumber := strconv.ParseUint(r.Group, 10, 32)
	switch {
	case err == nil:
		r.primary, r.Group, r.UserGroup = &group, group.GID.String(), nil
	case !errors.Is(err, users.ErrNotFound):
		return err
	case notNumber == nil:
		// A user may already have a gid that no group has.
		r.primary = &users.Group{GID: users.ID(gid)}
	case r.Group != "":
		r.missingGroups = append(r.missingGroups, r.Group)
	}
	return nil
}

// findGroups notes the groups that are missing, and adds the optional ones that exist.
func (r *request) findGroups(ctx context.Context) error {
	required := len(r.Groups)
	for i, name := range slices.Concat(r.Groups, r.args.OptionalGroups) {
		_, err := r.host.Group(ctx, name)
		switch {
		case err != nil && !errors.Is(err, users.ErrNotFound):
			return err
		case err != nil && i < required:
			r.missingGroups = append(r.missingGroups, name)
		case err == nil && i >= required:
			r.Groups = append(r.Groups, name)
		}
	}
	return nil
}

func (r *request) read(ctx context.Context) (profile, error) {
	user, err := r.host.User(ctx, r.Name)
	if err != nil {
		return profile{}, err
	}
	groups, err := r.host.GroupsOf(ctx, user)
	if err != nil {
		return profile{}, err
	}
	primary, err := r.host.ResolveGroup(ctx, user.GID.String())
	if err != nil && !errors.Is(err, users.ErrNotFound) {
		return profile{}, fmt.Errorf("cannot read the primary group of %s: %w", r.Name, err)
	}
	current := profile{
		User: user, primary: primary.Name, others: without(groups, primary.Name), hasHome: r.host.HasHome(user),
	}
	if !r.concernsShadow() {
		return current, nil
	}
	current.Shadow, err = r.host.Shadow(r.Name)
	return current, err
}

// applyTo returns the user as it should be.
func (r *request) applyTo(current profile) (profile, error) {
	wanted := current
	wanted.UID = *cmp.Or(r.UID, &current.UID)
	if r.primary != nil && r.primary.GID != current.GID {
		wanted.GID, wanted.primary = r.primary.GID, r.primary.Name
	} else if r.primary == nil && r.Group != "" {
		wanted.primary = r.Group // An earlier state may add the group.
	}
	others := r.Groups
	if listed := r.args.Groups.Given || len(r.Groups) > 0; !listed || !r.args.RemoveGroups {
		others = slices.Concat(others, current.others)
	} else if slices.Contains(current.others, r.Name) {
		others = slices.Concat(others, []string{r.Name}) // As in Salt, the user's own group need not be listed.
	}
	wanted.others = without(sortedSet(others), wanted.primary)
	wanted.Home, wanted.Shell = cmp.Or(r.Home, current.Home), cmp.Or(r.Shell, current.Shell)
	// Debian gives its system users a home that must never exist.
	wanted.hasHome = r.host.HasHome(wanted.User) || (r.CreateHome && wanted.Home != "" && wanted.Home != "/nonexistent")
	wanted.Comment = r.args.comment(current.Comment)
	wanted.LoginClass = cmp.Or(r.LoginClass, current.LoginClass)
	r.setAgeing(&wanted)
	var err error
	wanted.Hash, err = r.hash(current.Shadow)
	return wanted, err
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return other == name })
}
