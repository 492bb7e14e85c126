package file

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/language/pyregexp"
	"brine/internal/platform/rawpath"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// patterns match paths, with slashes, from the top of a tree.
type patterns struct {
	globs       []string
	expressions []*pyregexp.Pattern
}

// parsePatterns reads the argument of that name.
func parsePatterns(name string, given function.OneOrMore) (all patterns, err error) {
	for _, pattern := range given.Texts() {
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

func (p patterns) isEmpty() bool { return len(p.globs)+len(p.expressions) == 0 }

func (p patterns) match(relative string) (bool, error) {
	for _, expression := range p.expressions {
		if found, err := expression.Search(relative); found || err != nil {
			return found, err
		}
	}
	return slices.ContainsFunc(p.globs, func(pattern string) bool { return glob.Match(pattern, relative) }), nil
}

// folded puts a path in lower case on the systems where case usually makes no difference.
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

// cleaning says what `clean: True` leaves in a directory, besides what the required states manage.
type cleaning struct {
	excluded patterns
	// managed are the state's own paths.
	managed []string
	// replaced has the real paths at which the same plan puts something else. The value is
	// the target if that is a link, and otherwise empty. What is there now does not count.
	replaced map[string]string
}

// cleaner finds what no state asks for in a directory.
type cleaner struct {
	cleaning
	top string
	// kept has real paths, with true for a directory that keeps all its content.
	kept map[string]bool
	// unwanted has a directory without its content.
	unwanted []string
}

// planClean returns the entries to remove from a directory.
func (t *task) planClean(ctx context.Context, dir *safefs.Place, rules cleaning) ([]string, error) {
	if dir.Path == filepath.Dir(dir.Path) {
		return nil, fmt.Errorf("refusing to clean %s, which is the root directory", t.path)
	}
	c := cleaner{cleaning: rules, top: dir.Path, kept: map[string]bool{}}
	for _, path := range rules.managed {
		c.keep(path, false)
	}
	for _, required := range t.RequiredFiles {
		path, err := safefs.Resolve(ctx, t.users, required.Name)
		if err != nil {
			continue // It is no path, so it is not here.
		}
		tree, isKnown := t.trees[rawpath.TrimSeparators(path)]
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
	_, err := c.sweep(ctx, dir, ".")
	return c.unwanted, err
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
		end := entry
		if link, isReplaced := c.replaced[entry]; isReplaced {
			if c.kept[folded(entry)] = true; link == "" {
				continue
			}
			end = rawpath.Join(parent, link)
		}
		if target, err := safefs.Realpath(end); err == nil && target != entry {
			c.kept[folded(target)] = c.kept[folded(target)] || whole && folded(target) != folded(c.top)
		}
		if seen {
			return
		}
	}
}

// sweep collects the unwanted entries of a directory, and reports whether anything would be left in it.
func (c *cleaner) sweep(ctx context.Context, dir *safefs.Place, name string) (left bool, err error) {
	err = dir.Each(ctx, func(entry *safefs.Place) error {
		name, before := path.Join(name, entry.Name()), len(c.unwanted)
		whole, stays := c.kept[folded(entry.Path)]
		if excluded, err := c.excluded.match(name); err != nil || excluded || whole {
			left = true
			return err
		}
		if entry.IsDirectory() {
			filled, err := c.sweep(ctx, entry, name)
			if err != nil {
				return err
			}
			stays = stays || filled
		}
		if left = left || stays; !stays {
			c.unwanted = append(c.unwanted[:before], name)
		}
		return nil
	})
	return left, err
}

// removeEntries removes what planClean has found. It stops at a failure, and returns the entries before it.
func removeEntries(ctx context.Context, dir *safefs.Place, names []string) (removed []string, err error) {
	entries := cursor{top: dir}
	defer entries.close()
	for at, name := range names {
		if err := entries.visit(ctx, name, func(entry *safefs.Place) error { return entry.Remove(ctx) }); err != nil {
			return names[:at], err
		}
	}
	return names, nil
}

// pathList returns the full paths of the first maxListed entries.
func pathList(top string, names []string) *value.List {
	list := value.NewList()
	for _, name := range names[:min(len(names), maxListed)] {
		list.Items = append(list.Items, value.TextOrBytes(under(top, name)))
	}
	return list
}
