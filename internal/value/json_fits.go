package value

import (
	"math"
	"slices"
	"unicode/utf8"
)

// FitsJSON reports whether ParseJSON gives v back from what AppendJSON wrote.
func FitsJSON(v Value) bool {
	itemsLeft := MaxItems
	return fitsJSON(v, 0, &itemsLeft)
}

func fitsJSON(v Value, depth int, itemsLeft *int) bool {
	switch v := v.(type) {
	case nil, None, Bool, Int:
		return true
	case Float:
		return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
	case Text:
		return utf8.ValidString(string(v))
	case *List:
		if *itemsLeft -= len(v.Items); *itemsLeft < 0 || depth == MaxDepth {
			return false
		}
		return !slices.ContainsFunc(v.Items, func(item Value) bool { return !fitsJSON(item, depth+1, itemsLeft) })
	case *Map:
		if *itemsLeft -= v.Len(); *itemsLeft < 0 || depth == MaxDepth {
			return false
		}
		for key, item := range v.All() {
			if text, ok := key.(Text); !ok || !utf8.ValidString(string(text)) || !fitsJSON(item, depth+1, itemsLeft) {
				return false
			}
		}
		return true
	default:
		return false
	}
}
