package config

import (
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Warning is something in a file that has no effect.
type Warning struct {
	File    string
	Line    int
	Message string
	// about names the key, so that the warning can be dropped if the key turns out to be an error.
	about string
}

func (w Warning) String() string { return fmt.Sprintf("%s: %s", place{w.File, w.Line}, w.Message) }

type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s: line %d", p.file, p.line) }

// setting is the value that the files so far give to a key.
type setting struct {
	place
	node *yamlvalue.Node
}

// purpose is what the files are read for. Each purpose adds checks to those of the one before.
type purpose int

const (
	// toInspect only looks at the values.
	toInspect purpose = iota
	// toObey acts on the values, so the files must be trusted and the restricting keys are checked.
	toObey
	// toServe runs a daemon.
	toServe
)

// loader fills in the fields behind one daemon's keys.
type loader struct {
	daemon, otherDaemon string
	keys, otherKeys     []key

	purpose purpose

	mainFile string
	// paths has every file that is read.
	paths    []string
	settings map[string]setting
	// order has the keys of settings in the order of their first appearance.
	order []string
	// last has the last mention of each key in mentioned, blank ones too.
	last      map[string]setting
	mentioned []string

	warnings []Warning
	// faults has all that is wrong, so that one run of check names it all.
	faults []error
	// said has the messages of the faults, to leave out repeats.
	said map[string]bool
}

func (l *loader) load(dir string) {
	l.mainFile, l.settings, l.last = filepath.Join(dir, l.daemon), map[string]setting{}, map[string]setting{}
	l.said = map[string]bool{}
	setDefaults(l.keys)
	l.trust(dir)
	l.trust(l.mainFile + ".d")
	extra, err := confFiles(l.mainFile + ".d")
	l.fail(err)
	l.paths = append([]string{l.mainFile}, extra...)
	for _, path := range l.paths {
		l.readFile(path)
	}
	for _, row := range l.keys {
		if final, found := l.settings[row.Name]; found {
			// readFile has already reported the faults of single files, with better line numbers.
			if err := apply(row, final); len(l.faults) == 0 {
				l.fail(err)
			}
		}
	}
	if l.purpose >= toObey {
		l.checkGuards()
	}
}

// trust notes a fault if another user could have written a path.
func (l *loader) trust(path string) {
	if l.purpose >= toObey {
		l.fail(CheckTrusted(path))
	}
}

// fail records the errors that are not nil. It skips repeats, such as a fault of the folder of several files.
func (l *loader) fail(errs ...error) {
	for _, err := range errs {
		if err != nil && !l.said[err.Error()] {
			l.said[err.Error()] = true
			l.faults = append(l.faults, err)
		}
	}
}

func (l *loader) refuse(at place, why string) { l.fail(fmt.Errorf("%s: %s", at, why)) }

func (l *loader) has(name string) bool {
	return indexOf(l.keys, name) >= 0
}

func (l *loader) readFile(path string) {
	l.trust(path)
	entries, err := readEntries(path)
	l.fail(err)
	for _, entry := range entries {
		name, here := entry.Key.Text, setting{place{path, entry.Key.Line}, entry.Item}
		if _, found := l.last[name]; !found {
			l.mentioned = append(l.mentioned, name)
		}
		l.last[name] = here
		switch at := indexOf(l.keys, name); {
		case at < 0:
			if !asksForNothing(name, entry.Item.Value) && !isForSaltGUI(name) {
				l.warnOf(name, here.place, l.explainUnknown(name))
			}
			l.record(key{Key: Key{Name: name}, isMap: isMap(entry.Item)}, here)
		case !isNone(entry.Item):
			// The value is checked before it is merged, while its line numbers all refer to this file.
			l.fail(apply(l.keys[at], here))
			l.record(l.keys[at], here)
		case !l.keys[at].isMap:
			// It is common to comment out all the entries of a map, so only other blank keys get a warning.
			l.warnOf(name, here.place, name+" has no value and is ignored; give it one, or remove the line")
		}
	}
}

func (l *loader) record(row key, here setting) {
	if earlier, found := l.settings[row.Name]; !found {
		l.order = append(l.order, row.Name)
	} else if row.isMap {
		if earlier.file != l.mainFile {
			here.node = merge(earlier.node, here.node)
		} else if len(earlier.node.Entries) > 0 {
			l.warn(earlier.place, fmt.Sprintf(
				"%s has no effect here, because %s replaces it; move it into %s.d to have both",
				row.Name, here.file, l.daemon))
		}
	}
	l.settings[row.Name] = here
}

// written returns the final value of every key in the files, or nil if there is none.
func (l *loader) written() *value.Map {
	if len(l.order) == 0 {
		return nil
	}
	all := value.NewMap()
	for _, name := range l.order {
		all.Set(name, l.settings[name].node.Value)
	}
	return all
}

func (l *loader) warn(at place, message string) { l.warnOf("", at, message) }

func (l *loader) warnOf(name string, at place, message string) {
	l.warnings = append(l.warnings, Warning{File: at.file, Line: at.line, Message: message, about: name})
}

// placeOf returns the file and line of the first of these keys that is set.
func (l *loader) placeOf(names ...string) place {
	for _, name := range names {
		if found, ok := l.settings[name]; ok {
			return found.place
		}
	}
	return place{l.mainFile, 1}
}

// apply sets a key. Its error has a line for each fault.
func apply(row key, given setting) error {
	var faults []error
	for _, err := range separate(row.set(given.node)) {
		at := given.place
		for inner, ok := errors.AsType[*entryError](err); ok; inner, ok = errors.AsType[*entryError](inner.cause) {
			at.line = inner.key.Line
		}
		faults = append(faults, fmt.Errorf("%s: %s %w", at, row.Name, err))
	}
	return errors.Join(faults...)
}

// separate splits joined errors, also inside entryErrors, so that each fault names the entries that lead to it.
func separate(err error) (single []error) {
	switch err := err.(type) { //nolint:errorlint // only the outermost layer is meant
	case nil:
	case *entryError:
		for _, cause := range separate(err.cause) {
			single = append(single, &entryError{err.key, cause})
		}
	case interface{ Unwrap() []error }:
		for _, each := range err.Unwrap() {
			single = append(single, separate(each)...)
		}
	default:
		single = append(single, err)
	}
	return single
}
