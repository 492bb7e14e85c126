package top

import (
	"fmt"
	"slices"
	"strconv"

	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	"brine/internal/target"
	"brine/internal/value"
)

// File is one rendered top file.
type File struct {
	// Includes name further top files of the same environment.
	Includes []Entry
	Sections []Section
}

// Section is what a top file says about one environment.
type Section struct {
	Env   string
	Rules []Rule
}

// Rule is a target with what it assigns.
type Rule struct {
	Kind  target.Kind
	Expr  string
	Place render.Place
	// Order sorts the rules of a pillar's top file.
	Order   int
	Entries []Entry
	// Subfilters count only for the minions that the rule selects.
	Subfilters []Rule
}

// Target parses the rule's target. The error is a *render.Error.
func (r Rule) Target(nodegroups map[string]value.Value) (*target.Target, error) {
	parsed, err := target.Parse(r.Kind, r.Expr, target.Options{Nodegroups: nodegroups})
	if err != nil {
		return nil, &render.Error{Place: r.Place, Cause: err}
	}
	return parsed, nil
}

// Rules returns every rule of the file, subfilters too, in order.
func (f *File) Rules() (all []Rule) {
	var add func([]Rule)
	add = func(rules []Rule) {
		for _, rule := range rules {
			all = append(all, rule)
			add(rule.Subfilters)
		}
	}
	for _, section := range f.Sections {
		add(section.Rules)
	}
	return all
}

type parser struct{ *render.Document }

// Parse checks the form of a rendered top file, but not its targets. The error is a *render.Error.
func Parse(document *render.Document) (*File, error) {
	p, file := parser{document}, &File{}
	if !isMapOrNone(p.Root) {
		return nil, p.fail(p.Root, "a top file must be a map of environments, such as base")
	}
	if err := p.checkForeign(); err != nil {
		return nil, err
	}
	for _, entry := range p.Root.Entries {
		if entry.Key.Text != "include" {
			rules, err := p.rules(entry.Key.Text, entry.Item)
			if err != nil {
				return nil, err
			}
			file.Sections = append(file.Sections, Section{entry.Key.Text, rules})
			continue
		}
		for _, item := range items(entry.Item) {
			include, err := p.entry(p.File.Env, item)
			if err != nil {
				return nil, err
			}
			file.Includes = append(file.Includes, include)
		}
	}
	return file, nil
}

func (p parser) rules(env string, targets *yamlvalue.Node) (rules []Rule, err error) {
	if !isMapOrNone(targets) {
		return nil, p.fail(targets,
			"expected a map of targets to lists of SLS names; a top file starts with an environment, such as base")
	}
	for _, entry := range targets.Entries {
		rule, err := p.rule(env, entry)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (p parser) rule(env string, source yamlvalue.Entry) (Rule, error) {
	rule := Rule{Kind: target.Compound, Expr: source.Key.Text, Place: p.Place(source.Key)}
	if _, isMap := source.Item.Value.(*value.Map); isMap {
		return rule, p.fail(source.Item, "a target must have a list of SLS names; start each line with a dash")
	}
	ignoreMissing := false
	for _, item := range items(source.Item) {
		if len(item.Entries) == 0 {
			entry, err := p.entry(env, item)
			if err != nil {
				return rule, err
			}
			rule.Entries = append(rule.Entries, entry)
		}
		for _, option := range item.Entries {
			if option.Key.Text == "ignore_missing" {
				ignoreMissing = value.Truthy(option.Item.Value)
			} else if err := p.option(&rule, env, option); err != nil {
				return rule, err
			}
		}
	}
	for i := range rule.Entries {
		rule.Entries[i].IgnoreMissing = ignoreMissing
	}
	return rule, nil
}

func (p parser) option(rule *Rule, env string, option yamlvalue.Entry) (err error) {
	switch option.Key.Text {
	case "match":
		rule.Kind = target.Kind(option.Item.Text)
		kinds := []target.Kind{
			target.Compound, target.Glob, target.List, target.PCRE, target.Grain, target.GrainPCRE,
			target.Pillar, target.PillarPCRE, target.IPCIDR, target.Nodegroup,
		}
		if !slices.Contains(kinds, rule.Kind) {
			return p.fail(option.Item, "match must be one of %v", kinds)
		}
	case "order":
		if rule.Order, err = strconv.Atoi(option.Item.Text); err != nil {
			return p.fail(option.Item, "order must be a whole number")
		}
	case "subfilter":
		var more []Rule
		more, err = p.rules(env, option.Item)
		rule.Subfilters = append(rule.Subfilters, more...)
	default:
		var entry Entry
		entry, err = p.entry(option.Key.Text, option.Item)
		rule.Entries = append(rule.Entries, entry)
	}
	return err
}

func (p parser) entry(env string, name *yamlvalue.Node) (Entry, error) {
	if !value.IsScalar(name.Value) || name.Text == "" {
		return Entry{}, p.fail(name, "expected the name of an SLS")
	}
	return Entry{Env: env, SLS: name.Text, Place: p.Place(name)}, nil
}

func (p parser) fail(node *yamlvalue.Node, format string, args ...any) error {
	return &render.Error{Place: p.Place(node), Cause: fmt.Errorf(format, args...)}
}

// items returns the items of a list. A single value gives one item, and an empty node, as Jinja may leave, gives none.
func items(node *yamlvalue.Node) []*yamlvalue.Node {
	switch node.Value.(type) {
	case *value.List, value.None:
		return node.Items
	default:
		return []*yamlvalue.Node{node}
	}
}

func isMapOrNone(node *yamlvalue.Node) bool {
	_, isMap := node.Value.(*value.Map)
	return isMap || node.Value == value.None{}
}
