package target

import (
	"cmp"
	"strings"
)

// compound parses this grammar, in which "a not b" means "a and not b":
//
//	either  = both { "or" both }
//	both    = operand { "and" operand | "not" operand }
//	operand = "not" operand | "(" either ")" | term
func (p *parser) compound(source lexer) (node, error) {
	p.lexer = source
	p.advance()
	root, err := p.either()
	switch {
	case err != nil:
		return nil, err
	case p.next.text == ")":
		return nil, p.fail(p.next.offset, `this ")" closes nothing`, `remove it, or add a "(" before it`)
	case p.next.text != "":
		return nil, p.missingOperator()
	}
	return root, nil
}

func (p *parser) advance() { p.previous, p.next = p.next, p.lexer.next() }

func (p *parser) take(text string) bool {
	if p.next.text != text {
		return false
	}
	p.advance()
	return true
}

func (p *parser) either() (node, error) {
	var operands anyOf
	for more := true; more; more = p.take("or") {
		operand, err := p.both()
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
	}
	if len(operands) == 1 {
		return operands[0], nil
	}
	return operands, nil
}

func (p *parser) both() (node, error) {
	var operands allOf
	for more := true; more; more = p.take("and") || p.next.text == "not" {
		operand, err := p.operand()
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
	}
	if len(operands) == 1 {
		return operands[0], nil
	}
	return operands, nil
}

func (p *parser) operand() (node, error) {
	switch p.next.text {
	case "not":
		return p.nested(p.next.offset, p.negated)
	case "(":
		return p.nested(p.next.offset, p.parenthesised)
	case "":
		return nil, p.fail(p.next.offset, "a term is missing after "+quote(p.previous.text),
			"add one, or remove "+quote(p.previous.text))
	case ")", "and", "or":
		return nil, p.fail(p.next.offset, "a term is missing before "+quote(p.next.text),
			"add one, such as web* or G@os:Debian")
	default:
		p.advance()
		return p.word(p.previous)
	}
}

func (p *parser) negated() (node, error) {
	p.advance()
	p.negations++
	operand, err := p.operand()
	p.negations--
	return negation{operand}, err
}

func (p *parser) parenthesised() (node, error) {
	p.advance()
	opening := p.previous
	inner, err := p.either()
	switch {
	case err != nil:
		return nil, err
	case p.take(")"):
		return inner, nil
	case p.next.text == "":
		return nil, p.fail(opening.offset, `this "(" is never closed`, `add a ")"`)
	default:
		return nil, p.missingOperator()
	}
}

func (p *parser) word(word token) (node, error) {
	kind, delimiter, length := splitPrefix(word.text)
	if length == len(word.text) {
		return nil, p.fail(word.offset+length, "nothing follows "+quote(word.text),
			"write its pattern next, with no space")
	}
	if kind == Glob && len(word.text) <= MaxPatternLength {
		if wrong := p.checkBareWord(word.text); wrong != nil {
			return nil, p.fail(word.offset+wrong.offset, wrong.cause, wrong.fix)
		}
	}
	return p.term(term{kind, word.text[length:], word.offset + length, cmp.Or(delimiter, p.delimiter)})
}

// missingOperator explains two terms in a row by their likeliest cause.
func (p *parser) missingOperator() error {
	for _, word := range []token{p.previous, p.next} {
		if lower := strings.ToLower(word.text); isOperator(lower) {
			return p.fail(word.offset, quote(word.text)+" is not an operator", "write "+quote(lower))
		}
	}
	fix := `put "and" or "or" before it`
	switch kind, _, _ := splitPrefix(p.previous.text); kind {
	case Grain, Pillar:
		fix += ", or write ? for a space in a value"
	case GrainPCRE, PillarPCRE:
		fix += `, or write \s for a space in a value`
	case List:
		fix += ", or remove the space from the list"
	}
	return p.fail(p.next.offset, "an operator is missing before "+quote(p.next.text), fix)
}
