// Package accountstate has the user.* and group.* states.
package accountstate

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module/account"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
)

// Functions returns the states.
func Functions(open func(tree *proc.Tree, root string) (*account.Host, error)) []oldstate.Function {
	define := func(name, help string, run func(context.Context, *account.Host, *oldstate.Call) (oldstate.Result, error), options ...function.Param) oldstate.Function {
		options = append([]function.Param{{Name: "name", Required: true, Help: "The name."}}, options...)
		return oldstate.Function{
			Spec: function.Spec{Name: name, Help: help, Options: options},
			Run: func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
				host, err := open(call.Tree, "")
				if err != nil {
					return oldstate.Result{}, err
				}
				return run(ctx, host, call)
			},
		}
	}
	user := define("user.present", "Keep a user, with those of its settings that are given.", userPresent, userOptions()...)
	user.Unsupported = []function.Refusal{{Name: "win_homedrive"}, {Name: "win_profile"}, {Name: "win_logonscript"}, {Name: "win_description"}}
	return []oldstate.Function{
		user,
		define("user.absent", "Delete a user.", userAbsent,
			flag("purge", "Also delete the home folder and mail."),
			flag("force", "Go ahead even if the user is logged in.")),
		define("group.present", "Keep a group, with those of its settings that are given.", groupPresent,
			function.Param{Name: "gid", Type: function.Int, Help: "The gid; by default a free one."},
			flag("system", "Take a new group's gid from the range for system accounts."),
			flag("non_unique", "Allow a gid that is in use."),
			function.Param{Name: "members", Type: function.List, Help: "The only members."},
			function.Param{Name: "addusers", Type: function.List, Help: "Users who must be members."},
			function.Param{Name: "delusers", Type: function.List, Help: "Users who must not be members."}),
		define("group.absent", "Delete a group.", groupAbsent),
	}
}

func userOptions() []function.Param {
	flagOn := func(name, help string) function.Param {
		return function.Param{Name: name, Type: function.Bool, Default: value.Bool(true), Help: help}
	}
	return []function.Param{
		{Name: "uid", Type: function.Int, Help: "The uid; by default a free one."},
		{Name: "gid", Help: "The name or gid of the primary group, which must exist."},
		flag("usergroup", "Whether the primary group is one named after the user; by default as the system does."),
		flag("allow_uid_change", "Change the uid of a user who exists. Files outside the home keep the old one."),
		flag("allow_gid_change", "Change the primary group of a user who exists."),
		flagOn("unique", "Refuse a new user a uid that is in use."),
		flag("system", "Take a new user's uid from the range for system accounts."),
		{Name: "groups", Type: function.List, Help: "Further groups, which must exist; by default they are left as they are."},
		{Name: "optional_groups", Type: function.List, Help: "Further groups, where they exist."},
		flagOn("remove_groups", "Take the user out of the groups that are not listed."),
		{Name: "home", Help: "The home folder. A change moves no files."},
		flagOn("createhome", "Make the home folder if it is missing."),
		{Name: "shell", Help: "The login shell."},
		{Name: "fullname", Help: "The full name."},
		{Name: "roomnumber", Help: "The room number."},
		{Name: "workphone", Help: "The phone number at work."},
		{Name: "homephone", Help: "The phone number at home."},
		{Name: "other", Help: "The rest of the comment field."},
		{Name: "password", Help: "The password's hash."},
		flag("hash_password", "password is plain text, to be hashed on the minion."),
		flagOn("enforce_password", "Set the password also if the user already has another."),
		flag("empty_password", "Let the user log in without a password."),
		flag("password_lock", "Linux: whether the password is locked; by default that is left as it is."),
		{Name: "date", Type: function.Int, Help: "Linux: the day of the last change of password, counted from 1970."},
		{Name: "mindays", Type: function.Int, Help: "Linux: the fewest days between changes of password."},
		{Name: "maxdays", Type: function.Int, Help: "Linux: the most days between changes of password."},
		{Name: "warndays", Type: function.Int, Help: "Linux: the days of warning before the password expires."},
		{Name: "inactdays", Type: function.Int, Help: "Linux: the days for which an expired password still works."},
		{Name: "expire", Type: function.Int, Help: "Linux: the day on which the account expires, counted from 1970, or -1 for never."},
		flag("nologinit", "Linux: keep a new user out of lastlog and faillog."),
		{Name: "loginclass", Help: "FreeBSD: the login class."},
	}
}

func flag(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}

// difference returns the entries of after that before lacks, or has with another value.
func difference(before, after *value.Map) *value.Map {
	changes := value.NewMap()
	for key, item := range after.All() {
		if old, found := before.Lookup(key); !found || !value.Equal(old, item) {
			changes.Put(key, item)
		}
	}
	return changes
}
