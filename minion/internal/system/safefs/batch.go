package safefs

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Batch makes many changes durable together, which is several times quicker than one
// by one. It serves one goroutine. The zero value is ready.
//
// Only directories and renewable new files wait for Sync. A file that replaces
// another is on the disk first, so a power cut leaves the old content or the new.
type Batch struct {
	unsynced []string
	noted    map[string]bool
}

func (b *Batch) note(path string) {
	if isWindows || b.noted[path] { // Windows cannot sync a directory.
		return
	}
	if b.noted == nil {
		b.noted = map[string]bool{}
	}
	b.noted[path] = true
	b.unsynced = append(b.unsynced, path)
}

// Add has Sync cover a directory whose entries have changed.
func (b *Batch) Add(directory string) { b.note(directory) }

// AddFile has Sync cover a file that has just been written, and will be at path by then.
func (b *Batch) AddFile(file *os.File, path string) error {
	if isWindows { // There a sync needs the file open for writing.
		return syncIfAble(file)
	}
	startWriting(file)
	b.note(path)
	return nil
}

// Sync waits until the changes so far are on the disk, and returns the first failure.
func (b *Batch) Sync() (failure error) {
	for _, path := range b.unsynced {
		if err := syncPath(path); err != nil && failure == nil {
			failure = fmt.Errorf("%s may not have reached the disk: %w", path, err)
		}
	}
	*b = Batch{}
	return failure
}

// syncPath passes over what a later change has removed, closed or replaced.
func syncPath(path string) error {
	info, err := os.Lstat(path)
	if err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0); err == nil {
			return errors.Join(syncIfAble(file), file.Close())
		}
	}
	if outOfReach(err) {
		return nil
	}
	return err
}

// syncIfAble allows for file systems that have no sync, such as /proc.
func syncIfAble(file *os.File) error {
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
