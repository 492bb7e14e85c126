// Package manual checks the manual against the product: it runs the tutorial, follows every link, and looks up the
// commands, flags, functions and settings that the examples use.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

// root is the top of the repository.
const root = "../.."

// bin is the folder with the programs.
var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

// page is a Markdown file, split into prose and fenced code.
type page struct {
	// path is relative to root, and has forward slashes.
	path string
	// prose has a line for each line of the file. Those of code blocks are empty.
	prose  []string
	blocks []block
}

// block is a fenced code block.
type block struct {
	language, text string
	// line is the number of the line with the opening fence, and above is the line before that.
	line  int
	above string
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	p := page{path: path, prose: strings.Split(string(content), "\n")}
	var open *block
	var indent string
	for i, line := range p.prose {
		before, language, isFence := strings.Cut(line, "```")
		isFence = isFence && strings.TrimSpace(before) == ""
		switch {
		case open == nil && !isFence:
			continue
		case open == nil:
			open, indent = &block{language: language, line: i + 1, above: p.prose[max(0, i-1)]}, before
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		default:
			open.text += strings.TrimPrefix(line, indent) + "\n"
		}
		p.prose[i] = ""
	}
	if open != nil {
		t.Fatalf("%s:%d: the code block is never closed", path, open.line)
	}
	return p
}

// allPages reads the Markdown files of the repository. It leaves out test data, and the notes beside the source in
// internal folders, whose links are written for the generated pages that include them.
func allPages(t *testing.T) (pages []page) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && (name == "internal" || name == "testdata" || strings.HasPrefix(name, ".")) {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".md") {
			pages = append(pages, readPage(t, path))
		}
		return nil
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return pages
}
