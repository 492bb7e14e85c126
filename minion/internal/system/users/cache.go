package users

import (
	"io/fs"
	"os"
)

// Cache keeps the ids that were found since the local accounts last changed.
// The states of one run share it. The zero value is ready, and a nil one keeps nothing.
type Cache struct {
	ids      map[key]string
	versions [2]fs.FileInfo
}

// remember returns the id that the cache has, or else the one that find gives.
func (c *Cache) remember(name key, find func() (string, error)) (string, error) {
	if c == nil {
		return find()
	}
	for at, path := range [...]string{"/etc/passwd", "/etc/group"} {
		old := c.versions[at]
		now, err := os.Stat(path)
		if err != nil || !os.SameFile(old, now) || !old.ModTime().Equal(now.ModTime()) || old.Size() != now.Size() {
			c.ids, c.versions[at] = map[key]string{}, now
		}
	}
	if id, known := c.ids[name]; known {
		return id, nil
	}
	id, err := find()
	if err == nil {
		c.ids[name] = id
	}
	return id, err
}
