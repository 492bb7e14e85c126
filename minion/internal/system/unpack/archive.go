// Package unpack lists and extracts tar and zip archives, which may be hostile.
//
// Call Archive.List first: it reads the whole archive, and refuses one that is damaged, too large or
// could write outside its folder. Archive.Extract then writes it below an os.Root.
package unpack

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/glob"
)

// Limits bound what an archive may expand to.
type Limits struct {
	Entries int
	// Bytes bounds the content of all files, and NameBytes all names.
	Bytes, NameBytes int64
}

// DefaultLimits leave room for a toolchain or a whole system.
func DefaultLimits() Limits {
	return Limits{Entries: 1_000_000, Bytes: 128 << 30, NameBytes: 256 << 20}
}

// maxName bounds a name or a link's target, as Linux does.
const maxName = 4096

// Archive is a file, and the rules that select and rename its entries.
type Archive struct {
	Path string
	// Format is "tar", "zip", or empty to go by the content.
	Format string
	// Strip is how many leading parts each name loses.
	Strip int
	// Exclude has globs for names, or for any run of their parts.
	Exclude []string
	Limits  Limits
}

// Kind is the type of an entry.
type Kind int

// The kinds of entry. Their numbers are stored.
const (
	File Kind = iota
	Folder
	Symlink
	// Parent is a folder that the archive has only as part of other names.
	Parent
	hardLink
	special
)

// member is an entry as the archive has it.
type member struct {
	name string
	kind Kind
	// link is the target of a link.
	link     string
	size     int64
	mode     fs.FileMode
	modified time.Time
	// owner is nil in a zip.
	owner   *Owner
	content io.Reader
}

// Owner is whom a tar archive gives an entry to.
type Owner struct {
	User, Group string
	UID, GID    int
}

// each visits the selected members, under clean relative names. The top folder's is ".".
func (a Archive) each(ctx context.Context, visit func(member) error) error {
	left := a.Limits
	return a.read(ctx, func(m member) (err error) {
		left.Entries--
		left.NameBytes -= int64(len(m.name))
		switch {
		case left.Entries < 0 || left.NameBytes < 0:
			return a.Limits.errEntries()
		case m.size < 0 || m.size > left.Bytes:
			return a.Limits.errBytes()
		case len(m.name) > maxName || len(m.link) > maxName:
			return fmt.Errorf("the name or the target of %.80q is longer than %d bytes", m.name, maxName)
		}
		left.Bytes -= m.size
		original := m.name
		if a.excludes(original) {
			return nil
		}
		if m.name, err = a.localName(original); err != nil || m.name == "" {
			return err
		}
		switch {
		case m.kind == special:
			return fmt.Errorf("%.200q is a device or a FIFO, which is never extracted: "+
				"leave it out with --exclude in options", original)
		case m.name == "." && m.kind != Folder:
			return fmt.Errorf("%.200q would replace the target folder", original)
		case m.kind == hardLink:
			if m.link, err = a.localName(m.link); err != nil {
				return err
			}
		}
		return visit(m)
	})
}

func (l Limits) errEntries() error {
	return fmt.Errorf("the archive has more than %d entries, or more than %d bytes of names", l.Entries, l.NameBytes)
}

func (l Limits) errBytes() error {
	return fmt.Errorf("the archive expands to more than %d bytes", l.Bytes)
}

func parts(name string) []string {
	return strings.FieldsFunc(name, func(char rune) bool { return char == '/' })
}

// localName returns nothing for a name that is stripped away.
func (a Archive) localName(name string) (string, error) {
	steps := parts(name)
	if strings.HasPrefix(name, "/") || slices.Contains(steps, "..") {
		return "", fmt.Errorf("%.200q could lead out of the target folder: "+
			"pack the archive with relative names, without .. in them", name)
	}
	if len(steps) <= a.Strip {
		return "", nil
	}
	local := path.Join(steps[a.Strip:]...)
	if !filepath.IsLocal(local) || strings.ContainsRune(local, 0) ||
		filepath.Separator != '/' && strings.ContainsRune(local, filepath.Separator) {
		return "", fmt.Errorf("%.200q cannot be a file's name on this system", name)
	}
	return local, nil
}

func (a Archive) excludes(name string) bool {
	for _, pattern := range a.Exclude {
		pattern = strings.TrimSuffix(pattern, "/")
		for _, form := range []string{pattern, pattern + "/*", "*/" + pattern, "*/" + pattern + "/*"} {
			if glob.Match(form, name) {
				return true
			}
		}
	}
	return false
}
