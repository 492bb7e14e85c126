package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// Entry is a path that an archive makes.
type Entry struct {
	// Name is relative and has slashes.
	Name string
	Kind Kind
}

// IsTop reports whether the entry lies right in the target folder.
func (e Entry) IsTop() bool { return !strings.Contains(e.Name, "/") }

// Listing is what an archive holds.
type Listing struct {
	// Entries has each path once, and a folder before what is in it.
	Entries []Entry
	// Dotted says that the archive has ".", as one made by `tar -c .` does.
	Dotted bool
}

// List reads all of an archive, so any fault of it is known before anything is written.
func (a Archive) List(ctx context.Context) (Listing, error) {
	l := lister{index: map[string]int{}, limits: a.Limits}
	if err := a.each(ctx, l.add); err != nil {
		return Listing{}, err
	}
	if len(l.Entries) == 0 {
		return Listing{}, errors.New("it has nothing to extract")
	}
	return l.Listing, nil
}

type lister struct {
	Listing
	index     map[string]int
	limits    Limits
	nameBytes int64
}

func (l *lister) add(m member) error {
	if _, err := io.Copy(io.Discard, m.content); err != nil {
		return unreadable(err)
	}
	if m.name == "." {
		l.Dotted = true
		return nil
	}
	if m.kind == hardLink {
		at, found := l.index[m.link]
		if !found || l.Entries[at].Kind != File {
			return fmt.Errorf("the hard link %.200q leads to no file of the archive", m.name)
		}
		m.kind = File
	}

	var missing []string
	for parent := path.Dir(m.name); parent != "."; parent = path.Dir(parent) {
		if at, found := l.index[parent]; !found {
			missing = append(missing, parent)
		} else if l.Entries[at].Kind.isFolder() {
			break
		} else {
			return fmt.Errorf("%.200q would be written through %.200q, which is a link or a file", m.name, parent)
		}
	}
	for _, parent := range slices.Backward(missing) {
		l.append(Entry{parent, Parent})
	}

	switch at, found := l.index[m.name]; {
	case !found:
		l.append(Entry{m.name, m.kind})
	case l.Entries[at].Kind.isFolder() != m.kind.isFolder():
		return fmt.Errorf("%.200q is in the archive both as a folder and as something else", m.name)
	default:
		l.Entries[at].Kind = m.kind
	}
	if len(l.Entries) > l.limits.Entries || l.nameBytes > l.limits.NameBytes {
		return l.limits.errEntries()
	}
	return nil
}

func (l *lister) append(entry Entry) {
	l.index[entry.Name] = len(l.Entries)
	l.Entries = append(l.Entries, entry)
	l.nameBytes += int64(len(entry.Name))
}

func (k Kind) isFolder() bool { return k == Folder || k == Parent }
