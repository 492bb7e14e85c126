// Package ini edits INI files line by line, so that comments, order and the options that nobody names stay as they are.
//
// Parse the text, call Set and Remove, and write back what String returns. Changes then lists what was altered.
// An option before the first section is in the section "".
package ini

import (
	"fmt"
	"slices"
	"strings"
)

// File is the text of an INI file.
type File struct {
	// Changes are in the order in which they were made.
	Changes []Change

	lines             []entry
	separator, ending string
}

// Change is an option that was added, altered or removed.
type Change struct {
	Section, Key string
	// Before is nil for an option that was added, and After for one that was removed.
	Before, After *string
}

// entry is a line with its ending, and the lines that continue it.
type entry struct {
	text    string
	section string
	// key is empty unless the line is an option.
	key, setting string
	isHeader     bool
}

// Parse reads a text whose options have separator between the key and the value. It accepts any text.
func Parse(text, separator string) *File {
	f := &File{separator: separator, ending: "\n"}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		f.ending = "\r\n"
	}
	section := ""
	for raw := range strings.Lines(text) {
		line, trimmed := entry{text: raw}, strings.TrimSpace(raw)
		header, _, isClosed := strings.Cut(trimmed, "]")
		key, setting, isOption := f.cut(trimmed)
		switch last := len(f.lines) - 1; {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] == '[' && isClosed:
			section, line.isHeader = strings.TrimSpace(header[1:]), true
		case !isOption && last >= 0 && f.lines[last].key != "" &&
			len(indentOf(raw)) > len(indentOf(f.lines[last].text)):
			f.lines[last].text += raw
			f.lines[last].setting += "\n" + trimmed
			continue
		default:
			line.key, line.setting = key, setting
		}
		line.section = section
		f.lines = append(f.lines, line)
	}
	return f
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// cut splits an option. A separator that is white space stands for any.
func (f *File) cut(line string) (key, setting string, found bool) {
	if sign := strings.TrimSpace(f.separator); sign != "" {
		key, setting, found = strings.Cut(line, sign)
	} else {
		at := strings.IndexAny(line+" ", " \t")
		key, setting, found = line[:at], line[at:], at < len(line)
	}
	return strings.TrimSpace(key), strings.TrimSpace(setting), found
}

// spell writes an option as Salt does, with spaces around a sign.
func (f *File) spell(key, setting string) string {
	between := f.separator
	if sign := strings.TrimSpace(between); sign != "" {
		between = " " + sign + " "
	}
	return strings.TrimRight(key+between+setting, " \t") + f.ending
}

// Set adds an option or changes it. If the option is repeated, every line is changed, as programs differ
// in which one they use.
func (f *File) Set(section, key, setting string) error {
	setting = strings.TrimSpace(setting)
	option := entry{text: f.spell(key, setting), section: section, key: key, setting: setting}
	// An option that does not parse back to itself would be added again on every run.
	again := Parse("["+section+"]\n"+option.text, f.separator).lines
	if key == "" || len(again) != 2 || again[1] != option {
		return fmt.Errorf("cannot write the option %.80q of the section %.80q: "+
			"a value is one line, and a name holds no separator, bracket or comment sign", key, section)
	}
	found := false
	for i, line := range f.lines {
		if line.section != section || line.key != key {
			continue
		}
		if found = true; line.setting != setting {
			f.note(line, &line.setting, &setting)
			f.lines[i] = option
			f.lines[i].text = indentOf(line.text) + option.text
		}
	}
	if !found {
		f.note(option, nil, &setting)
		f.add(option)
	}
	return nil
}

// add puts an option after the last of its section.
func (f *File) add(option entry) {
	for i, line := range slices.Backward(f.lines) {
		if line.section == option.section && (line.isHeader || line.key != "") {
			f.insert(i+1, option)
			return
		}
	}
	if option.section == "" {
		at := slices.IndexFunc(f.lines, func(line entry) bool { return line.isHeader })
		if at < 0 {
			at = len(f.lines)
		}
		f.insert(at, option)
		return
	}
	if count := len(f.lines); count > 0 && strings.TrimSpace(f.lines[count-1].text) != "" {
		f.insert(count, entry{text: f.ending})
	}
	f.insert(len(f.lines), entry{text: "[" + option.section + "]" + f.ending, section: option.section, isHeader: true})
	f.insert(len(f.lines), option)
}

func (f *File) insert(at int, line entry) {
	if at > 0 && !strings.HasSuffix(f.lines[at-1].text, "\n") {
		f.lines[at-1].text += f.ending
	}
	f.lines = slices.Insert(f.lines, at, line)
}

// Remove deletes the options that isUnwanted chooses.
func (f *File) Remove(isUnwanted func(section, key string) bool) {
	f.lines = slices.DeleteFunc(f.lines, func(line entry) bool {
		goes := line.key != "" && isUnwanted(line.section, line.key)
		if goes {
			f.note(line, &line.setting, nil)
		}
		return goes
	})
}

func (f *File) note(option entry, before, after *string) {
	f.Changes = append(f.Changes, Change{Section: option.section, Key: option.key, Before: before, After: after})
}

// String returns the text, with the changes.
func (f *File) String() string {
	var text strings.Builder
	for _, line := range f.lines {
		text.WriteString(line.text)
	}
	return text.String()
}
