// Package config reads the configuration of the master and the minion, from
// files that are laid out and named as Salt's are.
//
// Each daemon has one table of keys, with their fields, defaults and checks. To
// add a key, add a row there and one in docs/configuration.md.
package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"brine/internal/value"
	"brine/internal/yamlvalue"
)

// Warning is something in a file that has no effect.
type Warning struct {
	File    string
	Line    int
	Message string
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

// loader fills in the fields behind one daemon's keys.
type loader struct {
	daemon, otherDaemon string
	keys, otherKeys     []key

	mainFile string
	settings map[string]setting
	// order has the keys of settings as the files first give them.
	order    []string
	warnings []Warning
}

func (l *loader) load(dir string) error {
	l.mainFile, l.settings = filepath.Join(dir, l.daemon), map[string]setting{}
	extra, err := confFiles(l.mainFile + ".d")
	if err != nil {
		return err
	}
	for _, path := range append([]string{l.mainFile}, extra...) {
		if err := l.readFile(path); err != nil {
			return err
		}
	}
	setDefaults(l.keys)
	for _, row := range l.keys {
		if final, found := l.settings[row.name]; found {
			if err := apply(row, final); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) readFile(path string) error {
	entries, err := readEntries(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		here := setting{place{path, entry.Key.Line}, entry.Item}
		at := slices.IndexFunc(l.keys, func(row key) bool { return row.name == entry.Key.Text })
		if at < 0 {
			if !asksForNothing(entry.Key.Text, entry.Item.Value) && !isForSaltGUI(entry.Key.Text) {
				l.warn(here.place, l.explainUnknown(entry.Key.Text))
			}
			l.record(key{name: entry.Key.Text, isMap: isMap(entry.Item)}, here)
			continue
		}
		if isNone(entry.Item) {
			// A map whose entries are all commented out is usual; a blank master is not.
			if !l.keys[at].isMap {
				l.warn(here.place, entry.Key.Text+" has no value and is ignored; give it one, or remove the line")
			}
			continue
		}
		// Checked now, while the value's lines all belong to this file.
		if err := apply(l.keys[at], here); err != nil {
			return err
		}
		l.record(l.keys[at], here)
	}
	return nil
}

func (l *loader) record(row key, here setting) {
	if earlier, found := l.settings[row.name]; !found {
		l.order = append(l.order, row.name)
	} else if row.isMap {
		if earlier.file != l.mainFile {
			here.node = merge(earlier.node, here.node)
		} else if len(earlier.node.Entries) > 0 {
			l.warn(earlier.place, fmt.Sprintf("%s has no effect here, because %s replaces it; move it into %s.d to have both",
				row.name, here.file, l.daemon))
		}
	}
	l.settings[row.name] = here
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

func (l *loader) warn(at place, message string) {
	l.warnings = append(l.warnings, Warning{File: at.file, Line: at.line, Message: message})
}

// placeOf returns where the first of these keys that any file has is set.
func (l *loader) placeOf(names ...string) place {
	for _, name := range names {
		if found, ok := l.settings[name]; ok {
			return found.place
		}
	}
	return place{l.mainFile, 1}
}

func apply(row key, given setting) error {
	err := row.set(given.node)
	if err == nil {
		return nil
	}
	for inner, ok := errors.AsType[*entryError](err); ok; inner, ok = errors.AsType[*entryError](inner.cause) {
		given.line = inner.key.Line
	}
	return fmt.Errorf("%s: %s %w", given.place, row.name, err)
}
