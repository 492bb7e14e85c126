package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"brine/internal/platform/rawpath"
	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
)

func (m functionSet) manageFunctions() module.Functions {
	return module.Functions{
		onPath(m, function.Spec{
			Name: "file.touch", Help: "Set a file's times, and create it empty if it is missing.",
			Example: "/run/app.flag",
		}, touchPath),
		onPath(m, function.Spec{
			Name: "file.mkdir", Help: "Create a directory and its missing parents.",
			Example: "/srv/app user=www-data mode=750",
		}, runMkdir),
		onPath(m, function.Spec{
			Name: "file.makedirs", Help: "Create the directories that lead to a path; end it with a separator to create the last too.",
			Example: "/srv/app/logs/",
		}, runMakedirs),
		onPath(m, function.Spec{
			Name: "file.rmdir", Help: "Remove an empty directory.",
			Example: "/srv/old recurse=True",
		}, runRmdir),
		onPath(m, function.Spec{
			Name: "file.remove", Help: "Remove a file, a link or a whole directory, and say whether there was one.",
			Example: "/tmp/build",
		}, runRemove),
		onPath(m, function.Spec{
			Name: "file.rename", Help: "Rename a file or directory within one file system.",
			Example: "/srv/new /srv/current",
		}, renamePath),
		onPath(m, function.Spec{
			Name: "file.move", Help: "Move a file or directory, also into a directory or to another file system.",
			Example: "/tmp/app.tar.gz /srv/",
		}, runMove),
		onPath(m, function.Spec{
			Name: "file.copy", Help: "Copy a file or directory, with its owner and mode.",
			Example: "/etc/app /etc/app.old recurse=True",
		}, copyPath),
		onPath(m, function.Spec{
			Name: "file.symlink", Help: "Create a symbolic link.",
			Example: "/srv/releases/7 /srv/current force=True",
		}, symlinkPath),
		onPath(m, function.Spec{
			Name: "file.set_mode", Help: "Set a path's mode, and return it. Not on Windows.",
			Example: "/etc/app.conf 640",
		}, runSetMode),
		onPath(m, function.Spec{
			Name: "file.chown", Help: "Set a path's owner and group.",
			Example: "/srv/app www-data www-data",
		}, runChown),
		onPath(m, function.Spec{
			Name: "file.chgrp", Help: "Set a path's group.",
			Example: "/srv/app adm",
		}, runChgrp),
	}
}

// The times end in the year 2255, near the end of what os.Chtimes can set.
type touchFuncArgs struct {
	Name  string                     `arg:"name,required" help:"An absolute path, which may start with ~."`
	Atime function.Optional[float64] `arg:"atime" min:"-9e9" max:"9e9" help:"The time of last access, in seconds since 1970; by default now."`
	Mtime function.Optional[float64] `arg:"mtime" min:"-9e9" max:"9e9" help:"The time of last change, in seconds since 1970; by default now."`
}

func (a touchFuncArgs) subject() string { return a.Name }

func touchPath(_ context.Context, r request, args *touchFuncArgs) (value.Value, error) {
	orNow := func(seconds function.Optional[float64]) time.Time {
		if !seconds.Given {
			return time.Now()
		}
		return time.UnixMicro(int64(seconds.Value * 1e6))
	}
	return value.Bool(true), safefs.Touch(r.path, orNow(args.Atime), orNow(args.Mtime))
}

type newDirectoryArgs struct {
	User  string        `arg:"user" help:"The owner of each new directory."`
	Group string        `arg:"group" help:"The group of each new directory."`
	Mode  function.Mode `arg:"mode" help:"The mode of each new directory."`
}

func (r request) makeDirectory(ctx context.Context, path string, args newDirectoryArgs) error {
	owner, err := safefs.LookupOwner(ctx, r.users, args.User, args.Group)
	if err != nil {
		return err
	}
	return safefs.MakeDirectory(path, safefs.Rights{Owner: owner, Mode: args.Mode.Bits()})
}

type mkdirFuncArgs struct {
	Path string `arg:"dir_path,required" help:"An absolute path, which may start with ~."`
	newDirectoryArgs
}

func (a mkdirFuncArgs) subject() string { return a.Path }

func runMkdir(ctx context.Context, r request, args *mkdirFuncArgs) (value.Value, error) {
	return value.Bool(true), r.makeDirectory(ctx, r.path, args.newDirectoryArgs)
}

type makedirsFuncArgs struct {
	pathArg
	newDirectoryArgs
}

func runMakedirs(ctx context.Context, r request, args *makedirsFuncArgs) (value.Value, error) {
	dir := rawpath.Dir(r.path)
	if safefs.IsDirectory(dir) {
		return value.TextOrBytes("The directory " + dir + " exists"), nil
	}
	return value.None{}, r.makeDirectory(ctx, dir, args.newDirectoryArgs)
}

type rmdirFuncArgs struct {
	pathArg
	Recurse   bool `arg:"recurse" help:"First remove the empty directories under it."`
	Verbose   bool `arg:"verbose" help:"Return deleted, errors and result."`
	OlderThan int  `arg:"older_than" min:"0" max:"100000" help:"Remove only directories that have not changed for this many days."`
}

func runRmdir(ctx context.Context, r request, args *rmdirFuncArgs) (value.Value, error) {
	prune := safefs.Prune{Recurse: args.Recurse}
	if args.OlderThan > 0 {
		prune.Before = time.Now().AddDate(0, 0, -args.OlderThan)
	}
	pruned, err := prune.Apply(ctx, r.path)
	if err != nil {
		return nil, err
	}
	result := value.Bool(len(pruned.Failed) == 0 && (prune.Recurse || len(pruned.Deleted) > 0))
	if !args.Verbose {
		if len(pruned.Failed) > 0 {
			return nil, pruned.Failed[0]
		}
		return result, nil
	}
	failures := value.NewList()
	for _, failure := range pruned.Failed {
		failures.Items = append(failures.Items, value.TextList([]string{failure.Path, failure.Err.Error()}))
		r.Retcode = 1
	}
	deleted := value.TextList(pruned.Deleted)
	return value.NewMap().Set("deleted", deleted).Set("errors", failures).Set("result", result), nil
}

func runRemove(ctx context.Context, r request, _ *pathArg) (value.Value, error) {
	removed, err := safefs.Remove(ctx, r.path)
	return value.Bool(removed), err
}

type pairFuncArgs struct {
	Src string `arg:"src,required" help:"The absolute path of the source."`
	Dst string `arg:"dst,required" help:"The absolute path of the destination."`
}

func (a pairFuncArgs) subject() string { return a.Src }

func renamePath(ctx context.Context, r request, args *pairFuncArgs) (value.Value, error) {
	dst, err := safefs.Resolve(ctx, r.users, args.Dst)
	if err != nil {
		return nil, err
	}
	return value.Bool(true), os.Rename(r.path, dst)
}

type moveFuncArgs struct {
	pairFuncArgs
	DisallowCopyAndUnlink bool `arg:"disallow_copy_and_unlink" help:"Act as file.rename."`
}

func runMove(ctx context.Context, r request, args *moveFuncArgs) (value.Value, error) {
	if args.DisallowCopyAndUnlink {
		return renamePath(ctx, r, &args.pairFuncArgs)
	}
	dst, err := safefs.Resolve(ctx, r.users, args.Dst)
	if err != nil {
		return nil, err
	}
	comment := value.TextOrBytes(fmt.Sprintf("'%s' moved to '%s'", r.path, dst))
	return value.NewMap().Set("result", value.Bool(true)).Set("comment", comment), safefs.Move(ctx, r.path, dst)
}

type copyFuncArgs struct {
	pairFuncArgs
	Recurse        bool `arg:"recurse" help:"Allow a directory, whose content is merged into the destination."`
	RemoveExisting bool `arg:"remove_existing" help:"Remove the destination of a directory first."`
}

func copyPath(ctx context.Context, r request, args *copyFuncArgs) (value.Value, error) {
	dst, err := safefs.Resolve(ctx, r.users, args.Dst)
	if err != nil {
		return nil, err
	}
	return value.Bool(true), safefs.Copy{Recurse: args.Recurse, RemoveExisting: args.RemoveExisting}.Apply(ctx, r.path, dst)
}

type symlinkFuncArgs struct {
	Src string `arg:"src,required" help:"What the link points to; it may be relative, and need not exist."`
	pathArg
	Force  bool `arg:"force" help:"Atomically replace a file or link that is in the way."`
	Atomic bool `arg:"atomic" help:"The same as force."`
}

func symlinkPath(_ context.Context, r request, args *symlinkFuncArgs) (value.Value, error) {
	return value.Bool(true), safefs.Symlink(args.Src, r.path, args.Force || args.Atomic)
}

type setModeFuncArgs struct {
	pathArg
	Mode function.Mode `arg:"mode,required" help:"The mode in octal, such as 0644."`
}

func runSetMode(_ context.Context, r request, args *setModeFuncArgs) (value.Value, error) {
	if args.Mode == "" {
		return nil, errors.New("mode is empty: give it in octal, such as 0644")
	}
	if err := safefs.SetMode(r.path, *args.Mode.Bits()); err != nil {
		return nil, err
	}
	info, err := os.Stat(r.path)
	if err != nil {
		return nil, err
	}
	return value.Text(safefs.FormatMode(info.Mode())), nil
}

func (r request) chown(ctx context.Context, user, group string) (value.Value, error) {
	owner, err := safefs.LookupOwner(ctx, r.users, user, group)
	if err != nil {
		return nil, err
	}
	return value.None{}, safefs.Chown(r.path, owner)
}

type chownFuncArgs struct {
	pathArg
	User  string `arg:"user,required" help:"A name or id, or empty for no change."`
	Group string `arg:"group" help:"A name or id; by default no change."`
}

func runChown(ctx context.Context, r request, args *chownFuncArgs) (value.Value, error) {
	return r.chown(ctx, args.User, args.Group)
}

type chgrpFuncArgs struct {
	pathArg
	Group string `arg:"group,required" help:"A name or id."`
}

func runChgrp(ctx context.Context, r request, args *chgrpFuncArgs) (value.Value, error) {
	return r.chown(ctx, "", args.Group)
}
