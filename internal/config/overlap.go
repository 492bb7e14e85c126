package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// checkOverlaps reports the parts of file_roots that are not served, since they hold pillar.
func (m *Master) checkOverlaps(files *loader) {
	var private []string
	for _, root := range m.PillarRoots {
		for _, dir := range root.Dirs {
			private = append(private, withoutLinks(dir))
		}
	}
	for _, root := range m.FileRoots {
		for _, served := range root.Dirs {
			checkOverlap(files, root.Env, withoutLinks(served), private)
		}
	}
}

func checkOverlap(files *loader, env, served string, private []string) {
	at := files.placeOf("pillar_roots", "file_roots")
	// A master that serves only pillar may name one folder for both.
	if slices.Contains(private, served) {
		files.warn(at, fmt.Sprintf("%s is in both file_roots and pillar_roots, so nothing of it is served in %s: "+
			"give the files and the pillar a folder each", served, env))
		return
	}
	for _, dir := range private {
		if below, _ := filepath.Rel(served, dir); filepath.IsLocal(below) {
			files.warn(at, fmt.Sprintf("%s holds pillar and lies in file_roots, "+
				"so salt://%s/* is not served in %s; move it out", dir, filepath.ToSlash(below), env))
		}
		if inside, _ := filepath.Rel(dir, served); !filepath.IsLocal(inside) {
			continue
		}
		why := fmt.Sprintf("the file root %s lies inside the pillar root %s, so nothing of it would be served in %s: "+
			"move the files out, or the pillar into a folder beside them, and correct file_roots or pillar_roots",
			served, dir, env)
		// The default file root is an error only if the folder exists.
		_, named := files.settings["file_roots"]
		if _, err := os.Stat(served); files.purpose == toServe && (named || err == nil) {
			files.refuse(at, why)
		} else {
			files.warn(at, why)
		}
	}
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
