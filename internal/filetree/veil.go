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

// Hidden says what a server keeps back, besides version control's files.
type Hidden struct {
	Ignore config.FileIgnore
	// Private has the folders and files of which nothing is served, by whatever path it is reached.
	Private []string
}

// veil judges the paths of one request. It remembers their folders, so it must not outlive the request.
type veil struct {
	Hidden
	private []fs.FileInfo
	linked  *linkedFiles
	folders map[string]spot
}

// spot is where a path leads.
type spot struct {
	// resolved has no links in it.
	resolved string
	private  bool
}

func (s *Server) newVeil() *veil {
	v := &veil{Hidden: s.hidden(), linked: &s.linked, folders: map[string]spot{}}
	for _, path := range v.Private {
		// What cannot be found cannot be served either.
		if info, err := os.Stat(path); err == nil {
			v.private = append(v.private, info)
		}
	}
	return v
}

// InVersionControl reports whether a path under dir, or what its links lead to, belongs to version control.
func InVersionControl(dir, path string) bool {
	return (&veil{folders: map[string]spot{}}).hides(dir, path) != ""
}

// hides returns why a path under the root dir is not served, or "". Below a hidden
// folder the answer is the same whether or not the path exists.
func (v *veil) hides(dir, path string) string {
	if why := v.hidesName(dir, path); why != "" {
		return why
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	found := v.locate(filepath.Join(dir, path))
	if found.private {
		return whyPrivate
	}
	root := v.folder(dir).resolved
	resolved, err := filepath.Rel(root, found.resolved)
	if resolved = filepath.ToSlash(resolved); err != nil || resolved == path || !filepath.IsLocal(resolved) {
		return ""
	}
	return v.hidesName(root, resolved)
}

// hidesName judges a path, and each folder on the way to it, by name.
func (v *veil) hidesName(dir, path string) string {
	end := -1
	for name := range strings.SplitSeq(path, "/") {
		end += 1 + len(name)
		if isVersionControl(name, dir, path[:end]) {
			return whyVersionControl
		}
		// Salt tries a pattern on the path under the root in a listing, and on the whole path in a read.
		if !v.Ignore.IsEmpty() &&
			(v.Ignore.Matches(path[:end]) || v.Ignore.Matches(filepath.ToSlash(dir)+"/"+path[:end])) {
			return whyIgnored
		}
	}
	return ""
}

func isVersionControl(name, dir, path string) bool {
	// Some file systems take no notice of case, and Windows none of dots and spaces at the end.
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

func (v *veil) folder(path string) spot {
	found, known := v.folders[path]
	if !known {
		found = v.locate(path)
		v.folders[path] = found
	}
	return found
}

// locate follows an absolute path as far as it exists. It goes up to the top of the
// file system, since a root may itself lie in a private folder.
func (v *veil) locate(path string) spot {
	info, err := os.Lstat(path)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
			return v.folder(resolved)
		}
	}
	found := spot{resolved: path}
	if parent := filepath.Dir(path); parent != path {
		found = v.folder(parent)
		found.resolved = filepath.Join(found.resolved, filepath.Base(path))
	}
	if err == nil && !found.private && len(v.private) > 0 {
		isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
		found.private = slices.ContainsFunc(v.private, isSame) || v.linked.has(path, info, v.Private)
	}
	return found
}
