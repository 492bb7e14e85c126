package value

// Relocate replaces every text and key in m, at any depth, with move's result, which must be an equal string. It
// changes only where the strings are in memory: the lists and maps are kept.
func (m *Map) Relocate(move func(string) string) {
	if m == nil {
		return
	}
	for i, e := range m.entries {
		m.entries[i] = entry{relocate(e.key, move), relocate(e.item, move)}
	}
}

func relocate(v Value, move func(string) string) Value {
	switch v := v.(type) {
	case Text:
		return Text(move(string(v)))
	case Bytes:
		return Bytes(move(string(v)))
	case *List:
		for i, item := range v.Items {
			v.Items[i] = relocate(item, move)
		}
	case *Map:
		v.Relocate(move)
	}
	return v
}
