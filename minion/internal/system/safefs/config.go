package safefs

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"brine/internal/platform/rawpath"
)

// MaxConfigSize bounds a file. Hosts files that block advertisers reach tens of megabytes.
const MaxConfigSize = 64 << 20

// Config is a configuration file that is edited line by line. It need not exist.
type Config struct {
	Path string
	// Lines have no endings.
	Lines []string

	crlf bool
}

// ReadConfig returns a file without lines if there is none.
func ReadConfig(ctx context.Context, path string) (*Config, error) {
	content, err := Read(ctx, path, MaxConfigSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	read := &Config{Path: path, crlf: strings.Contains(content, "\r\n") && strings.Count(content, "\r\n") == strings.Count(content, "\n")}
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
func (f *Config) Save(ctx context.Context) error {
	ending := "\n"
	if f.crlf {
		ending = "\r\n"
	}
	var content strings.Builder
	for _, line := range f.Lines {
		content.WriteString(line + ending)
	}
	return WriteConfig(ctx, f.Path, content.String())
}

// WriteConfig replaces a file atomically. One that is new, and its new folders, can be
// read by all whatever the umask: apt reads keys as a user of its own.
func WriteConfig(ctx context.Context, path, content string) error {
	if IsFile(path) || isWindows {
		return Rewrite(ctx, path, content)
	}
	if err := MakeDirectory(rawpath.Dir(path), Rights{Mode: new(fs.FileMode(0o755))}); err != nil {
		return err
	}
	if err := Rewrite(ctx, path, content); err != nil {
		return err
	}
	return SetMode(path, 0o644)
}
