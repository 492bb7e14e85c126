package target

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

// builder is the state that an expression shares with the nodegroups it uses.
type builder struct {
	nodegroups map[string]value.Value
	budget     *Budget
	// openGroups are the nodegroups being read, outermost first.
	openGroups []string

	length, terms, depth, negations int

	needsGrains bool
	needsPillar bool
	named       []string
	isNamed     map[string]bool
}

// parser reads one text: the user's expression, or a nodegroup's definition.
type parser struct {
	*builder
	text      string
	nodegroup string
	delimiter string

	// The compound grammar's place in text.
	previous, next token
	lexer          lexer
}

// term is an expression of one kind, found at an offset in the parser's text.
type term struct {
	kind      Kind
	text      string
	offset    int
	delimiter string
}

func (p *parser) whole(kind Kind) (node, error) {
	if err := p.checkText(); err != nil {
		return nil, err
	}
	if kind == Compound {
		return p.compound(lexer{text: p.text})
	}
	return p.term(term{kind: kind, text: p.text, delimiter: p.delimiter})
}

func (p *parser) checkText() error {
	p.length += len(p.text)
	switch {
	case p.length > MaxLength:
		return p.fail(0, fmt.Sprintf("it is longer than %d bytes", MaxLength),
			"select by a pattern or a grain, or split the job")
	case strings.TrimSpace(p.text) == "":
		return p.fail(0, "it is empty", "name some minions, or write '*' for all")
	}
	for at, char := range p.text {
		if char == utf8.RuneError {
			return p.fail(at, "it is not valid UTF-8", "check the encoding of the file or terminal that it came from")
		}
	}
	return nil
}

func (p *parser) term(t term) (node, error) {
	p.terms++
	switch {
	case p.terms > MaxTerms:
		return nil, p.fail(t.offset, fmt.Sprintf("it has more than %d terms", MaxTerms),
			"put ids in one list, as in L@web1,web2")
	case t.kind != List && len(t.text) > MaxPatternLength:
		return nil, p.fail(t.offset, fmt.Sprintf("a term is longer than %d bytes", MaxPatternLength),
			"use a list for many ids")
	case t.kind == Nodegroup:
		return p.expand(t)
	}
	built, wrong := p.build(t)
	if p.budget.Err() != nil {
		return nil, p.fail(t.offset, "its patterns are too much work to prepare",
			"use fewer or shorter ones, and put ids in a list")
	}
	if wrong != nil {
		return nil, p.fail(t.offset+wrong.offset, wrong.cause, wrong.fix)
	}
	return built, nil
}

func (b *builder) build(t term) (node, *mistake) {
	switch t.kind {
	case Glob:
		return idGlob(t.text), nil
	case List:
		return b.list(t.text)
	case PCRE:
		matches, wrong := compileIDRegexp(t.text, b.budget)
		return idRegexp(matches), wrong
	case Grain:
		b.needsGrains = true
		return b.parseKeyed(t.text, t.delimiter, foldedGlob, grainsOf)
	case GrainPCRE:
		b.needsGrains = true
		return b.parseKeyed(t.text, t.delimiter, foldedRegexp, grainsOf)
	case IPCIDR:
		b.needsGrains = true
		return parseSubnet(t.text)
	case Pillar:
		b.needsPillar = true
		return b.parseKeyed(t.text, t.delimiter, foldedGlob, pillarOf)
	case PillarPCRE:
		b.needsPillar = true
		return b.parseKeyed(t.text, t.delimiter, foldedRegexp, pillarOf)
	case rangeKind:
		return nil, &mistake{0, "targeting by range server is not supported",
			"select by a grain, a list or a nodegroup"}
	default:
		return nil, &mistake{
			0, quote(string(t.kind)) + " is not a type of target",
			"use glob, list, pcre, grain, grain_pcre, pillar, pillar_pcre, ipcidr, nodegroup or compound",
		}
	}
}

// nested parses one level further in, for what starts at offset.
func (p *parser) nested(offset int, parse func() (node, error)) (node, error) {
	if p.depth == MaxDepth {
		return nil, p.fail(offset, fmt.Sprintf("it is nested more than %d deep", MaxDepth),
			"use fewer parentheses, nots and nodegroups inside each other")
	}
	p.depth++
	defer func() { p.depth-- }()
	return parse()
}

func (p *parser) fail(offset int, cause, fix string) error {
	return &SyntaxError{Cause: cause, Fix: fix, Expr: p.text, Offset: offset, Nodegroup: p.nodegroup}
}
