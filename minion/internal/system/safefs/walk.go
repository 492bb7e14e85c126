package safefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"brine/internal/glob"
	"brine/internal/platform/rawpath"
)

const (
	// MaxResults bounds the paths in one listing.
	MaxResults = 400_000
	// entryBatch is how many entries of a directory are held at a time.
	entryBatch = 1024
)

func tooMany(path string, limit int64) error {
	return fmt.Errorf("the list for %s is larger than max_output_size (%d bytes) or has over %d entries: narrow it down", path, limit, MaxResults)
}

// eachEntry visits the entries of a directory, in no order.
func eachEntry(ctx context.Context, path string, visit func(fs.DirEntry) error) error {
	if err := requireDirectory(path); err != nil {
		return err
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		entries, err := dir.ReadDir(entryBatch)
		for _, entry := range entries {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(entry); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func requireDirectory(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a directory", path)
	}
	return err
}

// walk visits what is under dir, down to a number of levels, or all if that is
// negative. It follows no link, and passes over what has gone or is forbidden.
func walk(ctx context.Context, dir string, levels int, visit func(path string, depth int, info fs.FileInfo) error) error {
	var descend func(dir string, depth int) error
	descend = func(dir string, depth int) error {
		if levels >= 0 && depth > levels {
			return nil
		}
		return eachEntry(ctx, dir, func(entry fs.DirEntry) error {
			path := rawpath.Join(dir, entry.Name())
			info, err := os.Lstat(path)
			if err == nil {
				if err := visit(path, depth, info); err != nil || !info.IsDir() {
					return err
				}
				err = descend(path, depth+1)
			}
			if outOfReach(err) {
				return nil
			}
			return err
		})
	}
	return descend(dir, 1)
}

func outOfReach(err error) bool { return IsMissing(err) || errors.Is(err, fs.ErrPermission) }

// IsMissing reports whether an error means that there is nothing at a path.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Glob returns the paths that an absolute pattern matches, or the path itself
// if it exists. As in a shell, a wildcard does not match a leading dot.
func Glob(ctx context.Context, pattern string) ([]string, error) {
	if _, err := os.Lstat(pattern); err == nil {
		return []string{pattern}, nil
	}
	dir, last := filepath.Split(rawpath.TrimSeparators(pattern))
	if last == "" || !strings.ContainsAny(pattern, "*?[") {
		return nil, nil
	}
	parents, err := Glob(ctx, dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, parent := range parents {
		if !IsDirectory(parent) {
			continue
		}
		err := eachEntry(ctx, parent, func(entry fs.DirEntry) error {
			name := entry.Name()
			if (name[0] != '.' || last[0] == '.') && glob.Match(last, name) {
				paths = append(paths, rawpath.Join(parent, name))
			}
			if len(paths) > MaxResults {
				return fmt.Errorf("%s matches over %d paths: narrow it down", pattern, MaxResults)
			}
			return nil
		})
		if err != nil && !outOfReach(err) {
			return nil, err
		}
	}
	return paths, nil
}

// DiskUsage adds up the sizes of the regular files at or under path. A file
// with several names counts once.
func DiskUsage(ctx context.Context, path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if !info.IsDir() {
		return info.Size(), nil
	}
	total, seen := int64(0), map[[2]uint64]bool{}
	err = walk(ctx, path, -1, func(_ string, _ int, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return nil
		}
		if node := NodeOf(info); node.Links > 1 {
			key := [2]uint64{node.Device, node.Inode}
			if seen[key] {
				return nil
			}
			seen[key] = true
		}
		total += info.Size()
		return nil
	})
	return total, err
}
