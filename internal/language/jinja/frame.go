package jinja

import (
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// layer is a set of variables that shadow those of the outer layers.
type layer struct {
	variables *value.Map
	outer     *layer
}

func (r *renderer) globals() *layer {
	return &layer{r.env.Globals, &layer{variables: builtinGlobals()}}
}

// run is one evaluation of a template, and of those that it extends.
type run struct {
	// context has the names assigned at the top level, over those that the template was given.
	context layer
	// exported has the names of context that an importer sees.
	exported map[string]bool
	// blocks has the versions of each block, from the most derived template to the base template.
	blocks map[string][]block
	// parent is set by extends. From then on, whatever the template writes to muted is dropped.
	parent     *Template
	extendedAt place
	muted      *writer
}

// frame holds the variables of a body. An empty slot is nil.
type frame struct {
	body     *syntax.Body
	slots    []value.Value
	outer    *frame
	template *Template
	run      *run
	context  *layer
	escaping bool
}

// open returns the frame of a body inside that of outer.
func (r *renderer) open(body *syntax.Body, outer *frame) *frame {
	f := *outer
	f.outer = outer
	return r.prepare(&f, body)
}

func (r *renderer) prepare(f *frame, body *syntax.Body) *frame {
	r.AllocateObject(len(body.Slots))
	f.body, f.slots = body, make([]value.Value, len(body.Slots))
	r.reset(f)
	return f
}

// reset gives each slot the value that it starts with.
func (r *renderer) reset(f *frame) {
	r.Step(1 + len(f.slots))
	for i := range f.slots {
		switch slot := &f.body.Slots[i]; slot.Start {
		case syntax.Empty:
			f.slots[i] = nil
		case syntax.FromOuter:
			f.slots[i] = f.get(slot.Outer)
		case syntax.FromContext:
			f.slots[i] = r.resolve(f.context, slot.Name)
		}
	}
}

func (r *renderer) resolve(context *layer, name value.Value) value.Value {
	for ; context != nil; context = context.outer {
		r.Step(1)
		if found, ok := context.variables.Lookup(name); ok {
			return found
		}
	}
	return nil
}

func (f *frame) get(ref syntax.Ref) value.Value {
	for range ref.Hops {
		f = f.outer
	}
	return f.slots[ref.Slot]
}

// visible returns the variables that f hands to a template or a block, as they are now.
func (r *renderer) visible(f *frame) *layer {
	variables := r.NewMap()
	r.Update(variables, f.context.variables)
	var add func(*frame)
	add = func(f *frame) {
		if f.outer != nil {
			add(f.outer)
		}
		r.Step(1 + len(f.slots))
		for i, slot := range f.body.Slots {
			if slot.Assigned && f.slots[i] != nil {
				r.Put(variables, slot.Name, f.slots[i])
			}
		}
	}
	add(f)
	return &layer{variables, f.context.outer}
}

func (r *renderer) undefinedName(f *frame, name string) value.Value {
	return r.NewUndefined(func() string {
		var known []string
		for outer := f; outer != nil; outer = outer.outer {
			for i, slot := range outer.body.Slots {
				if outer.slots[i] != nil {
					known = append(known, value.Str(slot.Name))
				}
			}
		}
		for context := f.context; context != nil; context = context.outer {
			known = append(known, python.TextKeys(context.variables)...)
		}
		return python.Quote(name) + " is undefined" + python.Hint(name, known)
	})
}

// assign stores v in a target. At the top level, export says whether an importer sees it.
func (r *renderer) assign(f *frame, target syntax.Node, v value.Value, export bool) {
	switch target := target.(type) {
	case *syntax.Name:
		f.slots[target.Ref.Slot] = v
		if f.body == &f.template.tree.Body {
			r.Put(f.context.variables, f.body.Slots[target.Ref.Slot].Name, v)
			f.run.exported[target.Name] = export && !strings.HasPrefix(target.Name, "_")
		}
	case *syntax.Tuple:
		for i, item := range r.Unpack(v, len(target.Items)) {
			r.assign(f, target.Items[i], item, export)
		}
	case *syntax.Member:
		owner := r.evaluate(f, target.Owner)
		space, ok := owner.(*namespace)
		if !ok {
			python.Need(owner)
			python.Fail("set can change an attribute only of a namespace(), not of a %s; "+
				"for a map, use {%% do name.update({key: value}) %%}", owner.TypeName())
		}
		r.Put(space.attributes, r.evaluate(f, target.Key), v)
	}
}
