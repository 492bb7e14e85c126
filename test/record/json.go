package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"brine/internal/value"
)

// readObject reads a file that holds a JSON object. A missing file is an empty object.
func readObject(path string) (*value.Map, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	}
	if err == nil && info.Size() > maxBytes {
		return nil, fmt.Errorf("%s has more than %d bytes; split it", path, maxBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := value.ParseJSON(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	object, ok := parsed.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("%s must hold a JSON object", path)
	}
	return object, nil
}

// field returns the value under a key, or the zero value if it is missing or has another type.
func field[T value.Value](m *value.Map, key string) T {
	item, _ := m.Get(key)
	typed, _ := item.(T)
	return typed
}

// items returns the list under a key, if there is one.
func items(m *value.Map, key string) []value.Value {
	if list := field[*value.List](m, key); list != nil {
		return list.Items
	}
	return nil
}

// pick returns the entries of m that have the given keys.
func pick(m *value.Map, keys ...string) *value.Map {
	picked := value.NewMap()
	for _, key := range keys {
		if item, ok := m.Get(key); ok {
			picked.Set(key, item)
		}
	}
	return picked
}

// copyOf returns a map that may be changed, even if m is nil.
func copyOf(m *value.Map) *value.Map {
	if m == nil {
		return value.NewMap()
	}
	return m.Clone()
}

func compact(v value.Value) string { return string(value.AppendJSON(nil, v, -1)) }

// formatList writes a list of cases with one line for each case and each other key, and the cases last.
func formatList(file *value.Map) []byte {
	var head, cases []string
	for key, item := range file.All() {
		if key != value.Text("cases") {
			head = append(head, compact(key)+": "+compact(item)+",\n")
		}
	}
	for _, item := range items(file, "cases") {
		cases = append(cases, compact(item))
	}
	return fmt.Appendf(nil, "{%s\"cases\": [\n%s\n]}\n", strings.Join(head, ""), strings.Join(cases, ",\n"))
}
