package syntax

import (
	"strings"

	"brine/internal/value"
)

func (p *parser) call(callee Node) *Call {
	at := p.token.at()
	return &Call{at, callee, p.arguments()}
}

func (p *parser) arguments() Arguments {
	var a Arguments
	named := map[string]bool{}
	p.expect("(")
	p.separated(")", func() {
		line := p.token.line
		switch {
		case a.MoreKeywords != nil:
			fail(line, "no argument may follow one with **")
		case p.accept("**"):
			a.MoreKeywords = p.expression()
		case a.MorePositional == nil && p.accept("*"):
			a.MorePositional = p.expression()
		case p.token.kind == word && p.peek().is("="):
			name := p.advance().text
			if p.advance(); named[name] {
				fail(line, "the argument %s is given twice", name)
			}
			named[name] = true
			a.Keywords = append(a.Keywords, Keyword{value.Text(name), p.expression()})
		case a.Keywords != nil || a.MorePositional != nil:
			fail(line, "an argument without a name must come before those with a name or a *")
		default:
			a.Positional = append(a.Positional, p.expression())
		}
	})
	return a
}

func (p *parser) dottedName() string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return strings.Join(parts, ".")
}

func (p *parser) filter(subject Node) *Filter {
	filter := &Filter{At: p.token.at(), Subject: subject}
	if filter.Name = p.dottedName(); p.token.is("(") {
		filter.Arguments = p.arguments()
	}
	return filter
}

func (p *parser) test(subject Node) Node {
	at := p.advance().at()
	negated := p.accept("not")
	test := &Filter{At: at, Subject: subject, Name: p.dottedName(), IsTest: true}
	switch {
	case p.token.is("("):
		test.Arguments = p.arguments()
	case p.token.is("is"):
		fail(p.token.line, "one test cannot follow another; put the first in brackets")
	case p.token.is("else", "or", "and"):
	case p.token.kind == word || p.token.kind == literal || p.token.is("[", "{"):
		test.Positional = []Node{p.postfix()}
	}
	if negated {
		return &Unary{at, "not", test}
	}
	return test
}
