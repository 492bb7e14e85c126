package file

import (
	"context"
	"time"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

func (m functionSet) inspectFunctions() []registry.Function {
	follow := function.Param{Name: "follow_symlinks", Type: function.Bool, Default: value.Bool(true), Help: "Describe a link's target, not the link."}
	form := function.Param{Name: "form", Default: value.Text("sha256"), Help: "The hash: " + safefs.HashNames + "."}
	field := func(name, help string, pick func(context.Context, request, safefs.Info) (value.Value, error)) registry.Function {
		return m.define(name, help, func(ctx context.Context, r request) (value.Value, error) {
			info, err := safefs.Stat(r.path, r.Bool("follow_symlinks"))
			if err != nil {
				return nil, err
			}
			return pick(ctx, r, info)
		}, pathParam(), follow)
	}
	return []registry.Function{
		m.predicate("file.file_exists", "Say whether a path leads to a regular file.", safefs.IsFile),
		m.predicate("file.directory_exists", "Say whether a path leads to a directory.", safefs.IsDirectory),
		m.predicate("file.is_link", "Say whether a path is a symbolic link.", safefs.IsLink),
		m.define("file.access", "Say whether the minion may find, read, write or execute a path.", runAccess,
			pathParam(), required("mode", "One of f, r, w and x.")),
		m.define("file.stats", "Return a path's type, size, owner, mode, times, inode and real path.", runStats,
			pathParam(), function.Param{Name: "hash_type", Help: "Add the content's digest by this hash, as sum."}, follow),
		m.define("file.readdir", "List the names in a directory, sorted, after . and .. themselves.", runReaddir, pathParam()),
		m.define("file.readlink", "Return the target of a symbolic link.", runReadlink,
			pathParam(), flag("canonicalize", "Follow every link, and return an absolute path.")),
		field("file.get_mode", "Return a path's mode as four octal digits. Not on Windows.", func(_ context.Context, _ request, info safefs.Info) (value.Value, error) {
			if isWindows {
				return nil, safefs.ErrNoModes
			}
			return value.Text(safefs.FormatMode(info.Mode())), nil
		}),
		field("file.get_user", "Return the name of a path's owner, or its id if it has none.", func(ctx context.Context, r request, info safefs.Info) (value.Value, error) {
			return numberOrText(r.users.UserName(ctx, info.UID)), nil
		}),
		field("file.get_group", "Return the name of a path's group, or its id if it has none.", func(ctx context.Context, r request, info safefs.Info) (value.Value, error) {
			return numberOrText(r.users.GroupName(ctx, info.GID)), nil
		}),
		field("file.get_uid", "Return the id of a path's owner.", func(_ context.Context, _ request, info safefs.Info) (value.Value, error) {
			return numberOrText(info.UID), nil
		}),
		field("file.get_gid", "Return the id of a path's group.", func(_ context.Context, _ request, info safefs.Info) (value.Value, error) {
			return numberOrText(info.GID), nil
		}),
		m.define("file.get_hash", "Return the digest of a file, in hexadecimal.", runHash,
			pathParam(), form, function.Param{Name: "chunk_size", Type: function.Int, Help: "Has no effect."}),
		m.define("file.get_sum", "Return the digest of a file, as file.get_hash does.", runHash, pathParam(), form),
		m.define("file.check_hash", "Say whether a file has a digest.", runCheckHash,
			pathParam(), required("file_hash", "The digest, alone or as in sha256:DIGEST.")),
		m.define("file.diskusage", "Return the total size in bytes of the files at or under a path.", runDiskUsage, pathParam()),
	}
}

// predicate answers False for an empty path, which is what a template passes
// for a setting that is not made.
func (m functionSet) predicate(name, help string, holds func(string) bool) registry.Function {
	f := m.define(name, help, func(_ context.Context, r request) (value.Value, error) {
		return value.Bool(holds(r.path)), nil
	}, pathParam())
	run := f.Run
	f.Run = func(ctx context.Context, call *registry.Call) (value.Value, error) {
		if call.Text("path") == "" {
			return value.Bool(false), nil
		}
		return run(ctx, call)
	}
	return f
}

func runAccess(_ context.Context, r request) (value.Value, error) {
	allowed, err := safefs.Access(r.path, r.Text("mode"))
	return value.Bool(allowed), err
}

func runStats(ctx context.Context, r request) (value.Value, error) {
	info, err := safefs.Stat(r.path, r.Bool("follow_symlinks"))
	if err != nil {
		return nil, err
	}
	seconds := func(t time.Time) value.Value { return value.Float(float64(t.Unix()) + float64(t.Nanosecond())/1e9) }
	stats := value.NewMap().Set("inode", value.Int(info.Inode)).
		Set("uid", numberOrText(info.UID)).Set("gid", numberOrText(info.GID)).
		Set("group", numberOrText(r.users.GroupName(ctx, info.GID))).Set("user", numberOrText(r.users.UserName(ctx, info.UID))).
		Set("atime", seconds(info.Accessed)).Set("mtime", seconds(info.ModTime())).Set("ctime", seconds(info.Changed)).
		Set("size", value.Int(info.Size())).Set("mode", value.Text(safefs.FormatMode(info.Mode())))
	if form := r.Text("hash_type"); form != "" && form != "None" {
		digest, err := safefs.Hash(ctx, r.path, form)
		if err != nil {
			return nil, err
		}
		stats.Set("sum", value.Text(digest))
	}
	target := r.path // Links that form a loop have no other.
	if resolved, err := safefs.Realpath(r.path); err == nil {
		target = resolved
	}
	return stats.Set("type", value.Text(safefs.KindOf(info.Mode()).Name)).Set("target", value.TextOrBytes(target)), nil
}

func runReaddir(ctx context.Context, r request) (value.Value, error) {
	names, err := safefs.ReadDir(ctx, r.path, r.limit)
	return textList(append([]string{".", ".."}, names...)), err
}

func runReadlink(_ context.Context, r request) (value.Value, error) {
	target, err := safefs.Readlink(r.path, r.Bool("canonicalize"))
	return value.TextOrBytes(target), err
}

func runHash(ctx context.Context, r request) (value.Value, error) {
	digest, err := safefs.Hash(ctx, r.path, r.Text("form"))
	return value.Text(digest), err
}

func runCheckHash(ctx context.Context, r request) (value.Value, error) {
	sum, err := safefs.ParseChecksum(r.Text("file_hash"))
	if err != nil {
		return nil, err
	}
	matches, err := sum.Matches(ctx, r.path)
	return value.Bool(matches), err
}

func runDiskUsage(ctx context.Context, r request) (value.Value, error) {
	total, err := safefs.DiskUsage(ctx, r.path)
	return value.Int(total), err
}
