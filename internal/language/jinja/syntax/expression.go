package syntax

import "brine/internal/value"

// tuple reads one item, or several separated by commas.
func (p *parser) tuple(item func() Node) Node {
	at, first := p.token.at(), item()
	if !p.token.is(",") {
		return first
	}
	tuple := &Tuple{at, []Node{first}}
	for p.accept(",") && p.token.kind != tagEnd && p.token.kind != printEnd && !p.token.is(")") {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

func (p *parser) expression() Node {
	p.enter()
	defer p.leave()
	node := p.or()
	for p.token.is("if") {
		conditional := &Conditional{At: p.advance().at(), Then: node, Test: p.or()}
		if p.accept("else") {
			conditional.Else = p.expression()
		}
		node = conditional
	}
	return node
}

// chain reads operands joined by operators of equal precedence. In Jinja, even ** is left-associative.
func (p *parser) chain(operand func() Node, operators ...string) Node {
	node := operand()
	for p.token.is(operators...) {
		operator := p.advance()
		node = &Binary{operator.at(), operator.text, node, operand()}
	}
	return node
}

func (p *parser) or() Node      { return p.chain(p.and, "or") }
func (p *parser) and() Node     { return p.chain(p.not, "and") }
func (p *parser) sum() Node     { return p.chain(p.concat, "+", "-") }
func (p *parser) product() Node { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() Node   { return p.chain(p.filtered, "**") }

func (p *parser) not() Node {
	if !p.token.is("not") {
		return p.comparison()
	}
	p.enter()
	defer p.leave()
	at := p.advance().at()
	return &Unary{at, "not", p.not()}
}

func (p *parser) comparison() Node {
	first := p.sum()
	var operators []string
	var operands []Node
	for p.token.is("==", "!=", "<", "<=", ">", ">=", "in") || (p.token.is("not") && p.peek().is("in")) {
		operator := p.advance().text
		if operator == "not" {
			operator += " " + p.advance().text
		}
		operators, operands = append(operators, operator), append(operands, p.sum())
	}
	if operators == nil {
		return first
	}
	return &Compare{At(first.Line()), operators, append([]Node{first}, operands...)}
}

func (p *parser) concat() Node {
	first := p.product()
	if !p.token.is("~") {
		return first
	}
	concat := &Concat{p.token.at(), []Node{first}}
	for p.accept("~") {
		concat.Items = append(concat.Items, p.product())
	}
	return concat
}

func (p *parser) filtered() Node {
	node := p.signed()
	for {
		switch {
		case p.accept("|"):
			node = p.filter(node)
		case p.token.is("is"):
			node = p.test(node)
		case p.token.is("("):
			node = p.call(node)
		default:
			return node
		}
	}
}

func (p *parser) signed() Node {
	if !p.token.is("-", "+") {
		return p.postfix()
	}
	p.enter()
	defer p.leave()
	sign := p.advance()
	return &Unary{sign.at(), sign.text, p.signed()}
}

func (p *parser) postfix() Node {
	node := p.primary()
	for {
		switch {
		case p.accept("."):
			node = p.dotted(node)
		case p.token.is("["):
			node = p.subscript(node)
		case p.token.is("("):
			node = p.call(node)
		default:
			return node
		}
	}
}

func (p *parser) primary() Node {
	at := p.token.at()
	switch {
	case p.token.kind == word:
		return p.variable()
	case p.token.kind == literal:
		return p.literal()
	case p.accept("("):
		if p.accept(")") {
			return &Tuple{At: at}
		}
		node := p.tuple(p.expression)
		p.expect(")")
		return node
	case p.accept("["):
		list := &List{At: at}
		p.separated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case p.token.is("{") && !p.peek().is("{"):
		p.advance()
		dict := &Dict{At: at}
		p.separated("}", func() {
			key := p.expression()
			p.expect(":")
			dict.Items = append(dict.Items, key, p.expression())
		})
		return dict
	}
	p.unexpected("a value")
	return nil
}

func (p *parser) variable() Node {
	name := p.expectKind(word, "a name")
	switch name.text {
	case "true", "True":
		return &Const{name.at(), value.Bool(true)}
	case "false", "False":
		return &Const{name.at(), value.Bool(false)}
	case "none", "None":
		return &Const{name.at(), value.None{}}
	case "loop":
		p.mentions.loop++
	case "caller":
		p.mentions.caller++
	case "kwargs":
		p.mentions.kwargs++
	case "varargs":
		p.mentions.varargs++
	}
	return &Name{At: name.at(), Name: name.text}
}

func (t token) isText() bool {
	_, ok := t.value.(value.Text)
	return ok
}

// literal joins texts that stand side by side.
func (p *parser) literal() Node {
	first := p.advance()
	if !first.isText() || !p.token.isText() {
		return &Const{first.at(), first.value}
	}
	joined := []byte(first.value.(value.Text))
	for p.token.isText() {
		joined = append(joined, p.advance().value.(value.Text)...)
	}
	return &Const{first.at(), value.Text(joined)}
}

func (p *parser) dotted(owner Node) Node {
	at := p.token.at()
	if index, ok := p.token.value.(value.Int); ok {
		p.advance()
		return &Member{at, owner, &Const{at, index}, false}
	}
	return &Member{at, owner, &Const{at, value.Text(p.name())}, true}
}

func (p *parser) subscript(owner Node) Node {
	at := p.advance().at()
	var bounds [3]Node
	if !p.token.is(":") {
		if bounds[0] = p.tuple(p.expression); !p.token.is(":") {
			p.expect("]")
			return &Member{at, owner, bounds[0], false}
		}
	}
	for i := 1; i < len(bounds) && p.accept(":"); i++ {
		if !p.token.is(":", "]") {
			bounds[i] = p.expression()
		}
	}
	p.expect("]")
	return &Slice{at, owner, bounds}
}
