package repos

import (
	"cmp"
	"context"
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

// Lists are apt's files of one-line entries. Files in the .sources format are not among them.
type Lists struct {
	folder string
	// files start with the one that gets new entries.
	files []*listFile
	// chosen is true if the caller named the first file.
	chosen bool
}

type listFile struct {
	*safefs.Config
	changed bool
}

// listLine is an entry, and where it stands.
type listLine struct {
	Entry
	file *listFile
	at   int
}

// ReadLists reads all lists. New entries go to file, which need not exist, or to sources.list if that is "".
func (a Apt) ReadLists(ctx context.Context, file string) (*Lists, error) {
	lists := &Lists{folder: filepath.Clean(a.Root + listFolder), chosen: file != ""}
	others, err := filesIn(lists.folder, ".list")
	if err != nil {
		return nil, err
	}
	first := filepath.Clean(a.Root + cmp.Or(file, mainList))
	others = append([]string{filepath.Clean(a.Root + mainList)}, others...)
	others = slices.DeleteFunc(others, func(other string) bool { return other == first })
	for _, path := range append([]string{first}, others...) {
		read, err := safefs.ReadConfig(ctx, path)
		if err != nil {
			return nil, err
		}
		lists.files = append(lists.files, &listFile{Config: read})
	}
	return lists, nil
}

// Edit is a change to one entry.
type Edit struct {
	// Old is nil if no list had the entry in any form.
	Old *Entry
	New Entry
}

// Put makes the lists have the entry, and returns nil if they already do.
// With clean, the file for new entries is emptied before the entry is written.
func (l *Lists) Put(wanted Entry, clean bool) *Edit {
	home, found := l.files[0], overlapping(l.files, wanted)
	active := slices.DeleteFunc(slices.Clone(found), func(line listLine) bool { return line.Disabled })
	isWanted := func(line listLine) bool {
		return line.canonical() == wanted.canonical() && (wanted.Comment == "" || line.Comment == wanted.Comment)
	}
	if slices.ContainsFunc(found, isWanted) && (!wanted.Disabled || len(active) == 0) {
		return nil
	}
	if clean {
		home.Lines = nil
		active = slices.DeleteFunc(active, func(line listLine) bool { return line.file == home })
	}
	// An entry is edited where it stands, unless the caller chose another file.
	editable := l.files
	if l.chosen {
		editable = l.files[:1]
	}
	// Disabling some components of a line must not disable its others, so such a line is not edited.
	candidates := slices.DeleteFunc(overlapping(editable, wanted), func(line listLine) bool {
		_, hasMore := line.without(wanted)
		return hasMore && wanted.Disabled && !line.Disabled
	})
	edit := &Edit{New: wanted}
	if len(candidates) > 0 {
		old := candidates[max(0, slices.IndexFunc(candidates, func(line listLine) bool { return !line.Disabled }))]
		edit.Old, edit.New.Comment = &old.Entry, cmp.Or(wanted.Comment, old.Comment)
		old.file.Lines[old.at], old.file.changed = edit.New.String(), true
		active = slices.DeleteFunc(active, func(line listLine) bool {
			return line.file == old.file && line.at == old.at
		})
	} else {
		home.Lines, home.changed = append(home.Lines, wanted.String()), true
		if len(found) > 0 {
			edit.Old = &found[0].Entry
		}
	}
	// apt refuses to work while two entries for one index disagree.
	removeComponents(active, wanted)
	return edit
}

// Remove takes the entry's components out of every list, and reports whether any had them.
func (l *Lists) Remove(unwanted Entry) bool {
	found := overlapping(l.files, unwanted)
	removeComponents(found, unwanted)
	return len(found) > 0
}

// Mention returns the first enabled entry that contains text, or whose file has that name. line is 0 if there is none.
func (l *Lists) Mention(text string) (path string, line int) {
	for _, file := range l.files {
		isNamed := file.Path == text || strings.TrimSuffix(filepath.Base(file.Path), ".list") == text
		for at, line := range file.Lines {
			if entry, ok := ParseEntry(line); ok && !entry.Disabled && (isNamed || strings.Contains(line, text)) {
				return file.Path, at + 1
			}
		}
	}
	return "", 0
}

// Save writes the files that were edited. One in sources.list.d that has become blank is removed.
func (l *Lists) Save(ctx context.Context) (err error) {
	for _, file := range l.files {
		switch {
		case !file.changed:
		case strings.TrimSpace(strings.Join(file.Lines, "")) == "" && filepath.Dir(file.Path) == l.folder:
			err = os.Remove(file.Path)
		default:
			err = file.Save(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func overlapping(files []*listFile, wanted Entry) (found []listLine) {
	for _, file := range files {
		for at, line := range file.Lines {
			if entry, ok := ParseEntry(line); ok && entry.overlaps(wanted) {
				found = append(found, listLine{entry, file, at})
			}
		}
	}
	return found
}

// removeComponents takes an entry's components out of these lines, which are in the order of their files.
func removeComponents(lines []listLine, entry Entry) {
	for _, line := range slices.Backward(lines) {
		line.file.changed = true
		if rest, left := line.without(entry); left {
			line.file.Lines[line.at] = rest.String()
		} else {
			line.file.Lines = slices.Delete(line.file.Lines, line.at, line.at+1)
		}
	}
}
