package safefs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"brine/internal/platform/rawpath"
)

const rootID = "0"

// Locate finds the place of an absolute path, which need not exist. It follows the
// links on the way, and one at the end if follow is set. The caller closes the place.
//
// Root refuses a link that a user may have planted, unless that user owns what it leads to.
func (b *Batch) Locate(path string, follow bool) (*Place, error) {
	search := locator{batch: b, linksLeft: maxLinks, privileged: os.Geteuid() == 0}
	place, err := search.locate(path, follow)
	if err != nil || search.linksLeft == maxLinks {
		return place, err
	}
	if !leadsTo(path, place) {
		place.Close()
		return nil, fmt.Errorf("a link in %s leads elsewhere than it says: give the real path", path)
	}
	return place, nil
}

// leadsTo reports whether the system agrees on where a path leads, as far as it exists.
// A link in /proc may lead into another mount namespace, where its text does not.
func leadsTo(path string, place *Place) bool {
	if place.IsLink() {
		given, err := os.Lstat(rawpath.TrimSeparators(path))
		return err == nil && os.SameFile(given, place.Info)
	}
	if given, err := os.Stat(path); err == nil || place.Info != nil {
		return err == nil && os.SameFile(given, place.Info)
	}
	for range len(place.missing) + 1 {
		if IsLink(path) {
			return true // It leads nowhere, so there is nothing to compare.
		}
		path = rawpath.Dir(rawpath.TrimSeparators(path))
	}
	given, givenErr := os.Stat(path)
	found, foundErr := os.Stat(place.base)
	return givenErr == nil && foundErr == nil && os.SameFile(given, found)
}

type locator struct {
	batch      *Batch
	linksLeft  int
	privileged bool
}

func (l *locator) locate(path string, follow bool) (*Place, error) {
	volume := filepath.VolumeName(path)
	place := &Place{batch: l.batch, Path: volume + separator, base: volume + separator, name: "."}
	err := place.look()
	names := strings.FieldsFunc(path[len(volume):], func(char rune) bool { return strings.ContainsRune(separators(), char) })
	for at := 0; at < len(names) && err == nil; at++ {
		var next *Place
		switch names[at] {
		case ".":
		case "..":
			next, err = l.locate(filepath.Dir(place.Path), false)
		default:
			if err = l.descend(place, names[at]); err == nil && place.IsLink() && (follow || at < len(names)-1) {
				next, err = l.follow(place)
			}
		}
		if next != nil {
			place.Close()
			place = next
		}
	}
	if err != nil {
		place.Close()
		return nil, err
	}
	return place, nil
}

// descend moves a place to one of its own entries.
func (l *locator) descend(place *Place, name string) error {
	parent := place.Info
	switch {
	case parent == nil:
		place.missing = append(place.missing, place.name)
		place.Path, place.name = rawpath.Join(place.Path, name), name
		return nil
	case !parent.IsDir():
		return fmt.Errorf("%s is in the way: it is %w", place.Path, syscall.ENOTDIR)
	case place.exposed:
		dir, err := place.enter()
		if err != nil {
			return err
		}
		place.Close()
		place.dir = dir
	}
	place.base, place.Path, place.name = place.Path, rawpath.Join(place.Path, name), name
	if err := place.look(); err != nil {
		return err
	}
	if l.privileged && !place.exposed {
		// In a sticky directory, only its owner can replace an entry.
		shielded := parent.Mode()&fs.ModeSticky != 0 && place.Info != nil && place.Owner().UID == rootID
		place.exposed = unixOwner(parent).UID != rootID || parent.Mode()&0o022 != 0 && !shielded
	}
	return nil
}

func (l *locator) follow(link *Place) (*Place, error) {
	if l.linksLeft--; l.linksLeft < 0 {
		return nil, fmt.Errorf("%s: too many levels of symbolic links", link.Path)
	}
	target, err := link.Target()
	if err != nil {
		return nil, err
	}
	end, err := l.locate(rawpath.Join(link.base, target), true)
	if err != nil || !link.exposed || link.Owner().UID == rootID {
		return end, err
	}
	reached := end.Info
	if reached == nil {
		reached, _ = end.lstat(".")
	}
	if reached == nil || unixOwner(reached).UID != link.Owner().UID {
		end.Close()
		return nil, fmt.Errorf("refusing to follow %s: the link belongs to user %s, who does not own %s; remove it, or give the real path", link.Path, link.Owner().UID, end.Path)
	}
	return end, nil
}
