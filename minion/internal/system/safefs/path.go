package safefs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"brine/internal/platform/rawpath"
	"brine/minion/internal/system/users"
)

const (
	// MaxPath bounds a path, in bytes. No system allows more.
	MaxPath = 32 << 10
	// maxLinks bounds a chain of symbolic links.
	maxLinks = 40

	separator = string(filepath.Separator)
	isWindows = runtime.GOOS == "windows"
)

// Resolve expands a leading ~ or ~user and checks that the path is absolute.
// It does not clean the path, since "link/.." is not where the link is.
func Resolve(ctx context.Context, users *users.Directory, path string) (string, error) {
	if len(path) > MaxPath || strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("a path has at most %d bytes, and no NUL", MaxPath)
	}
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		name := rest
		if end := strings.IndexAny(rest, separators()); end >= 0 {
			name = rest[:end]
		}
		home, err := homeOf(ctx, users, name)
		if err != nil {
			return "", fmt.Errorf("cannot expand %.200q: %w", path, err)
		}
		path = home + rest[len(name):]
	}
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("the path %.200q is not absolute: give it in full, or start it with ~", path)
	}
	return path, nil
}

func homeOf(ctx context.Context, directory *users.Directory, name string) (string, error) {
	if name == "" {
		return users.OwnHome()
	}
	return directory.Home(ctx, name)
}

func separators() string {
	if isWindows {
		return `\/`
	}
	return "/"
}

// Realpath follows every symbolic link in a path, whose end need not exist.
func Realpath(path string) (string, error) {
	linksLeft := maxLinks
	return realpath(path, &linksLeft)
}

func realpath(path string, linksLeft *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	dir, name := filepath.Split(rawpath.TrimSeparators(path))
	if !errors.Is(err, fs.ErrNotExist) || dir == "" || name == "" {
		return resolved, err
	}
	if dir, err = realpath(dir, linksLeft); err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	if target, err := os.Readlink(path); err == nil {
		if *linksLeft--; *linksLeft < 0 {
			return "", fmt.Errorf("%s: too many levels of symbolic links", path)
		}
		return realpath(rawpath.Join(dir, target), linksLeft)
	}
	return path, nil
}

// within reports whether path is dir or lies under it, once links are followed.
func within(path, dir string) bool {
	outer, err := os.Stat(dir)
	if err != nil {
		return false
	}
	if resolved, err := Realpath(path); err == nil {
		path = resolved
	}
	for ; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
