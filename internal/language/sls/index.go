package sls

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"brine/internal/glob"
)

// index finds chunks by a text, such as their id, or by a glob of it.
type index struct {
	chunks map[string][]*Chunk
	// keys is sorted when the first glob needs it.
	keys []string
}

func (x *index) add(key string, chunk *Chunk) {
	if x.chunks == nil {
		x.chunks = map[string][]*Chunk{}
	}
	x.chunks[key] = append(x.chunks[key], chunk)
}

// match returns a list that the caller may change, and how many keys it compared.
func (x *index) match(pattern string) (found []*Chunk, compared int) {
	// Try the exact text first: a name with brackets, such as a command, does not match itself as a glob.
	found = slices.Clone(x.chunks[pattern])
	if !isGlob(pattern) {
		return found, 0
	}
	if x.keys == nil {
		x.keys = slices.Sorted(maps.Keys(x.chunks))
	}
	prefix := pattern[:strings.IndexAny(pattern, "*?[")]
	start, _ := slices.BinarySearch(x.keys, prefix)
	for _, key := range x.keys[start:] {
		if !strings.HasPrefix(key, prefix) {
			break
		}
		if compared++; glob.Match(pattern, key) {
			found = append(found, x.chunks[key]...)
		}
	}
	return found, compared
}

// finder resolves selectors.
type finder struct {
	tree              *Tree
	ids, names, files index
	byArgument        map[selector][]*declaration
	found             map[selector][]*Chunk
	// work is the number of comparisons so far, which counts towards MaxLinks.
	work int
}

func newFinder(tree *Tree, chunks []*Chunk) *finder {
	f := &finder{tree: tree, found: map[selector][]*Chunk{}}
	for _, chunk := range chunks {
		f.ids.add(chunk.ID, chunk)
		f.names.add(chunk.Name, chunk)
		f.files.add(chunk.File.SLS, chunk)
	}
	return f
}

func (f *finder) match(x *index, pattern string) []*Chunk {
	found, compared := x.match(pattern)
	f.work += compared
	return found
}

// find returns the chunks with a matching id or name, in order. The list is shared.
func (f *finder) find(s selector) []*Chunk {
	found, known := f.found[s]
	if known {
		return found
	}
	if s.module != "sls" {
		found = ofModule(s.module, append(f.match(&f.ids, s.pattern), f.match(&f.names, s.pattern)...))
	} else if found = f.match(&f.files, s.pattern); len(found) == 0 {
		found = f.included(s.pattern, map[string]bool{})
	}
	slices.SortFunc(found, func(a, b *Chunk) int { return cmp.Compare(a.rank, b.rank) })
	found = slices.Compact(found)
	f.found[s] = found
	return found
}

// included returns the states of the files that an SLS includes. A requisite on an
// SLS without states of its own means those.
func (f *finder) included(name string, seen map[string]bool) []*Chunk {
	if seen[name] {
		return nil
	}
	seen[name] = true
	f.work++
	found := slices.Clone(f.files.chunks[name])
	for _, include := range f.tree.includes[name] {
		found = append(found, f.included(include, seen)...)
	}
	return found
}

// findOwner is find for the requisites that modify their target, such as require_in. It looks for
// an id first, then for a name, and last for any argument with that text.
func (f *finder) findOwner(s selector) []*Chunk {
	if found := ofModule(s.module, slices.Clone(f.ids.chunks[s.pattern])); len(found) > 0 {
		return found
	}
	if found := f.find(s); len(found) > 0 {
		return found
	}
	if f.byArgument == nil {
		f.byArgument = f.tree.indexArguments()
	}
	if owners := f.byArgument[s]; len(owners) == 1 {
		return ofModule(s.module, slices.Clone(f.ids.chunks[owners[0].id]))
	}
	return nil
}

func ofModule(module string, chunks []*Chunk) []*Chunk {
	return slices.DeleteFunc(chunks, func(c *Chunk) bool { return module != "" && c.Module != module })
}
