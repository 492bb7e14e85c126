package config

import (
	"path/filepath"
)

// Overlap is a folder of pillar_roots that lies in one of file_roots, or around it.
type Overlap struct {
	// Env is the environment of file_roots.
	Env string
	// Prefix starts the paths that lead into Dir. It ends with a slash, or is "" if all of them do.
	Prefix string
	Dir    string
}

func overlaps(fileRoots, pillarRoots []FileRoot) (found []Overlap) {
	var private []string
	for _, root := range pillarRoots {
		for _, dir := range root.Dirs {
			private = append(private, withoutLinks(dir))
		}
	}
	for _, root := range fileRoots {
		for _, served := range root.Dirs {
			served = withoutLinks(served)
			for _, dir := range private {
				inside, _ := filepath.Rel(dir, served)
				switch below, err := filepath.Rel(served, dir); {
				case filepath.IsLocal(inside):
					found = append(found, Overlap{root.Env, "", dir})
				case err == nil && filepath.IsLocal(below):
					found = append(found, Overlap{root.Env, filepath.ToSlash(below) + "/", dir})
				}
			}
		}
	}
	return found
}

// withoutLinks resolves as much of a path as exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}
