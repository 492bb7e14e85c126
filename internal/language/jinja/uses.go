package jinja

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/language/jinja/filters"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// UseKind says what a Use names.
type UseKind int

// The kinds of use.
const (
	// UseFilter and UseTest leave out the built-in ones.
	UseFilter UseKind = iota
	UseTest
	// UseTemplate is a template that is imported, included or extended by a constant name.
	UseTemplate
	// UseMember is a path of constant members from a variable, such as "salt.pillar.get" for
	// both salt['pillar.get'] and salt.pillar.get.
	UseMember
)

// Use is something that a template refers to, in any of its branches.
type Use struct {
	Kind UseKind
	Name string
	Line int
	// Optional marks a template that need not exist: one of a list, or one with "ignore missing".
	Optional bool
}

// Uses lists what a template refers to, without evaluating it, in the order of its lines.
func (t *Template) Uses() []Use {
	var found uses
	for _, statement := range t.tree.Body.Statements {
		found.visit(statement)
	}
	slices.SortStableFunc(found, func(a, b Use) int { return cmp.Compare(a.Line, b.Line) })
	return found
}

type uses []Use

func (u *uses) visit(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Member:
		if path := constantPath(node); path != nil {
			*u = append(*u, Use{Kind: UseMember, Name: strings.Join(path, "."), Line: node.Line()})
			return
		}
	case *syntax.Filter:
		u.filter(node)
	case *syntax.Include:
		u.template(node.Template, node.IgnoreMissing)
	case *syntax.Import:
		u.template(node.Template, false)
	case *syntax.Extends:
		u.template(node.Template, false)
	}
	syntax.Children(node, u.visit)
}

func (u *uses) filter(node *syntax.Filter) {
	u.named(node.Name, node.IsTest, node.Line())
	// Some filters take the name of another, or of a test.
	at, isTest := 0, true
	switch node.Name {
	case "map":
		isTest = false
	case "select", "reject":
	case "selectattr", "rejectattr":
		at = 1
	default:
		return
	}
	if at < len(node.Positional) {
		if name, ok := constantText(node.Positional[at]); ok {
			u.named(name, isTest, node.Line())
		}
	}
}

func (u *uses) named(name string, isTest bool, line int) {
	kind, builtins := UseFilter, filters.Filters()
	if isTest {
		kind, builtins = UseTest, filters.Tests()
	}
	if builtins[name] == nil {
		*u = append(*u, Use{Kind: kind, Name: name, Line: line})
	}
}

func (u *uses) template(node syntax.Node, optional bool) {
	switch node.(type) {
	case *syntax.List, *syntax.Tuple:
		syntax.Children(node, func(choice syntax.Node) { u.template(choice, true) })
	}
	if name, ok := constantText(node); ok {
		*u = append(*u, Use{UseTemplate, name, node.Line(), optional})
	}
}

func constantText(node syntax.Node) (string, bool) {
	if constant, ok := node.(*syntax.Const); ok {
		text, ok := constant.Value.(value.Text)
		return string(text), ok
	}
	return "", false
}

// constantPath returns a variable and the members that node takes from it, or nil if it is anything else.
func constantPath(node syntax.Node) []string {
	switch node := node.(type) {
	case *syntax.Name:
		return []string{node.Name}
	case *syntax.Member:
		if key, ok := constantText(node.Key); ok {
			if path := constantPath(node.Owner); path != nil {
				return append(path, key)
			}
		}
	}
	return nil
}
