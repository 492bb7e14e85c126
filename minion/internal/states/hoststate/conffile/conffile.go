// Package conffile edits the system's configuration files line by line.
package conffile

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"strings"

	"brine/minion/internal/system/safefs"
)

// MaxSize bounds a file. Hosts files that block advertisers reach tens of megabytes.
const MaxSize = 64 << 20

// File is a text file that need not exist.
type File struct {
	Path string
	// Lines have no endings.
	Lines []string

	crlf bool
}

// Read returns a file without lines if there is none.
func Read(ctx context.Context, path string) (*File, error) {
	content, err := safefs.Read(ctx, path, MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	read := &File{Path: path, crlf: strings.Contains(content, "\r\n") && strings.Count(content, "\r\n") == strings.Count(content, "\n")}
	for line := range strings.Lines(content) {
		// In a file with both kinds of ending, each line keeps its own.
		if line = strings.TrimSuffix(line, "\n"); read.crlf {
			line = strings.TrimSuffix(line, "\r")
		}
		read.Lines = append(read.Lines, line)
	}
	return read, nil
}

// Save writes the lines, with the endings that the file had.
func (f *File) Save(ctx context.Context) error {
	ending := "\n"
	if f.crlf {
		ending = "\r\n"
	}
	var content strings.Builder
	for _, line := range f.Lines {
		content.WriteString(line + ending)
	}
	return Write(ctx, f.Path, content.String())
}

// Write replaces a file atomically. One that is new, and its new folders, can be
// read by all whatever the umask: apt reads keys as a user of its own.
func Write(ctx context.Context, path, content string) error {
	if safefs.IsFile(path) || runtime.GOOS == "windows" {
		return safefs.Rewrite(ctx, path, content)
	}
	if err := safefs.MakeDirectory(safefs.Dirname(path), safefs.Rights{Mode: new(fs.FileMode(0o755))}); err != nil {
		return err
	}
	if err := safefs.Rewrite(ctx, path, content); err != nil {
		return err
	}
	return safefs.SetMode(path, 0o644)
}
