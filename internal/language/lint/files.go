package lint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/filetree"
	"brine/internal/language/yamlvalue"
)

const (
	baseEnv = "base"
	// maxPaths limits the files and folders of a tree.
	maxPaths = 1 << 20
)

// files is the content of the roots, as the file server would serve it. It implements render.Files.
type files struct {
	roots []root
	// paths is sorted, and has the folders too. owners has the root that serves each.
	paths  []string
	owners map[string]*root
	// reads lists the paths that were read since a caller last reset it.
	reads []string
	// usesOtherEnv is set once a file of another environment has been asked for.
	usesOtherEnv bool
}

func listFiles(ctx context.Context, roots []root) (*files, error) {
	f := &files{roots: roots, owners: map[string]*root{}}
	for i, root := range roots {
		paths, err := filetree.Files{Tree: root.tree(), MaxPaths: maxPaths - len(f.paths)}.List(ctx, baseEnv, "")
		if errors.Is(err, filetree.ErrTooManyPaths) {
			return nil, fmt.Errorf("%s has more than %d files: name the folder that file_roots has", root.dir, maxPaths)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", root.dir, err)
		}
		for _, path := range paths {
			if f.owners[path] == nil {
				f.paths, f.owners[path] = append(f.paths, path), &roots[i]
			}
		}
	}
	slices.Sort(f.paths)
	return f, nil
}

func (f *files) has(path string) bool { return f.owners[path] != nil }

// onDisk returns a path as the user would type it.
func (f *files) onDisk(path string) string {
	if owner := f.owners[path]; owner != nil {
		return filepath.Join(owner.dir, filepath.FromSlash(path))
	}
	return path
}

// own returns the files that are to be checked.
func (f *files) own() []string {
	return slices.DeleteFunc(slices.Clone(f.paths), func(path string) bool {
		return strings.HasSuffix(path, "/") || f.owners[path].skips(path)
	})
}

func (f *files) Envs(context.Context) ([]string, error) { return []string{baseEnv}, nil }

// Read treats every file of another environment as present and empty, since lint sees only one environment.
func (f *files) Read(_ context.Context, env, path string) ([]byte, error) {
	if env != baseEnv {
		f.usesOtherEnv = true
		return nil, nil
	}
	if !f.has(path) || strings.HasSuffix(path, "/") {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	f.reads = append(f.reads, path)
	return f.content(path, yamlvalue.MaxSize)
}

// content returns a listed file of at most limit bytes.
func (f *files) content(path string, limit int64) ([]byte, error) {
	if !f.has(path) {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return f.owners[path].read(path, limit)
}

func (r root) tree() *filetree.Tree { return filetree.NewFolder(baseEnv, r.dir) }

func (r root) read(path string, limit int64) ([]byte, error) {
	return filetree.Files{Tree: r.tree(), MaxSize: limit}.Read(context.Background(), baseEnv, path)
}

func (f *files) List(_ context.Context, _, prefix string) ([]string, error) {
	return f.under(prefix), nil
}

func (f *files) under(prefix string) []string {
	first, _ := slices.BinarySearch(f.paths, prefix)
	end := first
	for end < len(f.paths) && strings.HasPrefix(f.paths[end], prefix) {
		end++
	}
	return f.paths[first:end:end]
}

// strayLinks returns the links that lead somewhere, but that the file server does not follow.
func (r root) strayLinks() (links []string) {
	inside, err := os.OpenRoot(r.dir)
	if err != nil {
		return nil
	}
	defer inside.Close()
	// Errors are ignored here, because listFiles has already reported them.
	_ = fs.WalkDir(inside.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir() && path != "." && r.skips(path+"/"):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink && !r.skips(path) && exists(r.dir, path):
			if _, err := inside.Stat(path); err != nil {
				links = append(links, filepath.Join(r.dir, path))
			}
		}
		return nil
	})
	return links
}
