package slsutil

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"brine/internal/language/render"
	"brine/internal/value"
)

type existsArgs struct {
	Path    string `arg:"path,required" help:"A path in the tree, without salt://."`
	SaltEnv string `arg:"saltenv" help:"The environment."`
}

// exists returns a function that looks for a path with one of the endings: "" for a file, and "/" for a folder.
func exists(endings ...string) func(context.Context, *render.Scope, *existsArgs) (value.Value, error) {
	return func(ctx context.Context, s *render.Scope, args *existsArgs) (value.Value, error) {
		found, err := s.Exists(ctx, args.SaltEnv, args.Path, endings...)
		return value.Bool(found), err
	}
}

type findUpArgs struct {
	Startpath value.Value `arg:"startpath,required" help:"The folder to start in."`
	Filenames value.Value `arg:"filenames,required" help:"The name to look for, or a list of them."`
	SaltEnv   string      `arg:"saltenv" help:"The environment."`
}

func findUp(ctx context.Context, s *render.Scope, args *findUpArgs) (value.Value, error) {
	start, _ := args.Startpath.(value.Text)
	env := args.SaltEnv
	if found, err := s.Exists(ctx, env, string(start), "", "/"); !found {
		return nil, cmp.Or(err, fmt.Errorf("the tree has no %.200q to start in", start))
	}
	names, isList := args.Filenames.(*value.List)
	if !isList {
		names = value.NewList(args.Filenames)
	}
	for folder := path.Clean("./" + string(start)); ; folder = path.Dir(folder) {
		for _, item := range names.Items {
			name, isText := item.(value.Text)
			if !isText {
				return nil, fmt.Errorf("each of filenames must be text, not %s", item.TypeName())
			}
			candidate := path.Join(folder, string(name))
			if found, err := s.Exists(ctx, env, candidate, "", "/"); found || err != nil {
				return value.Text(candidate), err
			}
		}
		if folder == "." {
			return nil, fmt.Errorf("none of filenames is in %.200q or above it", start)
		}
	}
}
