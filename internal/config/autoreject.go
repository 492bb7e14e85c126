package config

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"brine/internal/glob"
	"brine/internal/language/pyregexp"
	"brine/internal/language/yamlvalue"
)

// Autoreject is autoreject_file: the ids whose keys are rejected automatically. A nil one has no ids.
type Autoreject struct {
	path string

	mu sync.Mutex
	// read identifies the version of the file that lines came from.
	read  fs.FileInfo
	lines []idPattern
}

// idPattern is a line, which counts both as a glob and as a regular expression, as in Salt.
type idPattern struct {
	glob string
	// whole is nil if the line is no regular expression.
	whole *pyregexp.Pattern
}

func (p idPattern) matches(id string) bool {
	return glob.Match(p.glob, id) || p.whole != nil && matchesAtStart(p.whole, id)
}

// Has reports whether the file names an id. An edit counts at once.
// While the file cannot be read, or cannot be trusted, the lines last read apply, and the error says why.
func (a *Autoreject) Has(id string) (bool, error) {
	if a == nil {
		return false, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	err := a.refresh()
	return slices.ContainsFunc(a.lines, func(line idPattern) bool { return line.matches(id) }), err
}

func (a *Autoreject) refresh() error {
	info, err := os.Stat(a.path)
	if err != nil {
		return err
	}
	old := a.read
	if old != nil && os.SameFile(old, info) && old.ModTime().Equal(info.ModTime()) && old.Size() == info.Size() {
		return nil
	}
	if err := CheckTrusted(a.path); err != nil {
		return err
	}
	content, err := readText(a.path)
	if err != nil {
		return err
	}
	a.read, a.lines = info, nil
	for line := range strings.Lines(content) {
		// No id has a #, so the rest of the line is a comment.
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" {
			// A glob such as *.test is no regular expression.
			whole, _ := pyregexp.Compile(`(?:`+line+`)\Z`, 0)
			a.lines = append(a.lines, idPattern{line, whole})
		}
	}
	return nil
}

func autorejectFile(dir string) reader[*Autoreject] {
	return func(node *yamlvalue.Node) (*Autoreject, error) {
		if isBlank(node) {
			return nil, nil
		}
		path, err := rootPath(dir)(node)
		return &Autoreject{path: path}, err
	}
}

// check requires the file to exist, since a typo in its path would let every id in.
func (a *Autoreject) check(files *loader) error {
	if a == nil || a.path == "" || files.purpose == toInspect {
		return nil
	}
	if err := a.refresh(); err != nil {
		return fmt.Errorf("%s: autoreject_file must name a file of ids, which may be empty: %w",
			files.placeOf("autoreject_file"), err)
	}
	return nil
}
