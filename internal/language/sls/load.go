package sls

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"brine/internal/language/render"
	"brine/internal/language/top"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// firstAutomaticOrder is Salt's. A smaller `order` puts a state before all that have none.
const firstAutomaticOrder = 10_000

// Tree is a set of rendered SLS files, which Salt calls high data.
type Tree struct {
	// Findings has the errors so far.
	Findings []Finding

	// declarations lists a file's own declarations before those of the files that it includes.
	declarations []*declaration
	byID         map[string]*declaration
	extensions   []*declaration
	exclusions   []exclusion
	// includes has an entry for the name of every file that was read.
	includes map[string][]string
	// scope knows which texts came from an untrusted source, such as the mine.
	scope *render.Scope
}

type loader struct {
	*Tree
	seen      map[render.File]bool
	nextOrder int
}

func newLoader(scope *render.Scope) *loader {
	return &loader{
		Tree: &Tree{byID: map[string]*declaration{}, includes: map[string][]string{}, scope: scope},
		seen: map[render.File]bool{}, nextOrder: firstAutomaticOrder,
	}
}

// Load renders the entries and all that they include.
func Load(ctx context.Context, scope *render.Scope, entries []top.Entry) *Tree {
	l := newLoader(scope)
	for _, entry := range entries {
		l.entry(ctx, entry)
	}
	return l.Tree
}

// LoadData is Load for what an SLS would render to, or what Tree.High returns.
func LoadData(ctx context.Context, scope *render.Scope, data *value.Map) *Tree {
	l := newLoader(scope)
	l.document(ctx, render.File{Env: scope.Env}, nodeOf(data), func(*yamlvalue.Node) render.Place {
		return render.Place{}
	})
	return l.Tree
}

// LoadDocument is Load for an SLS that has been rendered.
func LoadDocument(ctx context.Context, scope *render.Scope, document *render.Document) *Tree {
	l := newLoader(scope)
	l.document(ctx, document.File, document.Root, document.Place)
	return l.Tree
}

func nodeOf(v value.Value) *yamlvalue.Node {
	node := &yamlvalue.Node{Value: v}
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items {
			node.Items = append(node.Items, nodeOf(item))
		}
	case *value.Map:
		for key, item := range v.All() {
			node.Entries = append(node.Entries, yamlvalue.Entry{Key: nodeOf(key), Item: nodeOf(item)})
		}
	}
	return node
}

func (t *Tree) fail(kind Kind, place render.Place, format string, args ...any) {
	t.Findings = append(t.Findings, fault(kind, place, format, args...))
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// entry loads the files that an entry names, and returns their names.
func (l *loader) entry(ctx context.Context, entry top.Entry) []string {
	names := []string{entry.SLS}
	if isGlob(entry.SLS) {
		var err error
		if names, err = l.scope.Names(ctx, entry.Env, entry.SLS); err != nil {
			l.fail(MissingSLS, entry.Place, "cannot list the environment %.80q: %w", entry.Env, err)
		} else if len(names) == 0 && !entry.IgnoreMissing {
			l.fail(MissingSLS, entry.Place, "no SLS in the environment %.80q matches %.200q", entry.Env, entry.SLS)
		}
	}
	for _, entry.SLS = range names {
		l.file(ctx, entry)
	}
	return names
}

func (l *loader) file(ctx context.Context, entry top.Entry) {
	key := render.File{Env: entry.Env, SLS: entry.SLS}
	if l.seen[key] || len(l.seen) > MaxFiles {
		return
	}
	if l.seen[key] = true; len(l.seen) > MaxFiles {
		l.fail(Malformed, entry.Place, "a run has at most %d SLS files", MaxFiles)
		return
	}
	file, err := l.scope.Locate(ctx, entry.Env, entry.SLS)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && entry.IgnoreMissing:
		delete(l.seen, key)
		return
	case missing:
		l.fail(MissingSLS, entry.Place,
			"there is no SLS %.200q in the environment %.80q: add %.200[3]s.sls or %.200[3]s/init.sls to file_roots",
			entry.SLS, entry.Env, strings.ReplaceAll(entry.SLS, ".", "/"))
		return
	case err != nil:
		l.fail(MissingSLS, entry.Place, "cannot look for the SLS %.200q: %w", entry.SLS, err)
		return
	}
	document, err := l.scope.Document(ctx, file, nil)
	if placed, ok := errors.AsType[*render.Error](err); ok {
		l.Findings = append(l.Findings,
			Finding{Kind: Unrendered, Place: placed.Place, Cause: placed.Cause, Fatal: true})
	} else if err != nil {
		l.fail(Unrendered, render.Place{Env: file.Env, Path: file.Path}, "%w", err)
	} else {
		l.document(ctx, file, document.Root, document.Place)
	}
}

func (l *loader) document(
	ctx context.Context, file render.File, root *yamlvalue.Node, place func(*yamlvalue.Node) render.Place,
) {
	p := parser{Tree: l.Tree, file: file, place: place}
	if _, isMap := root.Value.(*value.Map); !isMap && value.Truthy(root.Value) {
		p.malformed(root, "an SLS must be a map of ids, and this is %s", root.Value.TypeName())
		return
	}
	var own []*declaration
	var includes []top.Entry
	for _, entry := range root.Entries {
		switch id, isText := entry.Key.Value.(value.Text); {
		case !isText:
			p.malformed(entry.Key, "the id %.80s is not text: put quotes around it", spelling(entry.Key))
		case isKeyword(string(id)) && !p.isTrustedKey(entry.Key, "the id include, exclude or extend"):
		case id == "include":
			includes = p.includes(entry.Item)
		case id == "exclude" || id == "__exclude__":
			p.exclude(entry.Item)
		case id == "extend":
			p.extend(entry.Item)
		case id == "__extend__":
			for _, item := range entry.Item.Items {
				p.extend(item)
			}
		case !strings.HasPrefix(string(id), "__"):
			if declared := p.declaration(entry); l.add(declared) {
				own = append(own, declared)
			}
		}
	}
	included := l.includes[file.SLS]
	for _, include := range includes {
		included = append(included, l.entry(ctx, include)...)
	}
	l.includes[file.SLS] = included
	l.number(own)
}

func (l *loader) add(d *declaration) bool {
	if first := l.byID[d.id]; first != nil {
		l.fail(DuplicateID, d.place,
			"the id %.200q is also declared at %s: ids must be unique, so rename one, or use extend", d.id, first.place)
		return false
	}
	l.byID[d.id] = d
	l.declarations = append(l.declarations, d)
	return true
}

// number gives a file's states their automatic order: as written, and after the states of the files it includes.
func (l *loader) number(declarations []*declaration) {
	for _, d := range declarations {
		for _, b := range d.blocks {
			if b.arguments.find("order") == nil {
				b.arguments = append(b.arguments,
					argument{name: "order", value: value.Int(l.nextOrder), place: b.place})
				l.nextOrder++
			}
		}
	}
}

func (p parser) includes(list *yamlvalue.Node) (entries []top.Entry) {
	for _, item := range p.list(list, "include") {
		env, name := p.file.Env, item
		if len(item.Entries) == 1 {
			env, name = spelling(item.Entries[0].Key), item.Entries[0].Item
		}
		if !isWord(name) {
			p.malformed(item, "each item of include must be an SLS name, or ENVIRONMENT: NAME")
			continue
		}
		full, err := p.file.Include(spelling(name))
		if err = cmp.Or(err, p.scope.Foreign().CheckSLS(spelling(name))); err != nil {
			p.malformed(item, "%w", err)
			continue
		}
		entries = append(entries, top.Entry{Env: env, SLS: full, Place: p.place(item)})
	}
	return entries
}
