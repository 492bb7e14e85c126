// Package repos reads and edits the files that tell apt and dnf about repositories.
//
// Apt has the one-line entries of sources.list, the keys that apt trusts, and Ubuntu's PPAs. DNF has the sections of
// .repo files. Lists and sections are edited in memory, and nothing is written before their Save, so a caller can
// first see what would change. An edit leaves a file's other lines as they are.
package repos

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Apt is apt's configuration under Root, which is "" for this host.
type Apt struct{ Root string }

// DNF is the configuration of dnf or yum under Root, which is "" for this host.
type DNF struct{ Root string }

// filesIn returns the sorted paths in a folder that have one of the extensions. Hidden files are left out.
func filesIn(folder string, extensions ...string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && slices.Contains(extensions, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths, nil
}
