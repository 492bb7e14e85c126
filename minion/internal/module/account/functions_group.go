package account

import (
	"context"

	"brine/internal/function"
	"brine/minion/internal/module"
	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

func (s system) groupFunctions() module.Functions {
	return module.Functions{
		function.Define(function.Spec{
			Name: "group.add", Help: "Add a group.",
			Example: "deploy gid=3001",
		}, change(s, addGroup)),
		function.Define(function.Spec{
			Name: "group.delete", Help: "Delete a group.",
			Example: "deploy",
		}, change(s, deleteGroup)),
		function.Define(function.Spec{
			Name:    "group.info",
			Help:    "Return a group's name, passwd, gid and members, or {} if there is no such group.",
			Example: "adm",
		}, query(s, groupInfo)),
		function.Define(function.Spec{
			Name: "group.getent", Help: "Return what group.info gives, for every group.",
		}, query(s, allGroups)),
		function.Define(function.Spec{
			Name: "group.chgid", Help: "Change a group's gid. Its files keep the old one.",
			Example: "deploy 3002",
		}, change(s, setGID)),
		function.Define(function.Spec{
			Name: "group.adduser", Help: "Add a user to a group, unless it is a member.",
			Example: "adm deploy",
		}, change(s, addMember)),
		function.Define(function.Spec{
			Name: "group.deluser", Help: "Take a user out of a group, if it is a member.",
			Example: "adm deploy",
		}, change(s, removeMember)),
		function.Define(function.Spec{
			Name: "group.members", Help: "Replace the members of a group.",
			Example: "adm deploy,backup",
		}, change(s, setMembers)),
	}
}

type groupName struct {
	Name string `arg:"name,required" help:"The group's name."`
}

type groupArgs struct {
	groupName
	rootArgs
}

// newGroupArgs are shared by group.add and group.present.
type newGroupArgs struct {
	groupName
	GID       function.Optional[int64] `arg:"gid" min:"0" max:"4294967294" help:"The gid; by default a free one."`
	System    bool                     `arg:"system" help:"Take a new group's gid from the range for system accounts."`
	NonUnique bool                     `arg:"non_unique" help:"Allow a gid that is in use."`
}

func (a *newGroupArgs) newGroup() accounts.NewGroup {
	return accounts.NewGroup{Name: a.Name, GID: optionalID(a.GID), System: a.System, NonUnique: a.NonUnique}
}

type addGroupArgs struct {
	newGroupArgs
	rootArgs
}

func addGroup(ctx context.Context, host *accounts.Host, args *addGroupArgs) error {
	return host.AddGroup(ctx, args.newGroup())
}

func deleteGroup(ctx context.Context, host *accounts.Host, args *groupArgs) error {
	return host.DeleteGroup(ctx, args.Name)
}

type gidArgs struct {
	groupArgs
	GID       int64 `arg:"gid,required" min:"0" max:"4294967294" help:"The new gid."`
	NonUnique bool  `arg:"non_unique" help:"Allow a gid that is in use."`
}

func setGID(ctx context.Context, host *accounts.Host, args *gidArgs) error {
	return host.SetGID(ctx, args.Name, users.ID(args.GID), args.NonUnique)
}

type memberArgs struct {
	groupArgs
	User string `arg:"username,required" help:"The user's name."`
}

func addMember(ctx context.Context, host *accounts.Host, args *memberArgs) error {
	return host.AddMember(ctx, args.Name, args.User)
}

func removeMember(ctx context.Context, host *accounts.Host, args *memberArgs) error {
	return host.RemoveMember(ctx, args.Name, args.User)
}

type membersArgs struct {
	groupArgs
	Members []string `arg:"members_list,required" help:"The users, or [] for none."`
}

func setMembers(ctx context.Context, host *accounts.Host, args *membersArgs) error {
	return host.SetMembers(ctx, args.Name, args.Members)
}
