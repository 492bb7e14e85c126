package account

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/users"
)

func (m module) userFunctions() []registry.Function {
	name := required("name", function.Text, "The user's name.")
	yes := value.Bool(true)
	return []registry.Function{
		m.change("user.add", "Add a user, who has no password yet.", addUser, name,
			function.Param{Name: "uid", Type: function.Int, Help: "The uid; by default a free one."},
			function.Param{Name: "gid", Help: "The name or gid of the primary group, which must exist."},
			function.Param{Name: "groups", Type: function.List, Help: "Further groups, which must exist."},
			function.Param{Name: "home", Help: "The home folder."},
			function.Param{Name: "shell", Help: "The login shell."},
			function.Param{Name: "unique", Type: function.Bool, Default: yes, Help: "Refuse a uid that is in use."},
			flag("system", "Take the uid from the range for system accounts."),
			function.Param{Name: "fullname", Help: "The full name."},
			function.Param{Name: "roomnumber", Help: "The room number."},
			function.Param{Name: "workphone", Help: "The phone number at work."},
			function.Param{Name: "homephone", Help: "The phone number at home."},
			function.Param{Name: "other", Help: "The rest of the comment field."},
			function.Param{Name: "createhome", Type: function.Bool, Default: yes, Help: "Make the home folder."},
			function.Param{Name: "loginclass", Help: "FreeBSD: the login class."},
			flag("nologinit", "Linux: keep the user out of lastlog and faillog."),
			flag("usergroup", "Whether to make a primary group named after the user; by default as the system does.")),
		m.change("user.delete", "Delete a user.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.DeleteUser(ctx, args.Text("name"), args.Bool("remove"), args.Bool("force"))
			}, name, flag("remove", "Also delete the home folder and mail."),
			flag("force", "Go ahead even if the user is logged in, or does not own the home folder.")),

		m.query("user.info", "Return a user's ids, groups, home, shell and comment fields, or {} if there is no such user.", userInfo, name),
		m.query("user.getent", "Return what user.info gives, for every user.", allUsers, refreshParam()),
		m.query("user.list_users", "Return the names of all users, sorted.", userNames),
		m.query("user.list_groups", "Return the names of a user's groups, with the primary one, or [] if there is no such user.", userGroups, name),
		m.query("user.primary_group", "Return the name of a user's primary group.", primaryGroup, name),

		m.change("user.chuid", "Change a user's uid.",
			func(ctx context.Context, host *Host, args function.Args) error {
				uid, err := IDArgument(args, "uid")
				if err != nil {
					return err
				}
				return host.SetUID(ctx, args.Text("name"), *uid)
			}, name, required("uid", function.Int, "The new uid.")),
		m.change("user.chgid", "Change a user's primary group.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.SetPrimaryGroup(ctx, args.Text("name"), args.Text("gid"))
			}, name, required("gid", function.Text, "The group's name or gid.")),
		m.change("user.chshell", "Change a user's login shell.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.SetShell(ctx, args.Text("name"), args.Text("shell"))
			}, name, required("shell", function.Text, "The new shell.")),
		m.change("user.chhome", "Change a user's home folder.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.SetHome(ctx, args.Text("name"), args.Text("home"), args.Bool("persist"))
			}, name, required("home", function.Text, "The new folder."), flag("persist", "Linux: move the old folder's contents there.")),
		m.change("user.chgroups", "Set the groups that a user has besides the primary one.",
			func(ctx context.Context, host *Host, args function.Args) error {
				if args.Bool("append") {
					return host.AddToGroups(ctx, args.Text("name"), args.Texts("groups"))
				}
				return host.SetGroups(ctx, args.Text("name"), args.Texts("groups"))
			}, name, required("groups", function.List, "The groups, or [] for none."), flag("append", "Keep the user in its other groups.")),
		m.change("user.chfullname", "Change a user's full name, and keep the rest of the comment field.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.EditComment(ctx, args.Text("name"), func(comment *users.Comment) { comment.FullName = args.Text("fullname") })
			}, name, required("fullname", function.Text, "The new full name, without commas.")),
		m.change("user.rename", "Change a user's name. The home folder and the primary group keep theirs.",
			func(ctx context.Context, host *Host, args function.Args) error {
				return host.RenameUser(ctx, args.Text("name"), args.Text("new_name"))
			}, name, required("new_name", function.Text, "The new name.")),
	}
}

func addUser(ctx context.Context, host *Host, args function.Args) error {
	uid, err := IDArgument(args, "uid")
	if err != nil {
		return err
	}
	user := NewUser{
		Name: args.Text("name"), UID: uid, Group: args.Text("gid"), Groups: args.Texts("groups"),
		Comment: users.Comment{
			FullName: args.Text("fullname"), RoomNumber: args.Text("roomnumber"), WorkPhone: args.Text("workphone"),
			HomePhone: args.Text("homephone"), Other: args.Text("other"),
		},
		Home: args.Text("home"), Shell: args.Text("shell"), CreateHome: args.Bool("createhome"),
		NonUnique: !args.Bool("unique"), System: args.Bool("system"),
		NoLogInit: args.Bool("nologinit"), LoginClass: args.Text("loginclass"),
	}
	if args.Has("usergroup") {
		user.UserGroup = new(args.Bool("usergroup"))
	}
	return host.AddUser(ctx, user)
}
