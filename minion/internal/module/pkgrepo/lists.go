package pkgrepo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/minion/internal/system/safefs"
)

const (
	mainList   = "/etc/apt/sources.list"
	listFolder = "/etc/apt/sources.list.d"
)

// sourceList is one of apt's files of one-line entries.
type sourceList struct {
	*safefs.Config
	changed bool
}

// placed is an entry with its line.
type placed struct {
	entry
	list *sourceList
	at   int
}

// readLists puts the file at path first, whether or not it exists.
func (r *request) readLists(ctx context.Context, path string) ([]*sourceList, error) {
	others, err := filesIn(r.root+listFolder, ".list")
	if err != nil {
		return nil, err
	}
	path = filepath.Clean(r.root + path)
	others = slices.DeleteFunc(append([]string{filepath.Clean(r.root + mainList)}, others...), func(other string) bool { return other == path })
	var lists []*sourceList
	for _, path := range append([]string{path}, others...) {
		read, err := safefs.ReadConfig(ctx, path)
		if err != nil {
			return nil, err
		}
		lists = append(lists, &sourceList{Config: read})
	}
	return lists, nil
}

// filesIn returns the sorted paths in a folder that have one of the extensions.
func filesIn(folder string, extensions ...string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && slices.Contains(extensions, filepath.Ext(entry.Name())) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, nil
}

func overlapping(lists []*sourceList, wanted entry) []placed {
	var found []placed
	for _, list := range lists {
		for at, line := range list.Lines {
			if e, ok := parseEntry(line); ok && e.overlaps(wanted) {
				found = append(found, placed{e, list, at})
			}
		}
	}
	return found
}

// withdraw takes an entry's components out of these lines, which are in the order of their files.
func withdraw(lines []placed, wanted entry) {
	for _, line := range slices.Backward(lines) {
		line.list.changed = true
		if rest, left := line.less(wanted); left {
			line.list.Lines[line.at] = rest.String()
		} else {
			line.list.Lines = slices.Delete(line.list.Lines, line.at, line.at+1)
		}
	}
}

// saveLists removes a file of the folder that is left without text.
func (r *request) saveLists(ctx context.Context, lists []*sourceList) error {
	for _, list := range lists {
		if !list.changed || r.call.Test {
			continue
		}
		var err error
		if isBlank(list.Lines) && filepath.Dir(list.Path) == filepath.Clean(r.root+listFolder) {
			err = os.Remove(list.Path)
		} else {
			err = list.Save(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isBlank(lines []string) bool { return strings.TrimSpace(strings.Join(lines, "")) == "" }
