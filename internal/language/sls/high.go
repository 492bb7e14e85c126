package sls

import (
	"slices"

	"brine/internal/value"
)

// High returns the tree as state.show_sls shows it. Call it before Compile, which applies the extensions.
func (t *Tree) High() *value.Map {
	high := value.NewMap()
	for _, d := range t.declarations {
		high.Set(d.id, d.high())
	}
	extensions, exclusions := value.NewList(), value.NewList()
	for _, d := range t.extensions {
		extensions.Items = append(extensions.Items, value.NewMap().Set(d.id, d.high()))
	}
	for _, e := range t.exclusions {
		exclusions.Items = append(exclusions.Items, e.written)
	}
	if len(extensions.Items) > 0 {
		high.Set("__extend__", extensions)
	}
	if len(exclusions.Items) > 0 {
		high.Set("__exclude__", exclusions)
	}
	return high
}

func (d *declaration) high() *value.Map {
	body := value.NewMap()
	for _, b := range d.blocks {
		var items []value.Value
		for _, arg := range b.arguments {
			items = append(items, value.NewMap().Set(arg.name, arg.value))
		}
		if b.function != "" {
			items = slices.Insert(items, b.functionAt, value.Value(value.Text(b.function)))
		}
		body.Set(b.module, value.NewList(items...))
	}
	return body.Set("__sls__", value.Text(d.file.SLS)).Set("__env__", value.Text(d.file.Env))
}

// low returns the chunk's low data. Requisites that other states gave it with _in come after its own.
func (c *Chunk) low() *value.Map {
	low := value.NewMap().Set("state", value.Text(c.Module)).Set("name", value.Text(c.Name)).
		Set("__sls__", value.Text(c.File.SLS)).Set("__env__", value.Text(c.File.Env)).Set("__id__", value.Text(c.ID))
	for _, arg := range c.arguments {
		if arg.name != "state" && arg.name != "name" {
			low.Set(arg.name, arg.value)
		}
	}
	low.Set("order", c.order)

	var given [Prerequired + 1][]value.Value
	var previous Link
	for _, link := range c.Links {
		if link.given && (previous.Target == nil || previous.Requisite != link.Requisite ||
			previous.Target.block != link.Target.block) {
			given[link.Requisite] = append(given[link.Requisite], link.Target.asRequisite())
			previous = link
		}
	}
	for requisite, items := range given {
		if name := Requisite(requisite).String(); len(items) > 0 {
			own, _ := low.Get(name)
			low.Set(name, value.NewList(slices.Concat(value.Items(own), items)...))
		}
	}
	return low.Set("fun", value.Text(c.Function))
}

// asRequisite returns {MODULE: ID}. The map is cached, since every state of a file may refer to this one.
func (c *Chunk) asRequisite() *value.Map {
	if c.requisite == nil {
		c.requisite = value.NewMap().Set(c.Module, value.Text(c.ID))
	}
	return c.requisite
}
