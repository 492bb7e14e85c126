package reactor

import (
	"errors"
	"fmt"
	"strings"

	"brine/internal/api"
	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
	"brine/jobs"
)

// maxReactions bounds those of one file for one event, since a loop over the event's data can multiply them.
const maxReactions = 100

// kind says where a reaction runs.
type kind string

const (
	kindLocal  kind = "local"
	kindRunner kind = "runner"
	kindWheel  kind = "wheel"
)

// reaction is one call that an event causes.
type reaction struct {
	kind  kind
	place render.Place
	call  jobs.Call
	// job has the target and the options of a local one.
	job api.Submission
}

// reader finds the reactions in a rendered file. Their structure comes from the
// document alone, and the holes give only values.
type reader struct {
	document *render.Document
	holes    *render.Holes
}

func (r *reader) fault(node *yamlvalue.Node, format string, args ...any) error {
	return &render.Error{Place: r.document.Place(node), Cause: fmt.Errorf(format, args...)}
}

func isMap(node *yamlvalue.Node) bool {
	_, ok := node.Value.(*value.Map)
	return ok
}

func isList(node *yamlvalue.Node) bool {
	_, ok := node.Value.(*value.List)
	return ok
}

func isNone(node *yamlvalue.Node) bool { return node == nil || node.Value == value.None{} }

// reactions returns those that are sound, and the faults of the others.
func (r *reader) reactions() (all []reaction, err error) {
	root := r.document.Root
	if !isMap(root) && !isNone(root) {
		return nil, r.fault(root,
			"the file must be a map of names to reactions, which it spells itself and does not print")
	}
	var declared []yamlvalue.Entry
	var faults []error
	for _, entry := range root.Entries {
		switch {
		case entry.Key.Text == "include" || entry.Key.Text == "extend" || entry.Key.Text == "exclude":
			faults = append(faults, r.fault(entry.Key, "a file of reactions has no %s: use Jinja's include, "+
				"or list each file in the reactor setting", entry.Key.Text))
		case isMap(entry.Item):
			declared = append(declared, entry.Item.Entries...)
		case isList(entry.Item) || isNone(entry.Item):
			faults = append(faults, r.fault(entry.Key, "a reaction is a map, such as {local.state.apply: [tgt: web1]}"))
		default:
			declared = append(declared, yamlvalue.Entry{Key: entry.Item})
		}
	}
	if len(declared) > maxReactions {
		return nil, r.fault(root, "the file gives %d reactions to this event, and the limit is %d, "+
			"so none was started: target a list", len(declared), maxReactions)
	}
	for _, entry := range declared {
		if next, err := r.reaction(entry); err != nil {
			faults = append(faults, err)
		} else {
			all = append(all, next)
		}
	}
	return all, errors.Join(faults...)
}

// literal returns a name that the file itself must contain. It refuses one that comes from the event.
func (r *reader) literal(node *yamlvalue.Node, what string) (string, error) {
	if r.holes.In(node.Text) {
		return "", r.fault(node,
			"%s cannot come from a value, or an event could choose it: write it out, in an if for each case", what)
	}
	if !value.IsScalar(node.Value) {
		return "", r.fault(node, "%s must be text", what)
	}
	return node.Text, nil
}

func (r *reader) reaction(entry yamlvalue.Entry) (next reaction, err error) {
	name, err := r.literal(entry.Key, "a reaction's kind or function")
	if err != nil {
		return next, err
	}
	first, function, _ := strings.Cut(name, ".")
	next = reaction{kind: kind(first), place: r.document.Place(entry.Key), call: jobs.Call{Function: function}}
	switch first {
	case "cmd":
		next.kind = kindLocal
	case string(kindLocal), string(kindRunner), string(kindWheel):
	case "caller":
		return next, r.fault(entry.Key,
			"caller reactions run on a minion, and Brine's reactor is the master's: use local.%s with a tgt", function)
	default:
		return next, r.fault(entry.Key,
			"%.80q is no kind of reaction: start with local, runner or wheel, as in local.state.apply", first)
	}
	if !strings.Contains(function, ".") {
		return next, r.fault(entry.Key, "%.80q lacks a module or a function: write it as in local.state.apply", name)
	}
	given, err := r.named(entry.Item, "a reaction's arguments")
	if err != nil {
		return next, err
	}
	patterns, err := r.allowsPatterns(given.take("allow_patterns"))
	if err != nil {
		return next, err
	}
	if next.kind == kindLocal {
		err = r.jobOptions(&next.job, entry.Key, given, patterns)
	}
	if err == nil {
		err = r.arguments(&next, given, next.kind == kindWheel && !patterns)
	}
	return next, err
}

// fields are names with their values, in order.
type fields struct{ entries []yamlvalue.Entry }

// take removes a field and returns its value, or nil.
func (f *fields) take(name string) *yamlvalue.Node {
	for at, entry := range f.entries {
		if entry.Key.Text == name {
			f.entries = append(f.entries[:at], f.entries[at+1:]...)
			return entry.Item
		}
	}
	return nil
}

// named reads a map, or Salt's list of maps.
func (r *reader) named(node *yamlvalue.Node, what string) (*fields, error) {
	all := &fields{}
	if isNone(node) {
		return all, nil
	}
	parts := []*yamlvalue.Node{node}
	if isList(node) {
		parts = node.Items
	}
	seen := map[string]bool{}
	for _, part := range parts {
		if !isMap(part) {
			return nil, r.fault(part, "%s must be NAME: VALUE, and the file must spell each name", what)
		}
		for _, entry := range part.Entries {
			name, err := r.literal(entry.Key, "an argument's name")
			if err != nil {
				return nil, err
			}
			if seen[name] {
				return nil, r.fault(entry.Key, "%.80q is given twice", name)
			}
			seen[name], all.entries = true, append(all.entries, entry)
		}
	}
	return all, nil
}
