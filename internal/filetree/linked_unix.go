//go:build unix

package filetree

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// scanAge is how long a scan of the private folders stays valid. It has to expire, because
// moving a folder changes nothing in the files inside it.
const scanAge = 10 * time.Second

type fileID struct{ device, inode uint64 }

// linkedFiles remembers which files of the private folders have hard links.
type linkedFiles struct {
	mu      sync.Mutex
	folders []string
	scanned time.Time
	files   map[fileID]bool
}

// linkedID reports whether a regular file has more than one name.
func linkedID(info fs.FileInfo) (id fileID, linked bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.Mode().IsRegular() || stat.Nlink < 2 {
		return id, false
	}
	return fileID{uint64(stat.Dev), stat.Ino}, true //nolint:unconvert // The types differ between systems.
}

// has reports whether the file at path has another name in one of the folders.
func (l *linkedFiles) has(path string, info fs.FileInfo, folders []string) bool {
	id, linked := linkedID(info)
	if !linked {
		return false
	}
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// Making a hard link updates the file's ctime, so a newer ctime calls for a new scan.
	newer := l.scanned.Before(time.Unix(0, stat.Ctim.Nano()).Add(clockGrain))
	if newer || time.Since(l.scanned) > scanAge || !slices.Equal(folders, l.folders) {
		l.scan(folders)
	}
	return l.files[id]
}

func (l *linkedFiles) scan(folders []string) {
	l.folders, l.scanned, l.files = folders, time.Now(), map[fileID]bool{}
	for _, folder := range folders {
		// What the master cannot read is in no pillar.
		_ = fs.WalkDir(os.DirFS(folder), ".", func(_ string, entry fs.DirEntry, _ error) error {
			if entry == nil || !entry.Type().IsRegular() {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				if id, linked := linkedID(info); linked {
					l.files[id] = true
				}
			}
			return nil
		})
	}
}
