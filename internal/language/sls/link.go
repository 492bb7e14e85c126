package sls

import (
	"cmp"
	"maps"
	"slices"

	"brine/internal/language/render"
	"brine/internal/suggest"
)

// maxHints limits how many missing requisites get a "did you mean", since each has to compare every id.
const maxHints = 20

// Link leads from a state to one that it depends on.
type Link struct {
	Requisite Requisite
	Target    *Chunk

	place *render.Place
	// given is set if the target declares the link, with a requisite that ends in _in.
	given bool
}

// Listen says that Listener's watch handler runs at the end of the run, if Target made changes.
type Listen struct {
	Listener, Target *Chunk
}

type linker struct {
	*finder
	// complete is false if states may be missing because of another error.
	complete bool
	hints    int
}

// link resolves the requisites. declared and ordered are the same chunks.
func link(tree *Tree, declared, ordered []*Chunk, complete bool) {
	l := &linker{finder: newFinder(tree, ordered), complete: complete}
	for _, step := range []func(*Chunk){l.inherit, l.connect} {
		for _, chunk := range declared {
			if step(chunk); l.work > MaxLinks {
				tree.fail(Malformed, chunk.Place, "the requisites of a run may join at most %d pairs of states: "+
					"let one state require the whole file or glob, and the others require that one", MaxLinks)
				return
			}
		}
	}
	for _, chunk := range declared {
		slices.SortStableFunc(chunk.Links, func(a, b Link) int { return cmp.Compare(chunk.turn(a), chunk.turn(b)) })
	}
}

// turn returns a sort key that decides in which order the targets of a chunk's links run.
func (c *Chunk) turn(link Link) int {
	requisite := link.Requisite
	// In Salt, a watch in any other module acts as a require, and comes after the state's own requires.
	if !slices.Contains([]string{"cmd", "module", "mount", "pkg", "service", "test"}, c.Module) {
		switch requisite {
		case Watch:
			requisite = RequireAny
		case RequireAny:
			requisite = Watch
		}
	}
	if link.given {
		return 2*int(requisite) + 1
	}
	return 2 * int(requisite)
}

// inherit applies a chunk's use and use_in.
func (l *linker) inherit(c *Chunk) {
	for _, arg := range c.arguments {
		if arg.name != "use" && arg.name != "use_in" {
			continue
		}
		for at := range arg.references {
			for _, other := range l.resolve(c, arg.name, &arg.references[at]) {
				if arg.name == "use" {
					c.adopt(other.block)
				} else {
					other.adopt(c.block)
				}
			}
		}
	}
}

// adopt copies from source the arguments that the chunk lacks. If two sources have one, the later wins.
func (c *Chunk) adopt(source *block) {
	for _, arg := range source.arguments {
		switch arg.name {
		case "name", "names", "order", "onfail_stop", "require", "watch", "onfail", "onchanges", "prereq", "use",
			"require_in", "watch_in", "onfail_in", "onchanges_in", "prereq_in", "use_in":
			continue
		}
		arg.adopted = true
		if old := c.arguments.find(arg.name); old == nil {
			c.arguments = append(c.arguments, arg)
		} else if old.adopted {
			*old = arg
		}
	}
}

func (l *linker) connect(c *Chunk) {
	if c.excluded {
		return
	}
	for at := range c.arguments {
		arg := &c.arguments[at]
		requisite, reversed, found := requisiteNamed(arg.name)
		if !found || requisite == use || requisite == Prerequired || !reversed && c.arguments.find(arg.name) != arg {
			continue
		}
		for at := range arg.references {
			ref := &arg.references[at]
			for _, other := range l.resolve(c, arg.name, ref) {
				switch {
				case other.excluded:
				case requisite == listen && reversed:
					c.Listens = append(c.Listens, Listen{other, c})
				case requisite == listen:
					c.Listens = append(c.Listens, Listen{c, other})
				case reversed:
					other.dependOn(Link{requisite, c, &ref.place, true})
				default:
					c.dependOn(Link{requisite, other, &ref.place, false})
				}
			}
		}
	}
}

func (c *Chunk) dependOn(link Link) {
	c.Links = append(c.Links, link)
	if link.Requisite == Prereq {
		link.Target.Links = append(link.Target.Links, Link{Prerequired, c, link.place, true})
	}
}

// resolve returns the states that one item of a requisite names. If there are none, it records a finding.
func (l *linker) resolve(c *Chunk, name string, ref *reference) []*Chunk {
	if l.work > MaxLinks {
		return nil
	}
	if ref.pattern == "" {
		c.findings = append(c.findings,
			warning(MissingState, ref.place, "this item of %s names no state, and is ignored", name))
		return nil
	}
	requisite, reversed, _ := requisiteNamed(name)
	find, changesTarget := l.find, reversed || requisite == use
	if changesTarget {
		find = l.findOwner
	}
	found := find(ref.selector)
	l.work += len(found)
	_, isFile := l.tree.includes[ref.pattern]
	switch {
	case len(found) == 0 && (!l.complete || ref.module == "sls" && isFile):
	case len(found) == 0:
		missing := fault(MissingState, ref.place, "%s names %q, which is not in this run%s", name, ref.selector,
			l.hint(ref.selector))
		// Salt ignores a missing target in these cases, so working trees have them, and they only get a warning.
		missing.Fatal = requisite != use && (!reversed || ref.module != "" && ref.module != "sls") &&
			(requisite != listen || ref.module != "")
		c.findings = append(c.findings, missing)
	case !changesTarget && !slices.ContainsFunc(found, func(other *Chunk) bool { return !other.excluded }):
		c.findings = append(c.findings,
			fault(MissingState, ref.place, "%s names %q, which is excluded from this run", name, ref.selector))
	case len(found) > 1 && requisite != listen && slices.Contains(found, c):
		// If a glob, a file or an id matches several states, a state does not depend on itself.
		return slices.DeleteFunc(slices.Clone(found), func(other *Chunk) bool { return other == c })
	}
	return found
}

func (l *linker) hint(s selector) string {
	if s.module == "sls" {
		return ": include it"
	}
	if others := l.find(selector{pattern: s.pattern}); len(others) > 0 {
		return "; did you mean " + others[0].String() + "?"
	}
	if l.hints++; l.hints <= maxHints {
		if nearest, found := suggest.Nearest(s.pattern, slices.Sorted(maps.Keys(l.ids.chunks))); found {
			return "; did you mean " + l.ids.chunks[nearest][0].String() + "?"
		}
	}
	return ": correct it, or include the SLS that declares it"
}
