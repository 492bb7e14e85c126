package safepath

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// Node is a file, by whichever name it is reached.
type Node struct{ Device, Number, Links uint64 }

// Replace has create make a file or a link under a temporary name, and renames that to name.
// A link that was there, hard or symbolic, is so replaced and never written through.
func Replace(folder *os.Root, name string, create func(temporary string) error) error {
	temporary := filepath.Join(filepath.Dir(name), ".brine-"+rand.Text())
	err := create(temporary)
	if err == nil {
		err = folder.Rename(temporary, name)
	}
	if err != nil {
		_ = folder.Remove(temporary) // It may never have been made.
	}
	return err
}

// ReplaceFile is Replace for a regular file, which is private until fill gives it a mode.
func ReplaceFile(folder *os.Root, name string, fill func(file *os.File) error) error {
	return Replace(folder, name, func(temporary string) error {
		file, err := folder.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	})
}
