package repos

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"brine/minion/internal/system/safefs"
)

const repoFolder = "/etc/yum.repos.d"

// Section is one repository of a .repo file.
type Section struct {
	// Exists is false for a repository that no file has yet.
	Exists bool

	file *safefs.Config
	// header is the index of the line that has its id.
	header int
}

// Find looks for a repository in the folders, by default /etc/yum.repos.d. id must pass IsRepoID.
// If no file has the repository, Find returns an empty section in ID.repo of the first folder.
func (d DNF) Find(ctx context.Context, id string, folders []string) (Section, error) {
	if len(folders) == 0 {
		folders = []string{repoFolder}
	}
	hasID := func(line string) bool {
		found, ok := headerOf(line)
		return ok && found == id
	}
	for _, folder := range folders {
		if !path.IsAbs(folder) {
			return Section{}, fmt.Errorf("basedir must have absolute paths, not %.80q", folder)
		}
		paths, err := filesIn(d.Root+folder, ".repo")
		if err != nil {
			return Section{}, err
		}
		for _, path := range paths {
			file, err := safefs.ReadConfig(ctx, path)
			if err != nil {
				return Section{}, err
			}
			if header := slices.IndexFunc(file.Lines, hasID); header >= 0 {
				return Section{Exists: true, file: file, header: header}, nil
			}
		}
	}
	file, err := safefs.ReadConfig(ctx, d.Root+path.Join(folders[0], id+".repo"))
	if err != nil {
		return Section{}, err
	}
	file.Lines = append(file.Lines, "["+id+"]")
	return Section{file: file, header: len(file.Lines) - 1}, nil
}

// Save writes the section's file.
func (s Section) Save(ctx context.Context) error { return s.file.Save(ctx) }

// Delete writes the file without the section, or removes the file if it has no other.
func (s Section) Delete(ctx context.Context) error {
	s.file.Lines = slices.Delete(s.file.Lines, s.header, s.end())
	if slices.ContainsFunc(s.file.Lines, isHeader) {
		return s.Save(ctx)
	}
	return os.Remove(s.file.Path)
}

// IsRepoID reports whether text can be the id of a repository.
func IsRepoID(text string) bool { return isRepoWord(text, "-_.:") }

// IsSettingKey reports whether text can be the name of a repository's setting.
func IsSettingKey(text string) bool { return isRepoWord(text, "-_.") }

func isRepoWord(text, punctuation string) bool {
	const maxLength = 250 // With .repo, the longest name of a file.
	return text != "" && len(text) <= maxLength && text[0] != '.' && !strings.ContainsFunc(text, func(char rune) bool {
		isAlphanumeric := char <= unicode.MaxASCII && (unicode.IsLetter(char) || unicode.IsDigit(char))
		return !isAlphanumeric && !strings.ContainsRune(punctuation, char)
	})
}

// SettingText returns a value as Get would read it back from a file: without blank lines, the spaces
// around lines, and lines after the first that look like comments.
func SettingText(text string) string {
	var lines []string
	for _, line := range strings.FieldsFunc(text, func(char rune) bool { return char == '\n' || char == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && (len(lines) == 0 || !isBlankOrComment(line)) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func headerOf(line string) (id string, ok bool) {
	if !strings.HasPrefix(line, "[") {
		return "", false
	}
	id, _, ok = strings.Cut(line[1:], "]")
	return id, ok
}

func isHeader(line string) bool {
	_, ok := headerOf(line)
	return ok
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == ';'
}

// end is the line after the last setting. The comments from there on may be about the next repository.
func (s Section) end() int {
	end := s.header + 1
	for at := end; at < len(s.file.Lines) && !isHeader(s.file.Lines[at]); at++ {
		if !isBlankOrComment(s.file.Lines[at]) {
			end = at + 1
		}
	}
	return end
}

// find returns a setting's value and the range of its lines. Indented lines continue a value.
// For a missing setting, the range is empty and at the end of the section.
func (s Section) find(key string) (text string, from, to int) {
	end := s.end()
	from, to = end, end
	inside := false
	for at := s.header + 1; at < end; at++ {
		switch line := s.file.Lines[at]; {
		case isBlankOrComment(line):
		case (line[0] == ' ' || line[0] == '\t') && at > s.header+1:
			if inside {
				text, to = text+"\n"+strings.TrimSpace(line), at+1
			}
		default:
			name, rest, _ := strings.Cut(line, "=")
			if inside = strings.TrimSpace(name) == key; inside {
				text, from, to = strings.TrimSpace(rest), at, at+1
			}
		}
	}
	return strings.TrimSpace(text), from, to
}

// Get returns the value of a setting, or "".
func (s Section) Get(key string) string {
	text, _, _ := s.find(key)
	return text
}

// Set changes a setting to a text from SettingText. An empty text removes it.
func (s Section) Set(key, text string) {
	_, from, to := s.find(key)
	var lines []string
	if text != "" {
		lines = strings.Split(key+"="+strings.ReplaceAll(text, "\n", "\n "), "\n")
	}
	s.file.Lines = slices.Replace(s.file.Lines, from, to, lines...)
}

// AddComments adds the comments that the section lacks, and returns their lines.
func (s Section) AddComments(comments []string) (added []string) {
	own := s.file.Lines[s.header+1:]
	if next := slices.IndexFunc(own, isHeader); next >= 0 {
		own = own[:next]
	}
	for _, comment := range comments {
		isSame := func(line string) bool { return strings.TrimSpace(strings.TrimLeft(line, "# ")) == comment }
		if !slices.ContainsFunc(own, isSame) {
			added = append(added, "# "+comment)
		}
	}
	s.file.Lines = slices.Insert(s.file.Lines, s.end(), added...)
	return added
}
