package account

import (
	"context"

	"brine/internal/function"
	"brine/minion/internal/registry"
)

func (m module) groupFunctions() []registry.Function {
	name := required("name", function.Text, "The group's name.")
	username := required("username", function.Text, "The user's name.")
	nonUnique := flag("non_unique", "Allow a gid that is in use.")
	return []registry.Function{
		m.change("group.add", "Add a group.",
			func(ctx context.Context, host *Host, args function.Args) error {
				gid, err := IDArgument(args, "gid")
				if err != nil {
					return err
				}
				return host.AddGroup(ctx, NewGroup{Name: args.Text("name"), GID: gid, System: args.Bool("system"), NonUnique: args.Bool("non_unique")})
			}, name, function.Param{Name: "gid", Type: function.Int, Help: "The gid; by default a free one."},
			flag("system", "Take the gid from the range for system accounts."), nonUnique),
		m.change("group.delete", "Delete a group.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.DeleteGroup(ctx, args.Text("name"))
			}, name),

		m.query("group.info", "Return a group's name, passwd, gid and members, or {} if there is no such group.", groupInfo, name),
		m.query("group.getent", "Return what group.info gives, for every group.", allGroups, refreshParam()),

		m.change("group.chgid", "Change a group's gid. Its files keep the old one.",
			func(ctx context.Context, host *Host, args function.Args) error {
				gid, err := IDArgument(args, "gid")
				if err != nil {
					return err
				}
				return host.SetGID(ctx, args.Text("name"), *gid, args.Bool("non_unique"))
			}, name, required("gid", function.Int, "The new gid."), nonUnique),
		m.change("group.adduser", "Add a user to a group, unless it is a member.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.AddMember(ctx, args.Text("name"), args.Text("username"))
			}, name, username),
		m.change("group.deluser", "Take a user out of a group, if it is a member.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.RemoveMember(ctx, args.Text("name"), args.Text("username"))
			}, name, username),
		m.change("group.members", "Replace the members of a group.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.SetMembers(ctx, args.Text("name"), args.Texts("members_list"))
			}, name, required("members_list", function.List, "The users, or [] for none.")),
	}
}
