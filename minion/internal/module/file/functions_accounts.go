package file

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
)

func accountFunctions() module.Functions {
	return module.Functions{
		function.Define(function.Spec{
			Name: "file.user_to_uid", Help: "Return a user's id, or '' if there is no such user.", Example: "root",
		}, userToUID),
		function.Define(function.Spec{
			Name: "file.group_to_gid", Help: "Return a group's id, or '' if there is no such group.", Example: "adm",
		}, groupToGID),
		function.Define(function.Spec{
			Name: "file.uid_to_user", Help: "Return the name of a user's id, or the id if it has none.", Example: "0",
		}, uidToUser),
		function.Define(function.Spec{
			Name: "file.gid_to_group", Help: "Return the name of a group's id, or the id if it has none.", Example: "0",
		}, gidToGroup),
	}
}

type userFuncArgs struct {
	User string `arg:"user,required" help:"The user's name."`
}

// userToUID does not fail for a missing user: templates test for the empty answer, to learn whether one exists yet.
func userToUID(ctx context.Context, call *module.Call, args *userFuncArgs) (value.Value, error) {
	id, _ := call.Tree.Users().UserID(ctx, args.User)
	return numberOrText(id), ctx.Err()
}

type groupFuncArgs struct {
	Group string `arg:"group,required" help:"The group's name."`
}

func groupToGID(ctx context.Context, call *module.Call, args *groupFuncArgs) (value.Value, error) {
	id, _ := call.Tree.Users().GroupID(ctx, args.Group)
	return numberOrText(id), ctx.Err()
}

type uidFuncArgs struct {
	ID string `arg:"uid,required" help:"The id."`
}

func uidToUser(ctx context.Context, call *module.Call, args *uidFuncArgs) (value.Value, error) {
	return numberOrText(call.Tree.Users().UserName(ctx, args.ID)), ctx.Err()
}

type gidFuncArgs struct {
	ID string `arg:"gid,required" help:"The id."`
}

func gidToGroup(ctx context.Context, call *module.Call, args *gidFuncArgs) (value.Value, error) {
	return numberOrText(call.Tree.Users().GroupName(ctx, args.ID)), ctx.Err()
}
