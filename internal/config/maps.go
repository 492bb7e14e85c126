package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// FileRoot is one environment of the file server.
type FileRoot struct {
	Env string
	// Dirs are absolute, in the order in which they are searched.
	Dirs []string
}

// entryError is a fault in one entry of a map, which has a line of its own.
type entryError struct {
	key   *yamlvalue.Node
	cause error
}

func (e *entryError) Unwrap() error { return e.cause }

func (e *entryError) Error() string { return fmt.Sprintf("entry %.80q %v", e.key.Text, e.cause) }

func defaultFileRoots(root string) []FileRoot {
	return []FileRoot{{Env: "base", Dirs: []string{filepath.Join(root, "srv", "salt")}}}
}

func fileRoots(dir string) reader[[]FileRoot] {
	return func(node *yamlvalue.Node) ([]FileRoot, error) {
		if !isMap(node) {
			return nil, mustBe(node, "a map of environments to lists of folders, such as {base: [/srv/salt]}")
		}
		roots := []FileRoot{}
		for _, entry := range node.Entries {
			dirs, err := folders(dir, entry.Item)
			if err != nil {
				return nil, &entryError{entry.Key, err}
			}
			roots = append(roots, FileRoot{Env: entry.Key.Text, Dirs: dirs})
		}
		return roots, nil
	}
}

func folders(dir string, node *yamlvalue.Node) ([]string, error) {
	paths, ok := texts(node)
	if value.IsScalar(node.Value) && !isNone(node) {
		paths, ok = []string{node.Text}, true
	}
	if !ok {
		return nil, errors.New("must be a list of folders")
	}
	var dirs []string
	for _, written := range paths {
		path, err := absolutePath(dir, written)
		if err != nil {
			return nil, err
		}
		matches := []string{path}
		if strings.ContainsAny(written, "*?[") {
			if matches, err = filepath.Glob(path); err != nil {
				return nil, fmt.Errorf("has the malformed pattern %.80q", written)
			}
		}
		dirs = append(dirs, matches...)
	}
	return dirs, nil
}

func nodegroups(node *yamlvalue.Node) (map[string]value.Value, error) {
	if !isMap(node) {
		return nil, mustBe(node, "a map of names to targets, such as {web: 'web* or L@lb1,lb2'}")
	}
	groups := map[string]value.Value{}
	for _, entry := range node.Entries {
		switch words, _ := texts(entry.Item); {
		case len(words) > 0:
			groups[entry.Key.Text] = value.TextList(words)
		case !isNone(entry.Item) && strings.TrimSpace(entry.Item.Text) != "":
			groups[entry.Key.Text] = value.Text(entry.Item.Text)
		default:
			return nil, &entryError{entry.Key, errors.New("must be a target, or a list of minion ids or of a " +
				"target's words")}
		}
	}
	return groups, nil
}

func grains(node *yamlvalue.Node) (*value.Map, error) {
	if !isMap(node) {
		return nil, mustBe(node, "a map of names to values, such as {role: web}")
	}
	return grainsOf(node.Entries), nil
}

// grainsOf keeps each name as text, since grains are looked up by a typed word.
func grainsOf(entries []yamlvalue.Entry) *value.Map {
	all := value.NewMap()
	for _, entry := range entries {
		all.Set(entry.Key.Text, entry.Item.Value)
	}
	return all
}
