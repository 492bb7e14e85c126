package account

import (
	"context"
	"slices"

	"brine/internal/function"
	"brine/minion/internal/module"
	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

func (s system) userFunctions() module.Functions {
	return module.Functions{
		function.Define(function.Spec{
			Name: "user.add", Help: "Add a user, who has no password yet.",
			Example: "deploy shell=/bin/bash groups=adm",
		}, change(s, addUser)),
		function.Define(function.Spec{
			Name: "user.delete", Help: "Delete a user.",
			Example: "deploy remove=True",
		}, change(s, deleteUser)),
		function.Define(function.Spec{
			Name:    "user.info",
			Help:    "Return a user's ids, groups, home, shell and comment fields, or {} if there is no such user.",
			Example: "root",
		}, query(s, userInfo)),
		function.Define(function.Spec{
			Name: "user.getent", Help: "Return what user.info gives, for every user.",
		}, query(s, allUsers)),
		function.Define(function.Spec{
			Name: "user.list_users", Help: "Return the names of all users, sorted.",
		}, query(s, userNames)),
		function.Define(function.Spec{
			Name:    "user.list_groups",
			Help:    "Return the names of a user's groups, with the primary one, or [] if there is no such user.",
			Example: "root",
		}, query(s, userGroups)),
		function.Define(function.Spec{
			Name: "user.primary_group", Help: "Return the name of a user's primary group.",
			Example: "root",
		}, query(s, primaryGroup)),
		function.Define(function.Spec{
			Name: "user.chuid", Help: "Change a user's uid.",
			Example: "deploy 3001",
		}, change(s, setUID)),
		function.Define(function.Spec{
			Name: "user.chgid", Help: "Change a user's primary group.",
			Example: "deploy staff",
		}, change(s, setPrimaryGroup)),
		function.Define(function.Spec{
			Name: "user.chshell", Help: "Change a user's login shell.",
			Example: "deploy /bin/bash",
		}, change(s, setShell)),
		function.Define(function.Spec{
			Name: "user.chhome", Help: "Change a user's home folder.",
			Example: "deploy /srv/deploy persist=True",
		}, change(s, setHome)),
		function.Define(function.Spec{
			Name: "user.chgroups", Help: "Set the groups that a user has besides the primary one.",
			Example: "deploy adm,staff append=True",
		}, change(s, setGroups)),
		function.Define(function.Spec{
			Name: "user.chfullname", Help: "Change a user's full name, and keep the rest of the comment field.",
			Example: "deploy Deployment",
		}, change(s, setFullName)),
		function.Define(function.Spec{
			Name: "user.rename", Help: "Change a user's name. The home folder and the primary group keep theirs.",
			Example: "deploy release",
		}, change(s, renameUser)),
	}
}

type userName struct {
	Name string `arg:"name,required" help:"The user's name."`
}

type userArgs struct {
	userName
	rootArgs
}

// commentArgs are the parts of the comment field in /etc/passwd.
type commentArgs struct {
	FullName   function.Optional[string] `arg:"fullname" help:"The full name."`
	RoomNumber function.Optional[string] `arg:"roomnumber" help:"The room number."`
	WorkPhone  function.Optional[string] `arg:"workphone" help:"The phone number at work."`
	HomePhone  function.Optional[string] `arg:"homephone" help:"The phone number at home."`
	Other      function.Optional[string] `arg:"other" help:"The rest of the comment field."`
}

// comment returns current with the parts that were given replaced.
func (a *commentArgs) comment(current users.Comment) users.Comment {
	return users.Comment{
		FullName: a.FullName.Or(current.FullName), RoomNumber: a.RoomNumber.Or(current.RoomNumber),
		WorkPhone: a.WorkPhone.Or(current.WorkPhone), HomePhone: a.HomePhone.Or(current.HomePhone),
		Other: a.Other.Or(current.Other),
	}
}

// newUserArgs are shared by user.add and user.present.
type newUserArgs struct {
	userName
	UID    function.Optional[int64]    `arg:"uid" min:"0" max:"4294967294" help:"The uid; by default a free one."`
	GID    string                      `arg:"gid" help:"The name or gid of the primary group, which must exist."`
	Groups function.Optional[[]string] `arg:"groups" help:"Further groups, which must exist. If left out, a user keeps those it has."`
	Home   function.Path               `arg:"home" help:"The home folder. A change moves no files."`
	Shell  string                      `arg:"shell" help:"The login shell."`
	Unique bool                        `arg:"unique" default:"true" help:"Refuse a new user a uid that is in use."`
	System bool                        `arg:"system" help:"Take a new user's uid from the range for system accounts."`
	commentArgs
	CreateHome bool                    `arg:"createhome" default:"true" help:"Make the home folder if it is missing."`
	LoginClass string                  `arg:"loginclass" help:"FreeBSD: the login class."`
	NoLogInit  bool                    `arg:"nologinit" help:"Linux: keep a new user out of lastlog and faillog."`
	UserGroup  function.Optional[bool] `arg:"usergroup" help:"Whether the primary group is one named after the user; by default as the system does."`
}

// newUser leaves out loginclass, nologinit and usergroup, which the function and the state treat differently.
func (a *newUserArgs) newUser() accounts.NewUser {
	return accounts.NewUser{
		Name: a.Name, UID: optionalID(a.UID), Group: a.GID, Groups: slices.Clone(a.Groups.Value),
		Comment: a.comment(users.Comment{}), Home: string(a.Home), Shell: a.Shell,
		CreateHome: a.CreateHome, NonUnique: !a.Unique, System: a.System,
	}
}

type addUserArgs struct {
	newUserArgs
	rootArgs
}

func addUser(ctx context.Context, host *accounts.Host, args *addUserArgs) error {
	user := args.newUser()
	user.LoginClass, user.NoLogInit = args.LoginClass, args.NoLogInit
	if args.UserGroup.Given {
		user.UserGroup = &args.UserGroup.Value
	}
	return host.AddUser(ctx, user)
}

type deleteUserArgs struct {
	userArgs
	Remove bool `arg:"remove" help:"Also delete the home folder and mail."`
	Force  bool `arg:"force" help:"Go ahead even if the user is logged in, or does not own the home folder."`
}

func deleteUser(ctx context.Context, host *accounts.Host, args *deleteUserArgs) error {
	return host.DeleteUser(ctx, args.Name, args.Remove, args.Force)
}

type uidArgs struct {
	userArgs
	UID int64 `arg:"uid,required" min:"0" max:"4294967294" help:"The new uid."`
}

func setUID(ctx context.Context, host *accounts.Host, args *uidArgs) error {
	return host.SetUID(ctx, args.Name, users.ID(args.UID))
}

type primaryGroupArgs struct {
	userArgs
	GID string `arg:"gid,required" help:"The group's name or gid."`
}

func setPrimaryGroup(ctx context.Context, host *accounts.Host, args *primaryGroupArgs) error {
	return host.SetPrimaryGroup(ctx, args.Name, args.GID)
}

type shellArgs struct {
	userArgs
	Shell string `arg:"shell,required" help:"The new shell."`
}

func setShell(ctx context.Context, host *accounts.Host, args *shellArgs) error {
	return host.SetShell(ctx, args.Name, args.Shell)
}

type homeArgs struct {
	userArgs
	Home    function.Path `arg:"home,required" help:"The new folder."`
	Persist bool          `arg:"persist" help:"Linux: move the old folder's contents there."`
}

func setHome(ctx context.Context, host *accounts.Host, args *homeArgs) error {
	return host.SetHome(ctx, args.Name, string(args.Home), args.Persist)
}

type groupsArgs struct {
	userArgs
	Groups []string `arg:"groups,required" help:"The groups, or [] for none."`
	Append bool     `arg:"append" help:"Keep the user in its other groups."`
}

func setGroups(ctx context.Context, host *accounts.Host, args *groupsArgs) error {
	if args.Append {
		return host.AddToGroups(ctx, args.Name, args.Groups)
	}
	return host.SetGroups(ctx, args.Name, args.Groups)
}

type fullNameArgs struct {
	userArgs
	FullName string `arg:"fullname,required" help:"The new full name, without commas."`
}

func setFullName(ctx context.Context, host *accounts.Host, args *fullNameArgs) error {
	return host.EditComment(ctx, args.Name, func(comment *users.Comment) { comment.FullName = args.FullName })
}

type renameArgs struct {
	userArgs
	NewName string `arg:"new_name,required" help:"The new name."`
}

func renameUser(ctx context.Context, host *accounts.Host, args *renameArgs) error {
	return host.RenameUser(ctx, args.Name, args.NewName)
}
