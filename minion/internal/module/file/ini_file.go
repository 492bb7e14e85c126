package file

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/value"
)

// iniFile is edited line by line, so that all that no state names stays as it is.
type iniFile struct {
	lines             []iniLine
	separator, ending string
	// changes has before and after for each option, within its section if it has one.
	changes *value.Map
}

// iniLine is a line with its ending, and the lines that continue it.
type iniLine struct {
	text    string
	section string
	// key is empty unless the line is an option.
	key, setting string
	isHeader     bool
}

func parseINI(text, separator string) *iniFile {
	f := &iniFile{separator: separator, ending: "\n", changes: value.NewMap()}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		f.ending = "\r\n"
	}
	section := ""
	for raw := range strings.Lines(text) {
		line, trimmed := iniLine{text: raw}, strings.TrimSpace(raw)
		header, _, isClosed := strings.Cut(trimmed, "]")
		key, setting, isOption := f.cut(trimmed)
		switch last := len(f.lines) - 1; {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] == '[' && isClosed:
			section, line.isHeader = strings.TrimSpace(header[1:]), true
		case !isOption && last >= 0 && f.lines[last].key != "" && len(indentOf(raw)) > len(indentOf(f.lines[last].text)):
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
func (f *iniFile) cut(line string) (key, setting string, found bool) {
	if sign := strings.TrimSpace(f.separator); sign != "" {
		key, setting, found = strings.Cut(line, sign)
	} else {
		at := strings.IndexAny(line+" ", " \t")
		key, setting, found = line[:at], line[at:], at < len(line)
	}
	return strings.TrimSpace(key), strings.TrimSpace(setting), found
}

// spell writes an option as Salt does, with spaces around a sign.
func (f *iniFile) spell(key, setting string) string {
	between := f.separator
	if sign := strings.TrimSpace(between); sign != "" {
		between = " " + sign + " "
	}
	return strings.TrimRight(key+between+setting, " \t") + f.ending
}

// set changes every line of an option, as programs differ in which of several counts.
func (f *iniFile) set(section, key, setting string) error {
	setting = strings.TrimSpace(setting)
	option := iniLine{text: f.spell(key, setting), section: section, key: key, setting: setting}
	// What would not be read back as it was given would be added again on every run.
	again := parseINI("["+section+"]\n"+option.text, f.separator).lines
	if key == "" || len(again) != 2 || again[1] != option {
		return fmt.Errorf("cannot write the option %.80q of the section %.80q: a value is one line, and a name holds no separator, bracket or comment sign", key, section)
	}
	found := false
	for i, line := range f.lines {
		if line.section != section || line.key != key {
			continue
		}
		if found = true; line.setting != setting {
			f.note(line, value.TextOrBytes(line.setting), value.TextOrBytes(setting))
			f.lines[i] = option
			f.lines[i].text = indentOf(line.text) + option.text
		}
	}
	if !found {
		f.note(option, value.None{}, value.TextOrBytes(setting))
		f.add(option)
	}
	return nil
}

// add puts an option after the last of its section.
func (f *iniFile) add(option iniLine) {
	for i, line := range slices.Backward(f.lines) {
		if line.section == option.section && (line.isHeader || line.key != "") {
			f.insert(i+1, option)
			return
		}
	}
	if option.section == "" {
		at := slices.IndexFunc(f.lines, func(line iniLine) bool { return line.isHeader })
		if at < 0 {
			at = len(f.lines)
		}
		f.insert(at, option)
		return
	}
	if count := len(f.lines); count > 0 && strings.TrimSpace(f.lines[count-1].text) != "" {
		f.insert(count, iniLine{text: f.ending})
	}
	f.insert(len(f.lines), iniLine{text: "[" + option.section + "]" + f.ending, section: option.section, isHeader: true})
	f.insert(len(f.lines), option)
}

func (f *iniFile) insert(at int, line iniLine) {
	if at > 0 && !strings.HasSuffix(f.lines[at-1].text, "\n") {
		f.lines[at-1].text += f.ending
	}
	f.lines = slices.Insert(f.lines, at, line)
}

func (f *iniFile) remove(isUnwanted func(section, key string) bool) {
	f.lines = slices.DeleteFunc(f.lines, func(line iniLine) bool {
		goes := line.key != "" && isUnwanted(line.section, line.key)
		if goes {
			f.note(line, value.TextOrBytes(line.setting), value.None{})
		}
		return goes
	})
}

func (f *iniFile) note(option iniLine, before, after value.Value) {
	changes := f.changes
	if option.section != "" {
		section := value.TextOrBytes(option.section)
		noted, _ := f.changes.Lookup(section)
		if changes, _ = noted.(*value.Map); changes == nil {
			changes = value.NewMap()
			f.changes.Put(section, changes)
		}
	}
	changes.Put(value.TextOrBytes(option.key), value.NewMap().Set("before", before).Set("after", after))
}

func (f *iniFile) String() string {
	var text strings.Builder
	for _, line := range f.lines {
		text.WriteString(line.text)
	}
	return text.String()
}
