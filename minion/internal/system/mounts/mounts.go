// Package mounts lists the mounted file systems and measures them, without hanging on a dead file server.
//
// Use Host: Visible chooses mounts, and Measure asks each how full it is.
package mounts

import (
	"context"
	"sync"
	"time"
)

// Mount is a mounted file system.
type Mount struct {
	Device, Path, Kind, Options string
	// Virtual says that no local disk is behind it.
	Virtual, Remote bool
}

// Table is the file systems of one host. A request to a dead file server cannot be cancelled and holds a thread,
// so later jobs wait for that request instead of making another.
type Table struct {
	// List returns every mount, in the order in which they were made.
	List func() ([]Mount, error)
	// Read measures one file system, and may block for ever. Callers want Measure.
	Read func(path string) (Space, error)
	// Timeout is how long a file system has to answer.
	Timeout time.Duration

	open sync.Map // of path to *request
}

// Host is this host's table. All jobs share it, and so its open requests.
var Host = &Table{List: listMounts, Read: readSpace, Timeout: 3 * time.Second}

// Visible lists the mounts that are wanted, and that no later one covers. It
// leaves out automount points, which measuring would mount.
func (t *Table) Visible(wanted func(Mount) bool) (mounts []Mount, paths []string, err error) {
	all, err := t.List()
	last := map[string]int{}
	for i, m := range all {
		last[m.Path] = i
	}
	for i, m := range all {
		if last[m.Path] == i && m.Kind != "autofs" && wanted(m) {
			mounts, paths = append(mounts, m), append(paths, m.Path)
		}
	}
	return mounts, paths, err
}

// MeasureOne is Measure for a single path.
func (t *Table) MeasureOne(ctx context.Context, path string) (Space, error) {
	readings, err := t.Measure(ctx, []string{path})
	if err != nil {
		return Space{}, err
	}
	return readings[0].Space, readings[0].Err
}
