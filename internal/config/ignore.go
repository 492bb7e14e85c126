package config

import (
	"errors"
	"fmt"
	"slices"

	"brine/internal/glob"
	"brine/internal/language/pyregexp"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// FileIgnore holds file_ignore_glob and file_ignore_regex. The zero value ignores nothing.
type FileIgnore struct {
	globs    []string
	patterns []*pyregexp.Pattern
}

// Matches reports whether either key takes a path. A pattern that takes too long counts as a match.
func (f FileIgnore) Matches(path string) bool {
	return slices.ContainsFunc(f.globs, func(pattern string) bool { return glob.Match(pattern, path) }) ||
		slices.ContainsFunc(f.patterns, func(pattern *pyregexp.Pattern) bool {
			found, err := pattern.Search(path)
			return found || err != nil
		})
}

// IsEmpty reports whether neither key is set.
func (f FileIgnore) IsEmpty() bool { return len(f.globs)+len(f.patterns) == 0 }

// patternList takes one pattern or a list of them, as Salt does.
func patternList(node *yamlvalue.Node) ([]string, error) {
	if value.IsScalar(node.Value) {
		if !value.Truthy(node.Value) || node.Plain && node.Text == "None" {
			return nil, nil
		}
		return []string{node.Text}, nil
	}
	patterns, ok := texts(node)
	if !ok || slices.Contains(patterns, "") {
		return nil, errors.New("must be a pattern or a list of patterns, none of them empty")
	}
	return patterns, nil
}

func regexpList(node *yamlvalue.Node) (patterns []*pyregexp.Pattern, err error) {
	sources, err := patternList(node)
	for _, source := range sources {
		pattern, err := pyregexp.Compile(source, 0)
		if err != nil {
			return nil, fmt.Errorf("must hold regular expressions: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, err
}
