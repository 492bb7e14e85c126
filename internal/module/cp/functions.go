// Package cp has the cp.* functions that list and read files. Those that write to a disk are the minion's.
package cp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	return render.Functions{
		function.Define(function.Spec{
			Name: "cp.list_master", Help: "List the files on the file server.",
		}, list(false)),
		function.Define(function.Spec{
			Name: "cp.list_master_dirs", Help: "List the folders on the file server.",
		}, list(true)),
		function.Define(function.Spec{
			Name: "cp.list_states", Help: "List the names of the SLS files on the file server.",
		}, listStates),
		function.Define(function.Spec{
			Name: "cp.get_file_str", Help: "Return the content of a file.", Example: "salt://motd",
		}, getFileStr),
	}
}

type listArgs struct {
	SaltEnv string `arg:"saltenv" help:"The environment: base in a job, and that of the run in a template."`
	Prefix  string `arg:"prefix" help:"Only the paths that start with this."`
}

func list(folders bool) func(context.Context, *render.Scope, *listArgs) (value.Value, error) {
	return func(ctx context.Context, s *render.Scope, args *listArgs) (value.Value, error) {
		if s.Job != nil {
			args.SaltEnv = cmp.Or(args.SaltEnv, "base")
		}
		found, err := s.List(ctx, args.SaltEnv, strings.Trim(args.Prefix, "/"))
		var paths []string
		for _, entry := range found {
			if name, isFolder := strings.CutSuffix(entry, "/"); isFolder == folders {
				paths = append(paths, name)
			}
		}
		slices.Sort(paths)
		return value.TextList(paths), err
	}
}

type listStatesArgs struct {
	SaltEnv string `arg:"saltenv" help:"The environment."`
}

func listStates(ctx context.Context, s *render.Scope, args *listStatesArgs) (value.Value, error) {
	names, err := s.ListStates(ctx, args.SaltEnv)
	return value.TextList(names), err
}

type getFileStrArgs struct {
	Path    string `arg:"path,required" help:"A salt:// URL, or an absolute path on the minion."`
	SaltEnv string `arg:"saltenv" help:"The environment, unless the URL names one: base in a job, and that of the run in a template."`
}

func getFileStr(ctx context.Context, s *render.Scope, args *getFileStrArgs) (value.Value, error) {
	if s.Job != nil {
		content, err := s.Job.ReadFile(ctx, args.Path, args.SaltEnv)
		return value.TextOrBytes(content), err
	}
	_, content, err := s.ReadURL(ctx, args.Path, args.SaltEnv)
	if errors.Is(err, fs.ErrNotExist) {
		// Salt answers so, and templates use it to learn whether a file exists.
		return value.Bool(false), nil
	}
	return value.TextOrBytes(string(content)), err
}
