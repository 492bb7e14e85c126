package syntax

import (
	"slices"
	"strings"

	"brine/internal/language/jinja/python"
)

const tagNames = `if elif else endif for endfor break continue set endset do print macro endmacro call endcall
	filter endfilter
	with endwith autoescape endautoescape include import from extends block endblock raw endraw profile endprofile
	import_yaml import_json import_text load_yaml load_json load_text endload`

// statements reads up to a tag that is one of enders, and returns its name. The last ender closes opener.
func (p *parser) statements(opener token, enders ...string) ([]Node, string) {
	p.enter()
	defer p.leave()
	var nodes []Node
	for {
		switch start := p.advance(); start.kind {
		case data:
			nodes = append(nodes, &Text{start.at(), start.text})
		case printStart:
			nodes = append(nodes, &Print{start.at(), p.tuple(p.expression)})
			p.expectKind(printEnd, "}}")
		case tagStart:
			tag := p.expectKind(word, "the name of a statement")
			if slices.Contains(enders, tag.text) {
				return nodes, tag.text
			}
			node := p.statement(tag)
			if node == nil {
				misplaced(tag, opener, enders)
			}
			nodes = append(nodes, node)
			p.expectKind(tagEnd, "%}")
		default:
			if enders != nil {
				fail(opener.line, "this %s has no {%% %s %%}", opener.text, enders[len(enders)-1])
			}
			return nodes, ""
		}
	}
}

func misplaced(tag, opener token, enders []string) {
	switch known := strings.Fields(tagNames); {
	case !slices.Contains(known, tag.text):
		fail(tag.line, "there is no statement %s%s", python.Quote(tag.text), python.Hint(tag.text, known))
	case enders == nil:
		fail(tag.line, "this %s belongs to no open statement", tag.text)
	}
	fail(tag.line, "found %s, but the %s on line %d needs its %s first", tag.text, opener.text, opener.line,
		enders[len(enders)-1])
}

// inside ends the tag that opens some statements, and reads them.
func (p *parser) inside(opener token, enders ...string) ([]Node, string) {
	p.accept(":")
	p.expectKind(tagEnd, "%}")
	return p.statements(opener, enders...)
}

// body is like inside, for statements that have their own scope.
func (p *parser) body(opener token, canJump bool, enders ...string) (Body, string) {
	couldJump, nested := p.canJump, p.nested
	p.canJump, p.nested = canJump, true
	statements, ender := p.inside(opener, enders...)
	p.canJump, p.nested = couldJump, nested
	return Body{Statements: statements}, ender
}

// statement returns nil for a tag that starts none.
func (p *parser) statement(tag token) Node {
	switch tag.text {
	case "if":
		return p.ifStatement(tag)
	case "for":
		return p.forStatement(tag)
	case "break", "continue":
		if !p.canJump {
			fail(tag.line, "this %s is not inside a loop", tag.text)
		}
		return &Jump{tag.at(), tag.text == "break"}
	case "set":
		return p.setStatement(tag)
	case "do":
		return &Do{tag.at(), p.tuple(p.expression)}
	case "print":
		values := &Concat{tag.at(), []Node{p.expression()}}
		for p.accept(",") {
			values.Items = append(values.Items, p.expression())
		}
		return &Print{tag.at(), values}
	case "macro":
		return p.macro(tag)
	case "call":
		return p.callBlock(tag)
	case "filter":
		return p.capture(tag, nil, p.filters(p.filter(nil)), "endfilter")
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		return p.capture(tag, p.tuple(p.target), []*Filter{{At: tag.at(), Name: tag.text}}, "endload")
	case "with":
		return p.with(tag)
	case "autoescape":
		node := &Autoescape{At: tag.at(), Enabled: p.expression()}
		node.Body, _ = p.body(tag, p.canJump, "endautoescape")
		return node
	case "profile":
		// Salt logs how long the statements take.
		p.expect("as")
		p.expression()
		statements, _ := p.inside(tag, "endprofile")
		return &If{tag.at(), []Branch{{Statements: statements}}}
	}
	return p.templateStatement(tag)
}

func (p *parser) ifStatement(tag token) Node {
	node := &If{At: tag.at()}
	for ender := "elif"; ender != "endif"; {
		var branch Branch
		if ender == "elif" {
			branch.Test = p.tuple(p.or)
			branch.Statements, ender = p.inside(tag, "elif", "else", "endif")
		} else {
			branch.Statements, ender = p.inside(tag, "endif")
		}
		node.Branches = append(node.Branches, branch)
	}
	return node
}

func (p *parser) forStatement(tag token) Node {
	node, loops := &For{At: tag.at()}, p.mentions.loop
	if node.Target = p.tuple(p.target); p.mentions.loop > loops {
		fail(tag.line, "the name loop belongs to the loop itself; choose another")
	}
	p.expect("in")
	node.Items = p.tuple(p.or)
	if p.accept("if") {
		node.Test = p.expression()
	}
	node.Recursive, loops = p.accept("recursive"), p.mentions.loop
	var ender string
	node.Body, ender = p.body(tag, true, "else", "endfor")
	node.NeedsLoop = node.Recursive || p.mentions.loop > loops
	if ender == "else" {
		node.Else, _ = p.body(tag, p.canJump && !node.Recursive, "endfor")
	}
	return node
}

func (p *parser) target() Node {
	if !p.accept("(") {
		return p.assignable()
	}
	p.enter()
	defer p.leave()
	target := p.tuple(p.target)
	p.expect(")")
	return target
}

func (p *parser) assignable() *Name {
	written := p.token
	name, ok := p.variable().(*Name)
	if !ok {
		fail(written.line, "%s cannot be assigned to", written.text)
	}
	return name
}

func (p *parser) setStatement(tag token) Node {
	target := p.tuple(p.target)
	if owner, ok := target.(*Name); ok && p.accept(".") {
		target = p.dotted(owner)
	}
	if p.token.is("[", ".") {
		fail(tag.line, "set assigns only to a name, or an attribute of a namespace; "+
			"change a map with {%% do name.update({key: value}) %%}")
	}
	if p.accept("=") {
		return &Set{tag.at(), target, p.tuple(p.expression)}
	}
	return p.capture(tag, target, p.filters(), "endset")
}

func (p *parser) filters(filters ...*Filter) []*Filter {
	for p.accept("|") {
		filters = append(filters, p.filter(nil))
	}
	return filters
}

func (p *parser) capture(tag token, target Node, filters []*Filter, ender string) Node {
	body, _ := p.body(tag, p.canJump, ender)
	return &Capture{tag.at(), target, body, filters}
}

func (p *parser) with(tag token) Node {
	node := &With{At: tag.at()}
	for p.token.kind != tagEnd {
		if node.Targets != nil {
			p.expect(",")
		}
		node.Targets = append(node.Targets, p.tuple(p.target))
		p.expect("=")
		node.Values = append(node.Values, p.expression())
	}
	node.Body, _ = p.body(tag, p.canJump, "endwith")
	return node
}
