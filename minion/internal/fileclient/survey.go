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
	// maxSurveyPages bounds what one run lists of an environment on a guess.
	maxSurveyPages = 32
)

// survey has the stretches of an environment's sorted paths that have been listed.
type survey struct {
	pages []stretch
	// failed is set once the file server has refused a page.
	failed bool
}

// stretch has the paths that follow after, up to last or, without that, to the end.
type stretch struct {
	after, last string
	whole       bool
}

func (s stretch) has(path string) bool { return path > s.after && (s.last == "" || path <= s.last) }

// rulesOut reports whether a file at path would have been listed.
func (s *survey) rulesOut(path string) bool {
	return s != nil && slices.ContainsFunc(s.pages, func(page stretch) bool { return page.whole && page.has(path) })
}

func (s *survey) covers(path string) bool {
	return slices.ContainsFunc(s.pages, func(page stretch) bool { return page.has(path) })
}

// next returns where to list from in search of a path: ever nearer to it, as the tree proves larger.
func (s *survey) next(wanted string) (after string, found bool) {
	switch count := len(s.pages); {
	case s.failed || count == maxSurveyPages || s.covers(wanted):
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

// survey lists pages until one has the place where a file would be.
func (v *View) survey(ctx context.Context, url URL) error {
	s := v.surveys[url.Env]
	if s == nil {
		s = &survey{}
		v.surveys[url.Env] = s
	}
	for after, found := s.next(url.Path); found; after, found = s.next(url.Path) {
		page, err := ask[*proto.FilePage](ctx, v.client, &proto.FileList{Env: url.Env, After: after, Describe: true, Quick: true})
		if err != nil {
			s.failed = true
			return err
		}
		listed := stretch{after: after, whole: page.Whole}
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
