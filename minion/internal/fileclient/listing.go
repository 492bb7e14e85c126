package fileclient

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"brine/proto"
)

const (
	// openingPages is how many pages are listed from an environment's start, which covers most trees.
	openingPages = 4
	// maxListedPages limits how many pages of an environment one run lists in advance.
	maxListedPages = 32
)

// listing records which ranges of an environment's sorted paths have been listed.
type listing struct {
	pages []pathRange
	// failed is set once the file server has refused a page.
	failed bool
}

// pathRange is the paths that come after `after`, up to and including last. If last is empty, it reaches the end.
type pathRange struct {
	after, last string
	whole       bool
}

func (s pathRange) has(path string) bool { return path > s.after && (s.last == "" || path <= s.last) }

// rulesOut reports whether a file at path would have been listed.
func (s *listing) rulesOut(path string) bool {
	return s != nil && slices.ContainsFunc(s.pages, func(page pathRange) bool { return page.whole && page.has(path) })
}

func (s *listing) covers(path string) bool {
	return slices.ContainsFunc(s.pages, func(page pathRange) bool { return page.has(path) })
}

// next returns where to list from in search of a path. The first pages start at the top. In a larger
// tree it then tries the path's top folder, its own folder, and the path itself.
func (s *listing) next(wanted string) (after string, found bool) {
	switch count := len(s.pages); {
	case s.failed || count == maxListedPages || s.covers(wanted):
		return "", false
	case count == 0:
		return "", true
	case count < openingPages:
		return s.pages[count-1].last, true
	}
	folder, _ := path.Split(wanted)
	_, lastRune := utf8.DecodeLastRuneInString(wanted)
	for _, after := range []string{wanted[:strings.IndexByte(wanted, '/')+1], folder, wanted[:len(wanted)-lastRune]} {
		// No path has a NUL, so this stands for whatever follows.
		if !s.covers(after + "\x00") {
			return after, true
		}
	}
	return "", false
}

// listUpTo lists pages until one covers the place where a file would be.
func (v *View) listUpTo(ctx context.Context, url URL) error {
	s := v.listings[url.Env]
	if s == nil {
		s = &listing{}
		v.listings[url.Env] = s
	}
	for after, found := s.next(url.Path); found; after, found = s.next(url.Path) {
		page, err := ask[*proto.FilePage](ctx, v.client,
			&proto.FileList{Env: url.Env, After: after, Describe: true, Quick: true})
		if err != nil {
			s.failed = true
			return err
		}
		listed := pathRange{after: after, whole: page.Whole}
		if page.More {
			listed.last = page.Entries[len(page.Entries)-1].Path
		}
		s.pages = append(s.pages, listed)
		for _, entry := range page.Entries {
			v.learn(File{url.Env, entry})
		}
	}
	return nil
}
