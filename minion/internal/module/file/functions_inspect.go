package file

import (
	"context"
	"time"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
)

func (m functionSet) inspectFunctions() module.Functions {
	return module.Functions{
		predicate(function.Spec{
			Name: "file.file_exists", Help: "Say whether a path leads to a regular file.", Example: "/etc/hosts",
		}, safefs.IsFile),
		predicate(function.Spec{
			Name: "file.directory_exists", Help: "Say whether a path leads to a directory.", Example: "/etc",
		}, safefs.IsDirectory),
		predicate(function.Spec{
			Name: "file.is_link", Help: "Say whether a path is a symbolic link.", Example: "/etc/localtime",
		}, safefs.IsLink),
		onPath(m, function.Spec{
			Name: "file.access", Help: "Say whether the minion may find, read, write or execute a path.",
			Example: "/etc/hosts w",
		}, runAccess),
		onPath(m, function.Spec{
			Name: "file.stats", Help: "Return a path's type, size, owner, mode, times, inode and real path.",
			Example: "/etc/hosts",
		}, runStats),
		onPath(m, function.Spec{
			Name: "file.readdir", Help: "List the names in a directory, sorted, after . and .. themselves.",
			Example: "/etc",
		}, runReaddir),
		onPath(m, function.Spec{
			Name: "file.readlink", Help: "Return the target of a symbolic link.",
			Example: "/etc/localtime",
		}, runReadlink),
		onPath(m, function.Spec{
			Name: "file.get_mode", Help: "Return a path's mode as four octal digits. Not on Windows.",
			Example: "/etc/hosts",
		}, statField(modeOf)),
		onPath(m, function.Spec{
			Name: "file.get_user", Help: "Return the name of a path's owner, or its id if it has none.",
			Example: "/etc/hosts",
		}, statField(userOf)),
		onPath(m, function.Spec{
			Name: "file.get_group", Help: "Return the name of a path's group, or its id if it has none.",
			Example: "/etc/hosts",
		}, statField(groupOf)),
		onPath(m, function.Spec{
			Name: "file.get_uid", Help: "Return the id of a path's owner.",
			Example: "/etc/hosts",
		}, statField(uidOf)),
		onPath(m, function.Spec{
			Name: "file.get_gid", Help: "Return the id of a path's group.",
			Example: "/etc/hosts",
		}, statField(gidOf)),
		onPath(m, function.Spec{
			Name: "file.get_hash", Help: "Return the digest of a file, in hexadecimal.",
			Example: "/etc/hosts md5",
		}, runHash),
		onPath(m, function.Spec{
			Name: "file.get_sum", Help: "Return the digest of a file, as file.get_hash does.",
			Example: "/etc/hosts",
		}, runSum),
		onPath(m, function.Spec{
			Name: "file.check_hash", Help: "Say whether a file has a digest.",
			Example: "/etc/hosts md5:d41d8cd98f00b204e9800998ecf8427e",
		}, runCheckHash),
		onPath(m, function.Spec{
			Name: "file.diskusage", Help: "Return the total size in bytes of the files at or under a path.",
			Example: "/var/log",
		}, runDiskUsage),
	}
}

// predicate answers False for an empty path, which is what a template passes for a setting that is not made.
func predicate(spec function.Spec, holds func(string) bool) module.Function {
	return function.Define(spec, func(ctx context.Context, call *module.Call, args *pathArg) (value.Value, error) {
		if args.Path == "" {
			return value.Bool(false), nil
		}
		path, err := safefs.Resolve(ctx, call.Tree.Users(), args.Path)
		if err != nil {
			return nil, err
		}
		return value.Bool(holds(path)), nil
	})
}

type followArg struct {
	FollowSymlinks bool `arg:"follow_symlinks" default:"true" help:"Describe a link's target, not the link."`
}

type statFuncArgs struct {
	pathArg
	followArg
}

// statField makes a function that returns one fact about a path.
func statField(
	pick func(context.Context, request, safefs.Info) (value.Value, error),
) func(context.Context, request, *statFuncArgs) (value.Value, error) {
	return func(ctx context.Context, r request, args *statFuncArgs) (value.Value, error) {
		info, err := safefs.Stat(r.path, args.FollowSymlinks)
		if err != nil {
			return nil, err
		}
		return pick(ctx, r, info)
	}
}

func modeOf(_ context.Context, _ request, info safefs.Info) (value.Value, error) {
	if isWindows {
		return nil, safefs.ErrNoModes
	}
	return value.Text(safefs.FormatMode(info.Mode())), nil
}

func userOf(ctx context.Context, r request, info safefs.Info) (value.Value, error) {
	return numberOrText(r.users.UserName(ctx, info.UID)), nil
}

func groupOf(ctx context.Context, r request, info safefs.Info) (value.Value, error) {
	return numberOrText(r.users.GroupName(ctx, info.GID)), nil
}

func uidOf(_ context.Context, _ request, info safefs.Info) (value.Value, error) {
	return numberOrText(info.UID), nil
}

func gidOf(_ context.Context, _ request, info safefs.Info) (value.Value, error) {
	return numberOrText(info.GID), nil
}

type accessFuncArgs struct {
	pathArg
	Mode string `arg:"mode,required" help:"One of f, r, w and x."`
}

func runAccess(_ context.Context, r request, args *accessFuncArgs) (value.Value, error) {
	allowed, err := safefs.Access(r.path, args.Mode)
	return value.Bool(allowed), err
}

type statsFuncArgs struct {
	pathArg
	HashType string `arg:"hash_type" help:"Add the content's digest by this hash, as sum."`
	followArg
}

func runStats(ctx context.Context, r request, args *statsFuncArgs) (value.Value, error) {
	info, err := safefs.Stat(r.path, args.FollowSymlinks)
	if err != nil {
		return nil, err
	}
	seconds := func(t time.Time) value.Value { return value.Float(float64(t.Unix()) + float64(t.Nanosecond())/1e9) }
	stats := value.NewMap().Set("inode", value.Int(info.Inode)).
		Set("uid", numberOrText(info.UID)).Set("gid", numberOrText(info.GID)).
		Set("group", numberOrText(r.users.GroupName(ctx, info.GID))).Set("user", numberOrText(r.users.UserName(ctx, info.UID))).
		Set("atime", seconds(info.Accessed)).Set("mtime", seconds(info.ModTime())).Set("ctime", seconds(info.Changed)).
		Set("size", value.Int(info.Size())).Set("mode", value.Text(safefs.FormatMode(info.Mode())))
	if form := args.HashType; form != "" && form != "None" {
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

func runReaddir(ctx context.Context, r request, _ *pathArg) (value.Value, error) {
	names, err := safefs.ReadDir(ctx, r.path, r.limit)
	return value.TextList(append([]string{".", ".."}, names...)), err
}

type readlinkFuncArgs struct {
	pathArg
	Canonicalize bool `arg:"canonicalize" help:"Follow every link, and return an absolute path."`
}

func runReadlink(_ context.Context, r request, args *readlinkFuncArgs) (value.Value, error) {
	target, err := safefs.Readlink(r.path, args.Canonicalize)
	return value.TextOrBytes(target), err
}

type hashFuncArgs struct {
	sumFuncArgs
	ChunkSize int `arg:"chunk_size" help:"Has no effect."`
}

func runHash(ctx context.Context, r request, args *hashFuncArgs) (value.Value, error) {
	return runSum(ctx, r, &args.sumFuncArgs)
}

type sumFuncArgs struct {
	pathArg
	Form string `arg:"form" default:"sha256" help:"The hash: md5, sha1, sha224, sha256, sha384, sha512, sha3_256 or sha3_512."`
}

func runSum(ctx context.Context, r request, args *sumFuncArgs) (value.Value, error) {
	digest, err := safefs.Hash(ctx, r.path, args.Form)
	return value.Text(digest), err
}

type checkHashFuncArgs struct {
	pathArg
	FileHash string `arg:"file_hash,required" help:"The digest, alone or as in sha256:DIGEST."`
}

func runCheckHash(ctx context.Context, r request, args *checkHashFuncArgs) (value.Value, error) {
	sum, err := safefs.ParseChecksum(args.FileHash)
	if err != nil {
		return nil, err
	}
	matches, err := sum.Matches(ctx, r.path)
	return value.Bool(matches), err
}

func runDiskUsage(ctx context.Context, r request, _ *pathArg) (value.Value, error) {
	total, err := safefs.DiskUsage(ctx, r.path)
	return value.Int(total), err
}
