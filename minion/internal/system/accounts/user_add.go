package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/minion/internal/system/users"
)

// NewUser describes a user to add. What is empty is left to the system.
type NewUser struct {
	Name string
	UID  *users.ID
	// Group is the name or gid of the primary group.
	Group  string
	Groups []string
	users.Comment
	Home, Shell string
	CreateHome  bool
	// NonUnique allows a UID that is in use.
	NonUnique bool
	System    bool
	// UserGroup says whether to make a group named after the user.
	UserGroup *bool
	// NoLogInit, on Linux, keeps the user out of lastlog and faillog.
	NoLogInit bool
	// LoginClass is for FreeBSD.
	LoginClass string
}

// AddUser adds a user, with its groups and comment, in one step.
func (h *Host) AddUser(ctx context.Context, user NewUser) error {
	if err := user.Check(); err != nil {
		return err
	}
	// Otherwise useradd would try to make that group again.
	if user.Group == "" && user.UserGroup == nil && slices.Contains(user.Groups, user.Name) {
		user.Group = user.Name
	}
	systemFlags := h.useraddFlags
	if h.freeBSD {
		systemFlags = h.pwUseraddFlags
	}
	flags, err := systemFlags(ctx, user)
	if err != nil {
		return err
	}
	return h.edit(ctx, "useradd", user.Name, slices.Concat(
		idFlag("-u", user.UID),
		flagIf(user.NonUnique && user.UID != nil, "-o"),
		flagIfSet("-g", user.Group),
		flagIfSet("-G", strings.Join(user.Groups, ",")),
		flagIfSet("-c", user.Field()),
		flagIfSet("-d", user.Home),
		flagIfSet("-s", user.Shell),
		flagIf(user.CreateHome, "-m"),
		flags,
	)...)
}

// Check refuses what would break an account, or mislead a tool.
func (u NewUser) Check() error {
	errs := []error{
		CheckNames("user", u.Name), CheckNames("group", u.Groups...), checkComment(u.Comment), checkShell(u.Shell),
	}
	if _, isID := parseID(u.Group); !isID && u.Group != "" {
		errs = append(errs, CheckNames("group", u.Group))
	}
	if u.Home != "" {
		errs = append(errs, checkPath("home", u.Home))
	}
	if u.LoginClass != "" {
		errs = append(errs, CheckNames("login class", u.LoginClass))
	}
	if u.Group != "" && u.UserGroup != nil && *u.UserGroup {
		errs = append(errs, errors.New("gid and usergroup=True both choose the primary group; give one"))
	}
	return errors.Join(errs...)
}

func (h *Host) useraddFlags(_ context.Context, user NewUser) ([]string, error) {
	if user.LoginClass != "" {
		return nil, h.unsupported("loginclass")
	}
	return slices.Concat(
		flagIf(!user.CreateHome, "-M"),
		flagIf(user.System, "-r"),
		flagIf(user.NoLogInit, "-l"),
		flagIf(user.UserGroup != nil && *user.UserGroup, "-U"),
		flagIf(user.UserGroup != nil && !*user.UserGroup, "-N"),
	), nil
}

func (h *Host) pwUseraddFlags(ctx context.Context, user NewUser) ([]string, error) {
	flags := flagIfSet("-L", user.LoginClass)
	switch {
	case user.NoLogInit:
		return nil, h.unsupported("nologinit")
	case user.UserGroup != nil && !*user.UserGroup && user.Group == "":
		return nil, h.unsupported("usergroup=False without gid")
	case user.System && user.UID == nil:
		uid, err := h.freeSystemID(ctx)
		return append(flags, "-u", uid.String()), err
	}
	return flags, nil
}

// freeSystemID stands in for the -r that pw lacks. The id is free both as a
// uid and as a gid, so that a user and its group can share it.
func (h *Host) freeSystemID(ctx context.Context) (users.ID, error) {
	const first, last users.ID = 100, 999
	known, usersErr := h.Users(ctx)
	groups, groupsErr := h.Groups(ctx)
	if err := errors.Join(usersErr, groupsErr); err != nil {
		return 0, err
	}
	for id := last; id >= first; id-- {
		if !slices.ContainsFunc(known, func(u users.User) bool { return u.UID == id }) &&
			!slices.ContainsFunc(groups, func(g users.Group) bool { return g.GID == id }) {
			return id, nil
		}
	}
	return 0, fmt.Errorf("every system id from %d to %d is taken; give a uid or gid", first, last)
}
