package file

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/users"
)

func accountFunctions() []registry.Function {
	define := func(name, help string, param function.Param, look func(*users.Directory, context.Context, string) string) registry.Function {
		return registry.Function{
			Spec: function.Spec{Name: name, Help: help, Params: []function.Param{param}},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return numberOrText(look(call.Tree.Users(), ctx, call.Text(param.Name))), ctx.Err()
			},
		}
	}
	// Templates test for the empty answer, to learn whether an account exists yet.
	orEmpty := func(look func(*users.Directory, context.Context, string) (string, error)) func(*users.Directory, context.Context, string) string {
		return func(directory *users.Directory, ctx context.Context, name string) string {
			id, _ := look(directory, ctx, name)
			return id
		}
	}
	return []registry.Function{
		define("file.user_to_uid", "Return a user's id, or '' if there is no such user.", required("user", "The user's name."), orEmpty((*users.Directory).UserID)),
		define("file.group_to_gid", "Return a group's id, or '' if there is no such group.", required("group", "The group's name."), orEmpty((*users.Directory).GroupID)),
		define("file.uid_to_user", "Return the name of a user's id, or the id if it has none.", required("uid", "The id."), (*users.Directory).UserName),
		define("file.gid_to_group", "Return the name of a group's id, or the id if it has none.", required("gid", "The id."), (*users.Directory).GroupName),
	}
}
