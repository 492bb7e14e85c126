package filetree

import (
	"context"
	"errors"
	"fmt"
	"io"

	"brine/proto"
)

// Files lets templates read a tree. It implements render.Files.
type Files struct {
	Tree *Tree
	// MaxSize limits a file, in bytes, and MaxPaths the paths of one listing.
	MaxSize  int64
	MaxPaths int
}

// ErrTooManyPaths is the cause of an error for a listing past Files.MaxPaths.
var ErrTooManyPaths = errors.New("too many paths")

// Envs returns the environments, in the configured order.
func (f Files) Envs(context.Context) ([]string, error) { return f.Tree.Envs(), nil }

// Read returns a file's bytes. If there is none, the error is fs.ErrNotExist.
func (f Files) Read(_ context.Context, env, path string) ([]byte, error) {
	files, err := f.Tree.Env(env)
	if err != nil {
		return nil, err
	}
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if before.Size() > f.MaxSize {
		return nil, fmt.Errorf("%q is over the limit of %d MiB", path, f.MaxSize>>20)
	}
	content, err := io.ReadAll(io.LimitReader(file, before.Size()))
	if err != nil {
		return nil, err
	}
	after, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime()) {
		return nil, fmt.Errorf("%q changed while it was read; try again", path)
	}
	return content, nil
}

// List returns the sorted paths that start with prefix. A folder's ends with a slash.
func (f Files) List(ctx context.Context, env, prefix string) ([]string, error) {
	files, err := f.Tree.Env(env)
	if err != nil {
		return nil, err
	}
	var paths []string
	_, err = files.Walk(ctx, Query{Prefix: prefix}, func(entry proto.FileEntry) error {
		if len(paths) == f.MaxPaths {
			return fmt.Errorf("%w: over %d start with %.200q", ErrTooManyPaths, f.MaxPaths, prefix)
		}
		paths = append(paths, entry.Path)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return paths, nil
}
