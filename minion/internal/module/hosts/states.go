package systemstate

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

// maxHostName is the limit of DNS.
const maxHostName = 253

// hostsLine is a line of the hosts file. Its address is not valid unless it is an entry.
type hostsLine struct {
	address netip.Addr
	// spelt is the address as the line has it.
	spelt   string
	names   []string
	comment string
}

func parseHostsLine(text string) hostsLine {
	entry, comment, _ := strings.Cut(text, "#")
	fields := strings.Fields(entry)
	if len(fields) == 0 {
		return hostsLine{}
	}
	address, _ := netip.ParseAddr(fields[0])
	return hostsLine{address, fields[0], fields[1:], strings.TrimSpace(comment)}
}

func (l hostsLine) has(name string) bool {
	return l.address.IsValid() && slices.ContainsFunc(l.names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (l hostsLine) String() string {
	text := l.spelt + "\t\t" + strings.Join(l.names, " ")
	if l.comment != "" {
		text += "\t\t# " + l.comment
	}
	return text
}

// hostsEdit is the hosts file as one state changes it.
type hostsEdit struct {
	*safefs.Config
	name      string
	addresses []netip.Addr
	changes   *value.Map
}

func (s system) editHosts(ctx context.Context, call *oldstate.Call) (*hostsEdit, error) {
	edit := &hostsEdit{name: call.Name, changes: value.NewMap()}
	if edit.name == "" || len(edit.name) > maxHostName || strings.ContainsFunc(edit.name, func(c rune) bool { return c == '#' || unicode.IsSpace(c) || unicode.IsControl(c) }) {
		return nil, fmt.Errorf("%.80q is not a host name: one has up to %d bytes, and no space or #; for several, use names", edit.name, maxHostName)
	}
	for _, text := range call.Texts("ip") {
		address, err := netip.ParseAddr(text)
		if err != nil || strings.ContainsFunc(address.Zone(), func(c rune) bool { return c == '#' || c <= ' ' }) {
			return nil, fmt.Errorf("%.80q is not an IP address; write one such as 192.0.2.1 or '2001:db8::1'", text)
		}
		edit.addresses = append(edit.addresses, address)
	}
	path := s.root + "/etc/hosts"
	if runtime.GOOS == "windows" && s.root == "" {
		path = os.Getenv("SystemRoot") + `\System32\drivers\etc\hosts`
	}
	var err error
	edit.Config, err = safefs.ReadConfig(ctx, path)
	return edit, err
}

// note records {kind: {address: [item]}}.
func (e *hostsEdit) note(kind, address, item string) {
	if _, found := e.changes.Get(kind); !found {
		e.changes.Set(kind, value.NewMap())
	}
	byAddress, _ := e.changes.Get(kind)
	byAddress.(*value.Map).Set(address, value.NewList(value.TextOrBytes(item)))
}

// add puts the name on the address's first line, unless one of its lines has it.
func (e *hostsEdit) add(address netip.Addr, comment string) {
	at, line := len(e.Lines), hostsLine{address: address, spelt: address.String()}
	for i, text := range e.Lines {
		if other := parseHostsLine(text); other.address == address && !line.has(e.name) && (at == len(e.Lines) || other.has(e.name)) {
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
func (e *hostsEdit) remove(listed bool) {
	var kept []string
	for _, text := range e.Lines {
		line := parseHostsLine(text)
		if !line.has(e.name) || slices.Contains(e.addresses, line.address) != listed {
			kept = append(kept, text)
			continue
		}
		e.note("removed", line.spelt, e.name)
		if line.names = slices.DeleteFunc(line.names, func(name string) bool { return strings.EqualFold(name, e.name) }); len(line.names) > 0 {
			kept = append(kept, line.String())
		}
	}
	e.Lines = kept
}

func (e *hostsEdit) finish(ctx context.Context, test bool) (oldstate.Result, error) {
	switch {
	case e.changes.Len() == 0:
		return oldstate.Unchanged(e.name + " is as described in " + e.Path), nil
	case test:
		return oldstate.WouldChange(e.changes, e.name+" would be changed in "+e.Path), nil
	}
	if err := e.Save(ctx); err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(e.changes, e.name+" was changed in "+e.Path), nil
}

func (s system) hostPresent(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	comment := strings.TrimSpace(call.Text("comment"))
	if strings.ContainsFunc(comment, unicode.IsControl) {
		return oldstate.Result{}, errors.New("comment must be one line")
	}
	edit, err := s.editHosts(ctx, call)
	if err != nil {
		return oldstate.Result{}, err
	}
	if len(edit.addresses) == 0 {
		return oldstate.Result{}, errors.New("ip is empty; give at least one address")
	}
	for _, address := range edit.addresses {
		edit.add(address, comment)
	}
	if call.Bool("clean") {
		edit.remove(false)
	}
	result, err := edit.finish(ctx, call.Test)
	for _, text := range edit.Lines {
		if line := parseHostsLine(text); line.has(edit.name) && !slices.Contains(edit.addresses, line.address) {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s also has the address %s; add that to ip, or give clean: True", edit.name, line.spelt))
		}
	}
	return result, err
}

func (s system) hostAbsent(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	edit, err := s.editHosts(ctx, call)
	if err != nil {
		return oldstate.Result{}, err
	}
	if edit.remove(true); edit.changes.Len() > 0 {
		edit.changes = value.NewMap().Set("host", value.TextOrBytes(edit.name))
	}
	return edit.finish(ctx, call.Test)
}
