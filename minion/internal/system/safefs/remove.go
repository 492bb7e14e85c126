package safefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"brine/internal/platform/rawpath"
)

// Removable refuses the root directory under any name, and a path that ends in
// a dot or two. It returns the path without final separators, which would make
// a link stand for its target.
func Removable(path string) (string, error) {
	path = rawpath.TrimSeparators(path)
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("the path %.200q is not absolute", path)
	}
	info, err := os.Lstat(path)
	root, rootErr := os.Stat(filepath.VolumeName(path) + separator)
	if rawpath.Base(path) == "" || err == nil && rootErr == nil && os.SameFile(info, root) {
		return "", fmt.Errorf("refusing to remove %s, which is the root directory", path)
	}
	if name := rawpath.Base(path); name == "." || name == ".." {
		return "", fmt.Errorf("refusing to remove %s: name the directory without the final %s", path, name)
	}
	return path, nil
}

// Remove deletes a file, a link or a whole directory, and reports whether there
// was one. It follows no link at or under path.
func Remove(ctx context.Context, path string) (bool, error) {
	path, err := Removable(path)
	if err != nil {
		return false, err
	}
	info, err := os.Lstat(path)
	if IsMissing(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !info.IsDir() {
		return true, os.Remove(path)
	}
	parent, err := os.OpenRoot(rawpath.Dir(path))
	if err != nil {
		return false, err
	}
	defer parent.Close()
	if err := removeIn(ctx, parent, rawpath.Base(path)); err != nil {
		return false, fmt.Errorf("remove %s: %w", path, err)
	}
	return true, nil
}

// removeIn works through open directories, so that a user who swaps one for a
// link meanwhile cannot lead it elsewhere. os.RemoveAll cannot be stopped.
func removeIn(ctx context.Context, parent *os.Root, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := parent.Lstat(name)
	if err == nil && info.IsDir() {
		err = empty(ctx, parent, name, info)
	}
	if err == nil {
		err = parent.Remove(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func empty(ctx context.Context, parent *os.Root, name string, expected fs.FileInfo) error {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(opened, expected) {
		return errors.Join(err, fmt.Errorf("%s was replaced meanwhile", name))
	}
	for {
		// Opened anew for each batch, as removals may reorder a directory.
		listing, err := dir.Open(".")
		if err != nil {
			return err
		}
		names, err := listing.Readdirnames(entryBatch)
		_ = listing.Close()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, child := range names {
			if err := removeIn(ctx, dir, child); err != nil {
				return err
			}
		}
	}
}

// Prune describes the removal of empty directories.
type Prune struct {
	// Recurse also takes those under the path, deepest first.
	Recurse bool
	// Before, unless zero, spares directories that were modified since.
	Before time.Time
}

// Pruned lists what Prune removed, and what it could not.
type Pruned struct {
	Deleted []string
	Failed  []*fs.PathError
}

// Apply removes the directory at path if it is empty.
func (p Prune) Apply(ctx context.Context, path string) (Pruned, error) {
	path, err := Removable(path)
	if err != nil {
		return Pruned{}, err
	}
	top, err := os.Lstat(path)
	if err != nil {
		return Pruned{}, err
	}
	if !top.IsDir() {
		return Pruned{}, fmt.Errorf("%s is not a directory: use file.remove", path)
	}
	// Ages are read first, since a removal makes its parent new.
	var dirs []string
	consider := func(dir string, _ int, info fs.FileInfo) error {
		if info.IsDir() && (p.Before.IsZero() || info.ModTime().Before(p.Before)) {
			dirs = append(dirs, dir)
		}
		if len(dirs) > MaxResults {
			return fmt.Errorf("%s holds over %d directories: take a part at a time", path, MaxResults)
		}
		return nil
	}
	if err = consider(path, 0, top); err == nil && p.Recurse {
		err = walk(ctx, path, -1, consider)
	}
	var pruned Pruned
	for _, dir := range slices.Backward(dirs) {
		if err != nil {
			break
		}
		if err := syscall.Rmdir(dir); err != nil {
			pruned.Failed = append(pruned.Failed, &fs.PathError{Op: "rmdir", Path: dir, Err: err})
		} else {
			pruned.Deleted = append(pruned.Deleted, dir)
		}
		err = ctx.Err()
	}
	return pruned, err
}
