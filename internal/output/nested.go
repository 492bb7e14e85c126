package output

import "brine/internal/value"

const (
	bullet      = "- "
	underBullet = "  "
)

// nested prints v at an indent. A scalar's first line starts with prefix.
func (p printer) nested(v value.Value, indent int, prefix string) {
	switch v := v.(type) {
	case *value.Map:
		if indent > 0 {
			p.nestedLine(indent, cyan, "----------", "", "")
		}
		for _, e := range sortedEntries(v) {
			p.nestedLine(indent, cyan, "", p.key(e.Key), ":")
			p.nested(e.Item, indent+4, "")
		}
	case *value.List:
		for _, item := range v.Items {
			switch item.(type) {
			case *value.List, *value.Map:
				p.nestedLine(indent, green, "|_", "", "")
				p.nested(item, indent+2, "")
			default:
				p.nested(item, indent, bullet)
			}
		}
	case value.Text, value.Bytes:
		p.nestedText(value.AsText(v), indent, prefix)
	default:
		p.nestedLine(indent, yellow, prefix, value.Str(v), "")
	}
}

func (p printer) nestedText(text string, indent int, prefix string) {
	if text == "" && prefix == bullet {
		// Without its bullet the item would vanish from the list.
		p.nestedLine(indent, green, prefix, "", "")
	}
	for line := range p.lines(text) {
		p.nestedLine(indent, green, prefix, line, "")
		if prefix == bullet {
			prefix = underBullet
		}
	}
}

func (p printer) nestedLine(indent int, colour, prefix, text, suffix string) {
	writeSpaces(p.out, indent)
	if p.Colour {
		p.write(colour, prefix, text, reset, suffix, "\n")
	} else {
		p.write(prefix, text, suffix, "\n")
	}
}
