package syntax

import "strings"

// templateStatement reads the statements that join templates, and returns nil for any other tag.
func (p *parser) templateStatement(tag token) Node {
	switch tag.text {
	case "include":
		node := &Include{At: tag.at(), Template: p.expression()}
		if node.IgnoreMissing = p.accept("ignore"); node.IgnoreMissing {
			p.expect("missing")
		}
		node.WithContext = p.withContext(true)
		return node
	case "import", "import_yaml", "import_json", "import_text":
		node := &Import{At: tag.at(), Template: p.expression()}
		p.expect("as")
		node.Targets = []Node{p.assignable()}
		node.WithContext = p.withContext(false)
		if format, ok := strings.CutPrefix(tag.text, "import_"); ok {
			node.Filter = &Filter{At: tag.at(), Name: "load_" + format}
		}
		return node
	case "from":
		return p.from(tag)
	case "extends":
		if p.nested {
			fail(tag.line, "extends cannot stand inside a loop, a macro or a block")
		}
		return &Extends{tag.at(), p.expression()}
	case "block":
		return p.block(tag)
	}
	return nil
}

func (p *parser) atContext() bool { return p.token.is("with", "without") && p.peek().is("context") }

func (p *parser) withContext(fallback bool) bool {
	if !p.atContext() {
		return fallback
	}
	with := p.advance().is("with")
	p.advance()
	return with
}

func (p *parser) from(tag token) Node {
	node := &Import{At: tag.at(), Template: p.expression(), Names: []string{}}
	p.expect("import")
	for more := true; more && !p.atContext(); more = p.accept(",") {
		target := p.assignable()
		if strings.HasPrefix(target.Name, "_") {
			fail(target.Line(), "%s cannot be imported, since a name that starts with _ is private", target.Name)
		}
		if node.Names = append(node.Names, target.Name); p.accept("as") {
			target = p.assignable()
		}
		node.Targets = append(node.Targets, target)
	}
	node.WithContext = p.withContext(false)
	return node
}

func (p *parser) block(tag token) Node {
	block := &Block{At: tag.at(), Name: p.name()}
	if p.blocks[block.Name] {
		fail(tag.line, "the block %s is defined twice", block.Name)
	}
	p.blocks[block.Name] = true
	p.tree.Blocks = append(p.tree.Blocks, block)
	block.Scoped = p.accept("scoped")
	block.Required = p.accept("required")

	// What a block mentions is its own, but a scoped one sees the loop around it.
	before := p.mentions
	block.Body, _ = p.body(tag, false, "endblock")
	if p.mentions = before; block.Scoped {
		p.mentions.loop++
	}
	p.accept(block.Name)
	for _, statement := range block.Body.Statements {
		if text, ok := statement.(*Text); block.Required && (!ok || trimSpace(text.Text) != "") {
			fail(tag.line, "a required block may hold only spaces and comments")
		}
	}
	return block
}
