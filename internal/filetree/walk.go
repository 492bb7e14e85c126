package filetree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"brine/proto"
)

// maxFolderEntries limits the names in one folder.
const maxFolderEntries = 200_000

// Query says which paths to list.
type Query struct {
	// Prefix is what the paths start with. It need not end at a slash.
	Prefix string
	// After, if set, skips the paths up to and including this one.
	After string
	// Links lists the symbolic links with their targets, instead of the files and folders.
	Links bool
}

// Walk calls visit with the matching paths of all roots, in sorted order. A folder's path ends with a
// slash. An error from visit ends the walk, and Walk returns it unless it is fs.SkipAll.
//
// complete reports whether every name that Open would find in the visited range was listed.
func (f *FS) Walk(ctx context.Context, query Query, visit func(proto.FileEntry) error) (complete bool, err error) {
	select {
	case f.tree.walks <- struct{}{}:
		defer func() { <-f.tree.walks }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	// On these systems a file can also be opened by other spellings than the one that is listed.
	w := walk{FS: f, Query: query, visit: visit, complete: runtime.GOOS != "windows" && runtime.GOOS != "darwin"}
	for _, dir := range f.dirs {
		switch root, err := f.openRoot(dir); {
		case err == nil:
			defer root.Close()
			w.roots = append(w.roots, openedRoot{root, dir})
		case !isAbsent(err):
			return false, err
		}
	}
	if err = w.folder(ctx, ""); errors.Is(err, fs.SkipAll) {
		err = nil
	}
	return w.complete, err
}

// walk is the state of one Walk. Since a folder's path ends with a slash, going depth first meets
// the paths in sorted order, and the folders before Query.After need not be read.
type walk struct {
	*FS
	Query
	visit    func(proto.FileEntry) error
	roots    []openedRoot
	complete bool
}

type openedRoot struct {
	*os.Root
	dir string
}

func (w *walk) folder(ctx context.Context, folder string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// holders has the roots that each path is in.
	holders := map[string][]string{}
	for _, root := range w.roots {
		found, err := w.children(root, folder)
		if err != nil {
			return err
		}
		for _, child := range found {
			holders[child] = append(holders[child], root.dir)
		}
	}
	for _, child := range slices.Sorted(maps.Keys(holders)) {
		serves := func(dir string) bool { return w.filter.hides(dir, strings.TrimSuffix(child, "/")) == "" }
		if child < w.After && !strings.HasPrefix(w.After, child) || !slices.ContainsFunc(holders[child], serves) {
			continue
		}
		entry := proto.FileEntry{Path: child}
		if w.Links && !entry.IsDir() {
			entry.Link = w.linkTarget(child)
		}
		if child > w.After && strings.HasPrefix(child, w.Prefix) && w.Links == (entry.Link != "") {
			if err := w.visit(entry); err != nil {
				return err
			}
		}
		if entry.IsDir() && (child > w.After || strings.HasPrefix(w.After, child)) {
			if err := w.folder(ctx, child); err != nil {
				return err
			}
		}
	}
	return nil
}

// children returns the paths in one root's folder that have the prefix or lead to it.
func (w *walk) children(root openedRoot, folder string) (paths []string, err error) {
	dir, err := root.OpenFile(folder+".", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		if isAbsent(err) {
			return nil, nil
		}
		return nil, err
	}
	defer dir.Close()
	for count := 0; count <= maxFolderEntries; {
		entries, err := dir.ReadDir(1024)
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ENOTDIR) {
			return paths, nil
		}
		if err != nil {
			return nil, err
		}
		count += len(entries)
		for _, entry := range entries {
			child := folder + entry.Name()
			wanted := strings.HasPrefix(child, w.Prefix) || strings.HasPrefix(w.Prefix, child+"/")
			if !wanted || w.skips(child, entry.Name()) {
				continue
			}
			if w.Links && entry.Type() == fs.ModeSymlink && strings.HasPrefix(child, w.Prefix) {
				paths = append(paths, child)
				continue
			}
			switch kind, err := w.kindOf(root, child, entry); {
			case err != nil:
				return nil, err
			case kind.IsRegular() && !w.Links:
				paths = append(paths, child)
			case kind.IsDir():
				paths = append(paths, child+"/")
			}
		}
	}
	return nil, fmt.Errorf("the folder %q has more than %d entries: split it", folder, maxFolderEntries)
}

func (w *walk) skips(child, name string) bool {
	if w.tree.isPillar {
		return strings.HasPrefix(name, ".")
	}
	return proto.CheckFilePath(child) != nil
}

// linkTarget returns the target of a link in the first root that has the path, or "" if it is no link there.
func (w *walk) linkTarget(child string) string {
	for _, root := range w.roots {
		if _, err := root.Lstat(child); err == nil && w.filter.hides(root.dir, child) == "" {
			target, _ := root.Readlink(child)
			return filepath.ToSlash(target)
		}
	}
	return ""
}

// kindOf returns the type of a path, or of what a link leads to.
// It is fs.ModeSymlink for a link that cannot be followed.
func (w *walk) kindOf(root openedRoot, child string, entry fs.DirEntry) (fs.FileMode, error) {
	if entry.Type() != fs.ModeSymlink {
		return entry.Type(), nil
	}
	target, err := w.stat(root.Root, child)
	if errors.As(err, new(pillarFault)) && w.filter.hides(root.dir, child) == "" {
		return 0, err
	} else if err != nil {
		return fs.ModeSymlink, nil //nolint:nilerr // A broken link is listed as a link.
	}
	// A link to a folder above itself would make the listing endless.
	for above := child; target.IsDir() && above != "."; {
		above = path.Dir(above)
		if info, err := root.Stat(above); err == nil && !os.SameFile(info, target) {
			continue
		}
		if w.tree.isPillar && w.filter.hides(root.dir, child) == "" {
			return 0, pillarFault(fmt.Sprintf("%q is a link to a folder that holds it; remove it", child))
		}
		w.complete = false
		return fs.ModeSymlink, nil
	}
	return target.Mode(), nil
}
