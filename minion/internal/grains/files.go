package grains

import (
	"io"
	"io/fs"
	"strings"
)

// maxFileSize is how much of a system file is read. The largest, /proc/cpuinfo,
// takes about 4 KiB for each processor.
const maxFileSize = 8 << 20

// files is the host's file system. A file that cannot be read counts as empty,
// since no single grain is worth a minion that does not start.
type files struct{ fs.FS }

func (f files) head(path string, size int64) string {
	file, err := f.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, size))
	return string(data)
}

// read returns the trimmed text of the first of the files that has any.
func (f files) read(paths ...string) string {
	for _, path := range paths {
		if text := strings.TrimSpace(f.head(path, maxFileSize)); text != "" {
			return text
		}
	}
	return ""
}

func (f files) exists(path string) bool {
	_, err := fs.Stat(f.FS, path)
	return err == nil
}

// parseAssignments reads the KEY=value lines of os-release and its like.
func parseAssignments(text string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, word, found := strings.Cut(strings.TrimSpace(line), "=")
		if found && !strings.HasPrefix(key, "#") {
			settings[key] = unquote(word)
		}
	}
	return settings
}

func unquote(word string) string {
	if len(word) < 2 || word[0] != word[len(word)-1] {
		return word
	}
	inner := word[1 : len(word)-1]
	switch {
	case word[0] == '"' && strings.Contains(inner, `\`):
		return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`").Replace(inner)
	case word[0] == '"' || word[0] == '\'':
		return inner
	default:
		return word
	}
}

// between returns the text after the first start and before the next end.
func between(text, start, end string) string {
	_, rest, _ := strings.Cut(text, start)
	if inner, _, closed := strings.Cut(rest, end); closed {
		return inner
	}
	return ""
}
