package file

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"brine/internal/glob"
	"brine/internal/language/pyregexp"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// patterns match paths, with slashes, from the top of a tree.
type patterns struct {
	globs       []string
	expressions []*pyregexp.Pattern
}

func (t *task) patterns(name string) (all patterns, err error) {
	for _, pattern := range t.texts(name) {
		if expression, ok := strings.CutPrefix(pattern, "E@"); ok {
			compiled, err := pyregexp.Compile(expression, 0)
			if err != nil {
				return all, fmt.Errorf("%s: %w", name, err)
			}
			all.expressions = append(all.expressions, compiled)
		} else if pattern != "" {
			all.globs = append(all.globs, pattern)
		}
	}
	return all, nil
}

func (p patterns) match(relative string) (bool, error) {
	for _, expression := range p.expressions {
		if found, err := expression.Search(relative); found || err != nil {
			return found, err
		}
	}
	return slices.ContainsFunc(p.globs, func(pattern string) bool { return glob.Match(pattern, relative) }), nil
}

// folded spells a path the same way for all its spellings that usually name one file.
func folded(path string) string {
	if isWindows || runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}

// isWithin reports whether a real path is dir or lies under it.
func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(folded(dir), folded(path))
	return err == nil && filepath.IsLocal(relative)
}

// cleaner removes from a directory what nothing asks for.
type cleaner struct {
	*task
	top      string
	excluded patterns
	// kept has real paths, with true for a directory that keeps all its content.
	kept map[string]bool
}

// clean removes what is in a directory, but for managed, which are its own paths, and
// what the required states manage. It returns the paths that have gone.
func (t *task) clean(ctx context.Context, dir *safefs.Place, managed []string) ([]string, error) {
	if dir.Path == filepath.Dir(dir.Path) {
		return nil, fmt.Errorf("refusing to clean %s, which is the root directory", t.path)
	}
	excluded, err := t.patterns("exclude_pat")
	if err != nil {
		return nil, err
	}
	c := cleaner{task: t, top: dir.Path, excluded: excluded, kept: map[string]bool{}}
	for _, path := range managed {
		c.keep(path, false)
	}
	for _, required := range t.RequiredFiles {
		path, err := safefs.Resolve(ctx, t.users, required.Name)
		if err != nil {
			continue // It is no path, so it is not here.
		}
		tree, isKnown := t.trees[safefs.TrimSeparators(path)]
		isKnown = isKnown && required.Function == "file.recurse"
		if c.keep(path, !isKnown); isKnown {
			for _, path := range tree {
				c.keep(path, false)
			}
		}
	}
	if c.kept[folded(dir.Path)] {
		return nil, nil
	}
	removed, _, err := c.sweep(ctx, dir, "")
	return removed, err
}

// keep spares a path, and each link that it leads through, with what that leads to.
func (c *cleaner) keep(path string, whole bool) {
	for path = filepath.Clean(path); path != filepath.Dir(path); path, whole = filepath.Dir(path), false {
		parent, err := safefs.Realpath(filepath.Dir(path))
		if err != nil {
			continue
		}
		entry := filepath.Join(parent, filepath.Base(path))
		was, seen := c.kept[folded(entry)]
		c.kept[folded(entry)] = was || whole
		if target, err := safefs.Realpath(entry); err == nil && target != entry {
			c.kept[folded(target)] = c.kept[folded(target)] || whole && folded(target) != folded(c.top)
		}
		if seen {
			return
		}
	}
}

// sweep also reports whether anything is left in the directory.
func (c *cleaner) sweep(ctx context.Context, dir *safefs.Place, relative string) (removed []string, left bool, err error) {
	err = dir.Each(ctx, func(entry *safefs.Place) error {
		relative := path.Join(relative, entry.Name())
		whole, stays := c.kept[folded(entry.Path)]
		if excluded, err := c.excluded.match(relative); err != nil || excluded || whole {
			left = true
			return err
		}
		var inside []string
		var err error
		if entry.IsDirectory() {
			var filled bool
			inside, filled, err = c.sweep(ctx, entry, relative)
			stays = stays || filled
		}
		if err == nil && !stays && !c.Test {
			err = entry.Remove(ctx)
		}
		if err != nil || stays {
			removed, left = append(removed, inside...), true
		} else {
			removed = append(removed, safefs.Join(c.path, filepath.FromSlash(relative)))
		}
		return err
	})
	return removed, left, err
}

func pathList(paths []string) *value.List {
	list := value.NewList()
	for _, path := range paths[:min(len(paths), maxListed)] {
		list.Items = append(list.Items, value.TextOrBytes(path))
	}
	return list
}
