package secret

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/value"
)

// statePart separates the module, id, name and function in the key of a state's result.
const statePart = "_|-"

// fieldNames are the keys that programs look up in results. They are never masked, even if one equals a password.
var fieldNames = []string{
	"name", "changes", "result", "comment", "warnings", "start_time", "duration", "skip_watch", "__id__", "__sls__",
	"__run_num__", "__state_ran__", "diff", "old", "new", "before", "after", "stdout", "stderr", "retcode",
	"pid", "ret",
}

// Value hides the secrets in keys and values. It does not change data, and returns it if it holds none.
func (m Mask) Value(data value.Value) value.Value {
	if len(m) == 0 {
		return data
	}
	switch data := data.(type) {
	case value.Text:
		// The start of a secret may end within a character.
		if masked := m.Text(string(data)); masked != string(data) {
			return value.Text(strings.ToValidUTF8(masked, ""))
		}
	case value.Bytes:
		return value.Bytes(m.Text(string(data)))
	case value.Int, value.Float:
		text := value.Str(data)
		if len(text) >= minAnywhere && slices.ContainsFunc(m, func(set *Set) bool { return set.has(text) }) {
			return value.Text(Hidden)
		}
	case *value.List:
		return m.list(data)
	case *value.Map:
		return m.entries(data)
	}
	return data
}

// differs is like !=, but treats NaN as equal to itself. Lists and maps differ only if they were copied.
func differs(masked, original value.Value) bool {
	_, stillNumber := masked.(value.Float)
	return !stillNumber && masked != original
}

func (m Mask) list(list *value.List) *value.List {
	masked := list
	for at, item := range list.Items {
		if shown := m.Value(item); differs(shown, item) {
			if masked == list {
				masked = value.NewList(slices.Clone(list.Items)...)
			}
			masked.Items[at] = shown
		}
	}
	return masked
}

func (m Mask) entries(original *value.Map) *value.Map {
	masked, changed, copies := value.NewMap(), false, map[value.Value]int{}
	var replaced []string
	for key, item := range original.All() {
		shownKey, shown := m.key(key), m.item(key, item)
		if differs(shown, item) {
			changed = true
			if earlier, isChange := earlierName(key); isChange {
				replaced = append(replaced, earlier)
			}
		}
		if differs(shownKey, key) {
			changed, shownKey = true, distinct(shownKey, copies, original, masked)
		}
		masked.Put(shownKey, shown)
	}
	if !changed {
		return original
	}
	for _, name := range replaced {
		if earlier, found := masked.Get(name); found && value.Truthy(earlier) {
			masked.Set(name, value.Text(Hidden))
		}
	}
	return masked
}

// earlierName returns the key that holds the old value in a state's changes, given the key of the new value.
func earlierName(key value.Value) (name string, isChange bool) {
	switch key {
	case value.Text("new"):
		return "old", true
	case value.Text("after"):
		return "before", true
	default:
		return "", false
	}
}

// item also hides a secret that is too short to be recognized alone, if its key names a secret.
func (m Mask) item(key, item value.Value) value.Value {
	if value.IsScalar(item) {
		text := textOf(item)
		named := func(set *Set) bool { return set.has(text) && set.keys.Names(value.Str(key)) }
		if slices.ContainsFunc(m, named) {
			return value.Text(Hidden)
		}
	}
	return m.Value(item)
}

func (m Mask) key(key value.Value) value.Value {
	text, isText := key.(value.Text)
	if isText && slices.Contains(fieldNames, string(text)) {
		return key
	}
	module, middle, function := cutStateKey(string(text))
	// The module and function are left unmasked, unless the key only resembles a state's key.
	if module == "" || !isModuleName(module) || !isModuleName(function) {
		return m.Value(key)
	}
	return value.Text(module + value.Str(m.Value(value.Text(middle))) + function)
}

func isModuleName(end string) bool { return strings.Trim(end, "abcdefghijklmnopqrstuvwxyz_|-") == "" }

// cutStateKey returns "MODULE_|-", the id and name, and "_|-FUNCTION". For any other key, only middle is set.
func cutStateKey(key string) (module, middle, function string) {
	start, end := strings.Index(key, statePart)+len(statePart), strings.LastIndex(key, statePart)
	if strings.Count(key, statePart) < 3 {
		return "", key, ""
	}
	return key[:start], key[start:end], key[end:]
}

// distinct numbers a masked key that is taken, so that no entry replaces another. copies counts the uses of each.
func distinct(key value.Value, copies map[value.Value]int, original, masked *value.Map) value.Value {
	for {
		candidate := key
		if copies[key]++; copies[key] > 1 {
			module, middle, function := cutStateKey(textOf(key))
			candidate = value.TextOrBytes(fmt.Sprintf("%s%s (%d)%s", module, middle, copies[key], function))
		}
		_, inOriginal := original.Lookup(candidate)
		if _, inMasked := masked.Lookup(candidate); !inOriginal && !inMasked {
			return candidate
		}
	}
}
