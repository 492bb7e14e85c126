package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// root is a folder of file_roots or of pillar_roots.
type root struct {
	dir       string
	isFormula bool
	// skipped has the folders in it that are no part of the tree.
	skipped []string
}

type layout struct {
	states, pillar []root
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

func isFolder(parts ...string) bool {
	info, err := os.Stat(filepath.Join(parts...))
	return err == nil && info.IsDir()
}

func findLayout(dirs, pillarDirs []string) (found layout, err error) {
	for _, dir := range slices.Concat(dirs, pillarDirs) {
		if !isFolder(dir) {
			return found, fmt.Errorf("there is no folder %q", dir)
		}
	}
	var implied []string
	for _, dir := range dirs {
		states, pillar := split(dir)
		found.states, implied = append(found.states, states), append(implied, pillar...)
	}
	for _, dir := range slices.Concat(pillarDirs, implied) {
		found.pillar = append(found.pillar, root{dir: dir})
		for i, states := range found.states {
			if inside, isInside := within(states.dir, dir); isInside {
				found.states[i].skipped = append(found.states[i].skipped, inside)
			}
		}
	}
	return found, nil
}

// split finds the state root and the pillar roots for a folder that a user named. That may be a formula, a
// state root, or the folder above one, and any of these may contain a folder named salt.
func split(dir string) (states root, pillar []string) {
	if exists(dir, "FORMULA") || exists(dir, examplePillar) && !exists(dir, "top.sls") {
		return root{dir: dir, isFormula: true, skipped: []string{"test/", "tests/", "docs/"}}, nil
	}
	states.dir = dir
	for _, name := range []string{"states", "salt"} {
		isAbove := exists(dir, name, "top.sls") || isFolder(dir, name) && isFolder(dir, "pillar")
		if isAbove && !exists(dir, "top.sls") {
			states.dir = filepath.Join(dir, name)
		}
	}
	if exists(dir, "pillar", "top.sls") || states.dir != dir && isFolder(dir, "pillar") {
		pillar = append(pillar, filepath.Join(dir, "pillar"))
	}
	return states, pillar
}

// within reports whether inner lies inside outer, and returns its relative path with a final slash.
func within(outer, inner string) (prefix string, isInside bool) {
	outer, outerErr := filepath.Abs(outer)
	inner, innerErr := filepath.Abs(inner)
	below, err := filepath.Rel(outer, inner)
	isInside = outerErr == nil && innerErr == nil && err == nil && filepath.IsLocal(below)
	return strings.TrimPrefix(filepath.ToSlash(below)+"/", "./"), isInside
}

func (r root) skips(path string) bool {
	return strings.Contains("/"+path, "/.") || slices.ContainsFunc(r.skipped, func(prefix string) bool {
		return strings.HasPrefix(path, prefix)
	})
}
