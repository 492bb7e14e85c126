package pkgrepo

import (
	"slices"
	"strings"

	"brine/minion/internal/system/safefs"
)

// section is one repository of a .repo file. Edits leave the file's other lines as they are.
type section struct {
	*safefs.Config
	// header is the line that has its id.
	header int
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

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == ';'
}

// end is the line after the last setting. The comments from there on may be about the next repository.
func (s section) end() int {
	end := s.header + 1
	for at := end; at < len(s.Lines) && !isHeader(s.Lines[at]); at++ {
		if !isRemark(s.Lines[at]) {
			end = at + 1
		}
	}
	return end
}

// find returns a setting with its lines, which go on for as long as they are indented. If there is none, they are empty and at the end.
func (s section) find(key string) (text string, from, to int) {
	end := s.end()
	from, to = end, end
	inside := false
	for at := s.header + 1; at < end; at++ {
		switch line := s.Lines[at]; {
		case isRemark(line):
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

func (s section) get(key string) string {
	text, _, _ := s.find(key)
	return text
}

// set removes a setting that is to be empty.
func (s section) set(key, text string) {
	_, from, to := s.find(key)
	var lines []string
	if text != "" {
		lines = strings.Split(key+"="+strings.ReplaceAll(text, "\n", "\n "), "\n")
	}
	s.Lines = slices.Replace(s.Lines, from, to, lines...)
}

// comment adds those of the comments that are not between this header and the next, and returns them.
func (s section) comment(comments []string) (added []string) {
	own := s.Lines[s.header+1:]
	if next := slices.IndexFunc(own, isHeader); next >= 0 {
		own = own[:next]
	}
	for _, comment := range comments {
		if !slices.ContainsFunc(own, func(line string) bool { return strings.TrimSpace(strings.TrimLeft(line, "# ")) == comment }) {
			added = append(added, "# "+comment)
		}
	}
	s.Lines = slices.Insert(s.Lines, s.end(), added...)
	return added
}
