package value

// Relocate gives every text and key in m, at any depth, another place in memory. move must return a text
// that is equal to the one that it is given. The lists and maps stay the same ones.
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
