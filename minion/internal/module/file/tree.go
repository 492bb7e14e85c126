package file

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"brine/internal/platform/rawpath"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// This file has what the states that work on whole trees share. Their plans name each entry by its path from the top
// of the tree, with slashes, and "." for the top. They hold no entry open, and find it again when they are applied.

// maxListed bounds the paths that one state names in its changes.
const maxListed = 10_000

// report collects the changes to many paths.
type report struct {
	changes *value.Map
	// unlisted counts those past maxListed.
	unlisted int
}

func newReport() *report { return &report{changes: value.NewMap()} }

func (r *report) add(path string, changes *value.Map) {
	if changes.Len() == 0 {
		return
	} else if r.changes.Len() >= maxListed {
		r.leaveOut(1)
		return
	}
	r.changes.Put(value.TextOrBytes(path), changes)
}

func (r *report) leaveOut(count int) {
	if count > 0 {
		r.unlisted += count
		r.changes.Set("unlisted", value.Int(r.unlisted))
	}
}

// merge adds changes that belong to no one path.
func (r *report) merge(changes *value.Map) {
	for key, item := range changes.All() {
		r.changes.Put(key, item)
	}
}

// under returns the full path of an entry.
func under(top, name string) string {
	if name == "." {
		return top
	}
	return rawpath.Join(top, filepath.FromSlash(name))
}

// cursor finds the entries of a tree, and follows no link. It keeps open only the directories
// above the last entry, so it is quickest in the order of a walk. The caller closes it.
type cursor struct {
	top *safefs.Place
	// open has the top and the directories below it, and names has their names.
	open  []*safefs.Folder
	names []string
}

// at returns a place that lasts until the next call.
func (c *cursor) at(name string) (place *safefs.Place, err error) {
	if name == "." {
		c.close()
		return c.top, nil
	}
	parts := strings.Split("./"+name, "/")
	dirs, shared := parts[:len(parts)-1], 0
	for shared < min(len(dirs), len(c.names)) && dirs[shared] == c.names[shared] {
		shared++
	}
	c.closeFrom(shared)
	for _, dir := range dirs[shared:] {
		if place = c.top; len(c.open) > 0 {
			if place, err = c.open[len(c.open)-1].At(dir); err != nil {
				return nil, err
			}
		}
		folder, err := place.Enter()
		if err != nil {
			return nil, err
		}
		c.open, c.names = append(c.open, folder), append(c.names, dir)
	}
	return c.open[len(c.open)-1].At(parts[len(dirs)])
}

func (c *cursor) close() { c.closeFrom(0) }

func (c *cursor) closeFrom(depth int) {
	for _, folder := range c.open[depth:] {
		folder.Close()
	}
	c.open, c.names = c.open[:depth], c.names[:depth]
}

// visit calls use with an entry, unless it has gone since the plan was made.
func (c *cursor) visit(ctx context.Context, name string, use func(*safefs.Place) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	place, err := c.at(name)
	if err == nil && place.Info != nil {
		err = use(place)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
