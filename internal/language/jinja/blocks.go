package jinja

import (
	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// block is one template's version of a block.
type block struct {
	node     *syntax.Block
	template *Template
}

func (r *renderer) addBlocks(state *run, template *Template) {
	for _, node := range template.tree.Blocks {
		if r.AllocateObject(0); state.blocks == nil {
			state.blocks = map[string][]block{}
		}
		state.blocks[node.Name] = append(state.blocks[node.Name], block{node, template})
	}
}

func (r *renderer) extend(f *frame, node *syntax.Extends) {
	if f.run.parent != nil {
		python.Fail("a template can extend only one other")
	}
	f.run.parent = r.choose(f, node.Template, false)
	f.run.extendedAt, f.run.muted = r.at, r.out
	r.addBlocks(f.run, f.run.parent)
}

func (r *renderer) placeBlock(f *frame, node *syntax.Block) {
	call := blockCall{f.run, f.context, f.run.blocks[node.Name]}
	if node.Required && len(call.versions) == 1 {
		python.Fail("the block %s is required, and no template that extends this one has it", node.Name)
	}
	if node.Scoped {
		call.context = r.visible(f)
	}
	call.render(r)
}

// blockCall is the value of super, or of a member of self. Calling it renders the first of its versions of a block.
type blockCall struct {
	run      *run
	context  *layer
	versions []block
}

func (*blockCall) TypeName() string { return "block" }

func (b *blockCall) render(r *renderer) {
	version := b.versions[0]
	r.enter("placed")
	f := r.prepare(&frame{template: version.template, run: b.run, context: b.context}, &version.node.Body)
	f.slots[0] = &self{b.run, b.context}
	if super, found := b.Member("super"); found {
		f.slots[1] = super
	} else {
		f.slots[1] = r.NewUndefined(func() string {
			return "the block " + version.node.Name + " replaces none, so it has no super"
		})
	}
	r.executeBody(f)
	r.leave()
}

func (b *blockCall) Member(name string) (value.Value, bool) {
	if name != "super" || len(b.versions) == 1 {
		return nil, false
	}
	return &blockCall{b.run, b.context, b.versions[1:]}, true
}

func (b *blockCall) Call(c *python.Call) value.Value {
	if len(c.Args)+c.Keywords.Len() > 0 {
		python.Fail("a block takes no arguments")
	}
	r := c.Library.(*renderer)
	return python.TextOrMarkup(r.capture(func() { b.render(r) }).Text, c.Escaping)
}

// self is the variable of that name, whose members are the blocks.
type self struct {
	run     *run
	context *layer
}

func (*self) TypeName() string { return "template" }

func (s *self) Member(name string) (value.Value, bool) {
	versions, found := s.run.blocks[name]
	return &blockCall{s.run, s.context, versions}, found
}
