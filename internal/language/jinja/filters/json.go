package filters

import (
	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// toJSON is Jinja's tojson: sorted keys, only ASCII, and no character that has a meaning in HTML.
func toJSON(c *python.Call) value.Value {
	format := value.JSONFormat{Python: true, ASCII: true, Multiline: !python.IsNone(c.Arg("indent"))}
	var isText bool
	if format.Indent, isText = python.AsText(c.Arg("indent")); !isText {
		format.Indent = c.Repeat(" ", c.Int("indent", 0))
	}
	text := c.Builder()
	if err := format.Write(&text, jsonData(c.Meter, c.Self)); err != nil {
		python.Throw(err)
	}
	c.Walk(len(text.String()))
	return python.Markup(c.Built(value.HTMLSafeJSON(text.String())))
}

// jsonData copies v into the types of package value, with sorted keys. It fails where Python's json.dumps does.
func jsonData(m *python.Meter, v value.Value) value.Value {
	m.Step(2)
	m.Descend()
	defer m.Ascend()
	switch v := v.(type) {
	case value.None, value.Bool, value.Int, value.Float, value.Text:
		return v
	case python.Markup:
		return value.Text(v)
	case *value.List, *python.Tuple:
		list := m.CopyList(m.Items(v))
		for i, item := range list.Items {
			list.Items[i] = jsonData(m, item)
		}
		return list
	case *value.Map:
		sorted := m.NewMap()
		for _, key := range m.Sorted(v, func(key value.Value) value.Value { return key }, false).Items {
			name := jsonData(m, key)
			if !value.IsScalar(name) {
				python.Fail("tojson: JSON cannot hold a key of type %s", key.TypeName())
			}
			sorted.Put(name, jsonData(m, m.Lookup(v, key)))
		}
		return sorted
	}
	python.Need(v)
	panic(python.Fault("tojson: JSON cannot hold a value of type %s; a view or a generator needs |list", v.TypeName()))
}
