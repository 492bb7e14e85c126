package sls

import (
	"cmp"
	"slices"

	"brine/internal/glob"
	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// exclusion has either an id or a glob of SLS names.
type exclusion struct {
	id, sls string
	written value.Value
}

// Exclude adds to what the files exclude: SLS names or globs, {sls: NAME} and {id: ID}.
func (t *Tree) Exclude(items []value.Value) {
	nowhere := func(*yamlvalue.Node) render.Place { return render.Place{} }
	parser{Tree: t, place: nowhere}.exclude(nodeOf(value.NewList(items...)))
}

func (p parser) exclude(list *yamlvalue.Node) {
	for _, item := range p.list(list, "exclude") {
		key, target := "sls", item
		if len(item.Entries) == 1 {
			key, target = spelling(item.Entries[0].Key), item.Entries[0].Item
		}
		switch {
		case isWord(target) && key == "sls":
			p.exclusions = append(p.exclusions, exclusion{sls: spelling(target), written: item.Value})
		case isWord(target) && key == "id":
			p.exclusions = append(p.exclusions, exclusion{id: spelling(target), written: item.Value})
		default:
			p.malformed(item, "each item of exclude must be sls: NAME or id: ID")
		}
	}
}

func (t *Tree) excludesFile(name string) bool {
	return slices.ContainsFunc(t.exclusions, func(e exclusion) bool { return e.sls != "" && glob.Match(e.sls, name) })
}

// markExcluded flags the excluded chunks without removing them, since `use` may still copy their arguments.
func (t *Tree) markExcluded(chunks []*Chunk) {
	ids, files := map[string]bool{}, map[string]bool{}
	for _, e := range t.exclusions {
		ids[e.id] = e.sls == ""
	}
	for _, chunk := range chunks {
		if _, known := files[chunk.File.SLS]; !known {
			files[chunk.File.SLS] = t.excludesFile(chunk.File.SLS)
		}
		chunk.excluded = ids[chunk.ID] || files[chunk.File.SLS]
	}
}

func (p parser) extend(body *yamlvalue.Node) {
	if _, isMap := body.Value.(*value.Map); !isMap && !isNone(body.Value) {
		p.malformed(body, "extend must be a map of ids, without dashes")
	}
	for _, entry := range body.Entries {
		if extension := p.declaration(entry); len(extension.blocks) > 0 {
			p.extensions = append(p.extensions, extension)
		}
	}
}

// applyExtensions merges the extensions into the declarations. complete says that every file was read.
func (t *Tree) applyExtensions(complete bool) {
	var byArgument map[selector][]*declaration
	for _, extension := range t.extensions {
		if t.excludesFile(extension.file.SLS) {
			continue
		}
		targets := []*declaration{t.byID[extension.id]}
		if targets[0] == nil {
			if byArgument == nil {
				byArgument = t.indexArguments()
			}
			targets = byArgument[selector{extension.blocks[0].module, extension.id}]
		}
		switch {
		case len(targets) == 1:
			targets[0].merge(extension)
		case len(targets) > 1:
			t.fail(Malformed, extension.place,
				"cannot extend %.200q, which names the states at both %s and %s: use an id",
				extension.id, targets[0].place, targets[1].place)
		case complete:
			t.fail(MissingState, extension.place,
				"cannot extend %.200q, which is not in this run: include the SLS that declares it", extension.id)
		}
	}
	t.extensions = nil
}

// indexArguments finds declarations by the text of any argument, as Salt does when no id fits.
func (t *Tree) indexArguments() map[selector][]*declaration {
	index := map[selector][]*declaration{}
	for _, d := range t.declarations {
		for _, b := range d.blocks {
			for _, arg := range b.arguments {
				text, isText := arg.value.(value.Text)
				key := selector{b.module, string(text)}
				if found := index[key]; isText && (len(found) == 0 || found[len(found)-1] != d) {
					index[key] = append(found, d)
				}
			}
		}
	}
	return index
}

func (d *declaration) merge(extension *declaration) {
	for _, over := range extension.blocks {
		b := d.block(over.module)
		if b == nil {
			d.blocks = append(d.blocks, over)
			continue
		}
		b.function = cmp.Or(over.function, b.function)
		for _, arg := range over.arguments {
			b.merge(arg)
		}
	}
}

// merge applies one argument of an `extend`. A requisite is appended to. Any other
// argument is replaced, and so are the requisites that end in _in.
func (b *block) merge(arg argument) {
	if arg.name == "name" {
		b.arguments = slices.DeleteFunc(b.arguments, func(old argument) bool { return old.name == "names" })
	}
	old := b.arguments.find(arg.name)
	if old == nil {
		b.arguments = append(b.arguments, arg)
		return
	}
	if requisite, reversed, found := requisiteNamed(arg.name); found && !reversed && requisite != use {
		// Copy the list first, since a YAML alias may share it with another state.
		if !old.extended {
			old.value, old.extended = value.NewList(slices.Clone(value.Items(old.value))...), true
		}
		old.value = value.NewList(append(value.Items(old.value), value.Items(arg.value)...)...)
		old.references = append(old.references, arg.references...)
		return
	}
	*old = arg
}
