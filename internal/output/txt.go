package output

import "brine/internal/value"

// txt starts each line with its key, so that grep shows which minion said it.
func (p printer) txt(v value.Value) {
	answers, isMap := v.(*value.Map)
	if !isMap {
		p.txtLines("", v)
		return
	}
	for key, item := range answers.All() {
		p.txtLines(p.key(key)+": ", item)
	}
}

func (p printer) txtLines(prefix string, v value.Value) {
	for line := range p.lines(value.AsText(v)) {
		p.write(prefix, line, "\n")
	}
}
