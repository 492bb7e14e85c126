package file

import (
	"context"
	"fmt"
	"os"
	"time"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

const (
	// maxTimestamp, in the year 2255, is near the end of what os.Chtimes can set.
	maxTimestamp = 9e9
	// maxDays bounds an age.
	maxDays = 100_000
)

func (m functionSet) manageFunctions() []registry.Function {
	user := function.Param{Name: "user", Help: "The owner of each new directory."}
	group := function.Param{Name: "group", Help: "The group of each new directory."}
	mode := function.Param{Name: "mode", Help: "The mode of each new directory, in octal."}
	src, dst := required("src", "The absolute path of the source."), required("dst", "The absolute path of the destination.")
	return []registry.Function{
		m.define("file.touch", "Set a file's times, and create it empty if it is missing.", touchPath,
			required("name", pathParam().Help),
			function.Param{Name: "atime", Type: function.Number, Help: "The time of last access, in seconds since 1970; by default now."},
			function.Param{Name: "mtime", Type: function.Number, Help: "The time of last change, in seconds since 1970; by default now."}),
		m.define("file.mkdir", "Create a directory and its missing parents.", runMkdir, required("dir_path", pathParam().Help), user, group, mode),
		m.define("file.makedirs", "Create the directories that lead to a path; end it with a separator to create the last too.", runMakedirs,
			pathParam(), user, group, mode),
		m.define("file.rmdir", "Remove an empty directory.", runRmdir, pathParam(),
			flag("recurse", "First remove the empty directories under it."),
			flag("verbose", "Return deleted, errors and result."),
			function.Param{Name: "older_than", Type: function.Int, Help: "Remove only directories that have not changed for this many days."}),
		m.define("file.remove", "Remove a file, a link or a whole directory, and say whether there was one.", runRemove, pathParam()),
		m.define("file.rename", "Rename a file or directory within one file system.", renamePath, src, dst),
		m.define("file.move", "Move a file or directory, also into a directory or to another file system.", runMove, src, dst,
			flag("disallow_copy_and_unlink", "Act as file.rename.")),
		m.define("file.copy", "Copy a file or directory, with its owner and mode.", copyPath, src, dst,
			flag("recurse", "Allow a directory, whose content is merged into the destination."),
			flag("remove_existing", "Remove the destination of a directory first.")),
		m.onPath("path", function.Spec{Name: "file.symlink", Help: "Create a symbolic link.", Params: []function.Param{
			required("src", "What the link points to; it may be relative, and need not exist."), required("path", "The absolute path of the link."),
			flag("force", "Atomically replace a file or link that is in the way."), flag("atomic", "The same as force."),
		}}, symlinkPath),
		m.define("file.set_mode", "Set a path's mode, and return it. Not on Windows.", runSetMode, pathParam(), required("mode", "The mode in octal, such as 0644.")),
		m.define("file.chown", "Set a path's owner and group.", runChown, pathParam(),
			required("user", "A name or id, or empty for no change."), function.Param{Name: "group", Help: "A name or id; by default no change."}),
		m.define("file.chgrp", "Set a path's group.", runChgrp, pathParam(), required("group", "A name or id.")),
	}
}

func touchPath(_ context.Context, r request) (value.Value, error) {
	times := [2]time.Time{time.Now(), time.Now()}
	for i, name := range []string{"atime", "mtime"} {
		if seconds := r.Number(name); seconds < -maxTimestamp || seconds > maxTimestamp {
			return nil, fmt.Errorf("%s is out of range: give it in seconds since 1970", name)
		} else if r.Has(name) {
			times[i] = time.UnixMicro(int64(seconds * 1e6))
		}
	}
	return value.Bool(true), safefs.Touch(r.path, times[0], times[1])
}

func (r request) makeDirectory(ctx context.Context, path string) error {
	owner, err := safefs.LookupOwner(ctx, r.users, r.Text("user"), r.Text("group"))
	if err != nil {
		return err
	}
	settings := safefs.Rights{Owner: owner}
	if r.Has("mode") {
		mode, err := parseMode(r.Text("mode"))
		if err != nil {
			return err
		}
		settings.Mode = &mode
	}
	return safefs.MakeDirectory(path, settings)
}

func runMkdir(ctx context.Context, r request) (value.Value, error) {
	return value.Bool(true), r.makeDirectory(ctx, r.path)
}

func runMakedirs(ctx context.Context, r request) (value.Value, error) {
	dir := safefs.Dirname(r.path)
	if safefs.IsDirectory(dir) {
		return value.TextOrBytes("The directory " + dir + " exists"), nil
	}
	return value.None{}, r.makeDirectory(ctx, dir)
}

func runRmdir(ctx context.Context, r request) (value.Value, error) {
	prune := safefs.Prune{Recurse: r.Bool("recurse")}
	if days := r.Int("older_than"); days < 0 || days > maxDays {
		return nil, fmt.Errorf("older_than must be from 0 to %d days", maxDays)
	} else if days > 0 {
		prune.Before = time.Now().AddDate(0, 0, -int(days))
	}
	pruned, err := prune.Apply(ctx, r.path)
	if err != nil {
		return nil, err
	}
	result := value.Bool(len(pruned.Failed) == 0 && (prune.Recurse || len(pruned.Deleted) > 0))
	if !r.Bool("verbose") {
		if len(pruned.Failed) > 0 {
			return nil, pruned.Failed[0]
		}
		return result, nil
	}
	failures := value.NewList()
	for _, failure := range pruned.Failed {
		failures.Items = append(failures.Items, textList([]string{failure.Path, failure.Err.Error()}))
		r.Retcode = 1
	}
	return value.NewMap().Set("deleted", textList(pruned.Deleted)).Set("errors", failures).Set("result", result), nil
}

func runRemove(ctx context.Context, r request) (value.Value, error) {
	removed, err := safefs.Remove(ctx, r.path)
	return value.Bool(removed), err
}

func renamePath(ctx context.Context, r request) (value.Value, error) {
	dst, err := safefs.Resolve(ctx, r.users, r.Text("dst"))
	if err != nil {
		return nil, err
	}
	return value.Bool(true), os.Rename(r.path, dst)
}

func runMove(ctx context.Context, r request) (value.Value, error) {
	if r.Bool("disallow_copy_and_unlink") {
		return renamePath(ctx, r)
	}
	dst, err := safefs.Resolve(ctx, r.users, r.Text("dst"))
	if err != nil {
		return nil, err
	}
	comment := value.TextOrBytes(fmt.Sprintf("'%s' moved to '%s'", r.path, dst))
	return value.NewMap().Set("result", value.Bool(true)).Set("comment", comment), safefs.Move(ctx, r.path, dst)
}

func copyPath(ctx context.Context, r request) (value.Value, error) {
	dst, err := safefs.Resolve(ctx, r.users, r.Text("dst"))
	if err != nil {
		return nil, err
	}
	return value.Bool(true), safefs.Copy{Recurse: r.Bool("recurse"), RemoveExisting: r.Bool("remove_existing")}.Apply(ctx, r.path, dst)
}

func symlinkPath(_ context.Context, r request) (value.Value, error) {
	return value.Bool(true), safefs.Symlink(r.Text("src"), r.path, r.Bool("force") || r.Bool("atomic"))
}

func runSetMode(_ context.Context, r request) (value.Value, error) {
	mode, err := parseMode(r.Text("mode"))
	if err == nil {
		err = safefs.SetMode(r.path, mode)
	}
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(r.path)
	if err != nil {
		return nil, err
	}
	return value.Text(safefs.FormatMode(info.Mode())), nil
}

func (r request) chown(ctx context.Context, user string) (value.Value, error) {
	owner, err := safefs.LookupOwner(ctx, r.users, user, r.Text("group"))
	if err != nil {
		return nil, err
	}
	return value.None{}, safefs.Chown(r.path, owner)
}

func runChown(ctx context.Context, r request) (value.Value, error) {
	return r.chown(ctx, r.Text("user"))
}

func runChgrp(ctx context.Context, r request) (value.Value, error) { return r.chown(ctx, "") }
