package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/platform/textfile"
)

const (
	// maxFileSize bounds each file.
	maxFileSize = 4 * mib
	// maxFiles bounds the .conf files of one daemon.
	maxFiles = 1000
)

// confFiles lists a folder's *.conf files in the order of their names.
func confFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		// Editors and macOS leave hidden files with the same ending.
		if name := entry.Name(); strings.HasSuffix(name, ".conf") && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(paths) > maxFiles {
		return nil, fmt.Errorf("%s has more than %d .conf files; join some of them", dir, maxFiles)
	}
	return paths, nil
}

// readEntries returns the keys of a YAML file. A missing file has none.
func readEntries(path string) ([]yamlvalue.Entry, error) {
	content, err := readText(path)
	if err != nil || content == "" {
		return nil, err
	}
	root, err := yamlvalue.ParseTree(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !isMap(root) && !isNone(root) {
		return nil, fmt.Errorf(`%s: expected lines of "key: value", with a space after the colon`,
			place{path, root.Line})
	}
	return root.Entries, nil
}

// readText returns "" for a missing file.
func readText(path string) (string, error) {
	// Opening a named pipe would wait for ever, so look first. A link to
	// /dev/null is a usual way to switch a file off.
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Lstat(path); err == nil {
			return "", fmt.Errorf("%s is a link to a file that does not exist; repair or remove it", path)
		}
		return "", nil
	case err == nil && !info.Mode().IsRegular():
		if null, err := os.Stat(os.DevNull); err == nil && os.SameFile(info, null) {
			return "", nil
		}
		return "", fmt.Errorf("%s must be a plain file; move it away, or name another configuration folder", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the configuration: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return "", fmt.Errorf("cannot read the configuration: %w", err)
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s is larger than %s, the limit for a configuration file", path, formatSize(maxFileSize))
	}
	content, err := textfile.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}
