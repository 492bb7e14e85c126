package hosts

import (
	"net/netip"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// entry is a line of the hosts file. The address of a blank line or a comment is not valid.
type entry struct {
	address netip.Addr
	// spelt is the address as the line has it.
	spelt   string
	names   []string
	comment string
}

func parseLine(text string) entry {
	words, comment, _ := strings.Cut(text, "#")
	fields := strings.Fields(words)
	if len(fields) == 0 {
		return entry{}
	}
	address, _ := netip.ParseAddr(fields[0])
	return entry{address, fields[0], fields[1:], strings.TrimSpace(comment)}
}

func (l entry) has(name string) bool {
	return l.address.IsValid() &&
		slices.ContainsFunc(l.names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (l entry) String() string {
	text := l.spelt + "\t\t" + strings.Join(l.names, " ")
	if l.comment != "" {
		text += "\t\t# " + l.comment
	}
	return text
}

// edit is the hosts file as one state changes it.
type edit struct {
	*safefs.Config
	name      string
	addresses []netip.Addr
	changes   *value.Map
}

// note records {kind: {address: [item]}}.
func (e *edit) note(kind, address, item string) {
	if _, found := e.changes.Get(kind); !found {
		e.changes.Set(kind, value.NewMap())
	}
	byAddress, _ := e.changes.Get(kind)
	byAddress.(*value.Map).Set(address, value.NewList(value.TextOrBytes(item)))
}

// add puts the name on the address's first line, unless one of its lines has it.
func (e *edit) add(address netip.Addr, comment string) {
	at, line := len(e.Lines), entry{address: address, spelt: address.String()}
	for i, text := range e.Lines {
		other := parseLine(text)
		if other.address == address && !line.has(e.name) && (at == len(e.Lines) || other.has(e.name)) {
			at, line = i, other
		}
	}
	before := line.String()
	if !line.has(e.name) {
		line.names = append(line.names, e.name)
		e.note("added", line.spelt, e.name)
	}
	if comment != "" && comment != line.comment {
		line.comment = comment
		e.note("comment_added", line.spelt, comment)
	}
	if at == len(e.Lines) {
		e.Lines = append(e.Lines, line.String())
	} else if line.String() != before {
		e.Lines[at] = line.String()
	}
}

// remove takes the name away from the addresses that are, or are not, the state's.
func (e *edit) remove(listed bool) {
	var kept []string
	for _, text := range e.Lines {
		line := parseLine(text)
		if !line.has(e.name) || slices.Contains(e.addresses, line.address) != listed {
			kept = append(kept, text)
			continue
		}
		e.note("removed", line.spelt, e.name)
		line.names = slices.DeleteFunc(line.names, func(name string) bool { return strings.EqualFold(name, e.name) })
		if len(line.names) > 0 {
			kept = append(kept, line.String())
		}
	}
	e.Lines = kept
}
