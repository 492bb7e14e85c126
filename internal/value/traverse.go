package value

import (
	"strconv"
	"strings"
)

// DefaultDelimiter separates the steps of a path unless the user names another.
const DefaultDelimiter = ":"

// Traverse follows a path such as "disks:0:size" from v, one Child a step. An
// empty delimiter means DefaultDelimiter.
func Traverse(v Value, path, delimiter string) (Value, bool) {
	if delimiter == "" {
		delimiter = DefaultDelimiter
	}
	for step := range strings.SplitSeq(path, delimiter) {
		var found bool
		if v, found = Child(v, step); !found {
			return nil, false
		}
	}
	return v, true
}

// Child takes one step of a path. In a map the step is a key: text if there is
// such a key, and otherwise the number, boolean or none that it spells. In a
// list it is a key of the first map there that has it, or else a position,
// counted from the end if negative.
func Child(v Value, step string) (Value, bool) {
	switch v := v.(type) {
	case *Map:
		if item, found := v.Get(step); found {
			return item, true
		}
		if key, ok := spelledKey(step); ok {
			return v.Lookup(key)
		}
	case *List:
		return listChild(v, step)
	}
	return nil, false
}

func listChild(list *List, step string) (Value, bool) {
	position, isNumber := spelledInt(step)
	key := Value(Text(step))
	if isNumber {
		key = Int(position)
	}
	for _, member := range list.Items {
		if entries, ok := member.(*Map); ok {
			if item, found := entries.Lookup(key); found {
				return item, true
			}
		}
	}
	length := int64(len(list.Items))
	if position < 0 {
		position += length
	}
	if !isNumber || position < 0 || position >= length {
		return nil, false
	}
	return list.Items[position], true
}

func spelledInt(step string) (int64, bool) {
	if !looksNumeric(step) {
		return 0, false
	}
	number, err := strconv.ParseInt(step, 10, 64)
	return number, err == nil
}

// looksNumeric keeps strconv from parsing words such as "inf", and avoids allocating an error for a missing key.
func looksNumeric(step string) bool { return strings.Trim(step, "+-.0123456789") == "" }

func spelledKey(step string) (Value, bool) {
	switch step {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return Bool(true), true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return Bool(false), true
	case "None", "null", "Null", "NULL", "~":
		return None{}, true
	}
	if !looksNumeric(step) {
		return nil, false
	}
	if number, ok := spelledInt(step); ok {
		return Int(number), true
	}
	number, err := strconv.ParseFloat(step, 64)
	return Float(number), err == nil
}
