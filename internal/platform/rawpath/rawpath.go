// Package rawpath splits and joins paths without cleaning them, as Python's os.path does. Package filepath would
// shorten "link/..", which is not the folder that the link is in.
package rawpath

import (
	"os"
	"path/filepath"
	"strings"
)

const separator = string(filepath.Separator)

// Base returns what follows the last separator, which may be nothing.
func Base(path string) string {
	_, name := filepath.Split(path)
	return name
}

// Dir returns what comes before the last separator, which may be nothing.
func Dir(path string) string {
	dir, _ := filepath.Split(path)
	return TrimSeparators(dir)
}

// TrimSeparators drops the separators at the end of a path that is not a root.
func TrimSeparators(path string) string {
	if trimmed := strings.TrimRightFunc(path, isSeparator); len(trimmed) > len(filepath.VolumeName(path)) {
		return trimmed
	}
	return path
}

func isSeparator(char rune) bool { return char == '/' || char == filepath.Separator }

// Join joins paths without cleaning them. An absolute one drops those before it.
func Join(parts ...string) string {
	var joined strings.Builder
	for _, part := range parts {
		switch sofar := joined.String(); {
		case sofar == "" || filepath.VolumeName(part) != "":
			joined.Reset()
		case part != "" && os.IsPathSeparator(part[0]):
			joined.Reset()
			joined.WriteString(filepath.VolumeName(sofar))
		case !os.IsPathSeparator(sofar[len(sofar)-1]):
			joined.WriteString(separator)
		}
		joined.WriteString(part)
	}
	return joined.String()
}
