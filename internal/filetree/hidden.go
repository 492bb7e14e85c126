package filetree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/config"
)

// Why a path is not served.
const (
	whyVersionControl = "it belongs to version control"
	whyIgnored        = "file_ignore_glob or file_ignore_regex takes it"
	whyPrivate        = "it belongs to pillar_roots or to the master's own state"
)

// Hidden says what a tree hides, besides version control's files.
type Hidden struct {
	Ignore config.FileIgnore
	// Private has folders and files that are hidden by whatever path or link they are reached.
	Private []string
}

// filter decides which paths are hidden. It caches what it finds out about folders,
// so it must not outlive the request.
type filter struct {
	Hidden
	private []fs.FileInfo
	linked  *linkedFiles
	folders map[string]location
}

// location is where a path leads.
type location struct {
	// resolved has no links in it.
	resolved string
	private  bool
}

func (t *Tree) newFilter() *filter {
	f := &filter{Hidden: t.hidden(), linked: &t.linked, folders: map[string]location{}}
	for _, path := range f.Private {
		// What cannot be found cannot be served either.
		if info, err := os.Stat(path); err == nil {
			f.private = append(f.private, info)
		}
	}
	return f
}

// hides returns why a path under the root dir is not served, or "". Below a hidden
// folder the answer is the same whether or not the path exists.
func (f *filter) hides(dir, path string) string {
	if why := f.hidesName(dir, path); why != "" {
		return why
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	found := f.locate(filepath.Join(dir, path))
	if found.private {
		return whyPrivate
	}
	root := f.folder(dir).resolved
	resolved, err := filepath.Rel(root, found.resolved)
	if resolved = filepath.ToSlash(resolved); err != nil || resolved == path || !filepath.IsLocal(resolved) {
		return ""
	}
	return f.hidesName(root, resolved)
}

// hidesName is hides by names alone: that of the path, and those of the folders above it.
func (f *filter) hidesName(dir, path string) string {
	end := -1
	for name := range strings.SplitSeq(path, "/") {
		end += 1 + len(name)
		if isVersionControl(name, dir, path[:end]) {
			return whyVersionControl
		}
		// Salt tries a pattern on the path under the root in a listing, and on the whole path in a read.
		if !f.Ignore.IsEmpty() &&
			(f.Ignore.Matches(path[:end]) || f.Ignore.Matches(filepath.ToSlash(dir)+"/"+path[:end])) {
			return whyIgnored
		}
	}
	return ""
}

func isVersionControl(name, dir, path string) bool {
	// Some file systems ignore case, and Windows ignores dots and spaces at the end.
	switch strings.ToLower(strings.TrimRight(name, ". ")) {
	case ".git", ".hg", ".svn", "_svn", ".bzr", ".jj", ".sl", ".pijul", "_darcs", "_mtn", ".fslckout", "_fossil_":
		return true
	case "cvs":
		// A formula may be called cvs.
		_, err := os.Lstat(filepath.Join(dir, path, "Root"))
		return name == "CVS" || err == nil
	default:
		return name == "RCS" || name == "SCCS"
	}
}

func (f *filter) folder(path string) location {
	found, known := f.folders[path]
	if !known {
		found = f.locate(path)
		f.folders[path] = found
	}
	return found
}

// locate follows an absolute path as far as it exists. It goes up to the top of the
// file system, since a root may itself lie in a private folder.
func (f *filter) locate(path string) location {
	info, err := os.Lstat(path)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
			return f.folder(resolved)
		}
	}
	found := location{resolved: path}
	if parent := filepath.Dir(path); parent != path {
		found = f.folder(parent)
		found.resolved = filepath.Join(found.resolved, filepath.Base(path))
	}
	if err == nil && !found.private && len(f.private) > 0 {
		isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
		found.private = slices.ContainsFunc(f.private, isSame) || f.linked.has(path, info, f.Private)
	}
	return found
}
