package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/glob"
	"brine/internal/language/lint/outline"
	"brine/internal/language/render"
	"brine/internal/language/top"
	"brine/internal/value"
)

// stateName is an id or a name, with the module of its state. Either may have a Hole.
type stateName struct{ module, name string }

// stateNames is all that a requisite could name, anywhere in the tree and in any branch.
type stateNames struct {
	// exact has the modules of each name that is known in full.
	exact map[string][]string
	open  []stateName
	// complete is false if some states cannot be seen at all.
	complete bool
	// declared has the requisites that name one of exact.
	declared map[render.Place]bool
}

func (n *stateNames) add(module, name string) {
	if outline.IsOpen(module + name) {
		n.open = append(n.open, stateName{module, name})
	} else if !slices.Contains(n.exact[name], module) {
		n.exact[name] = append(n.exact[name], module)
	}
}

func (c *stateCheck) collectNames(runs []run) {
	c.names = stateNames{exact: map[string][]string{}, complete: !c.usesOtherEnv, declared: map[render.Place]bool{}}
	compiled := map[string]bool{}
	for _, run := range runs {
		for _, chunk := range run.chunks {
			c.names.add(chunk.Module, chunk.ID)
			c.names.add(chunk.Module, chunk.Name)
			compiled[chunk.File.Path] = true
		}
	}
	for path, declarations := range c.declared {
		file := c.sources[path]
		if file.fixed && compiled[path] {
			continue
		}
		c.names.complete = c.names.complete && !file.unreadable && !file.dumpsStates()
		for _, declaration := range declarations {
			c.names.addDeclaration(declaration)
		}
	}
}

// dumpsStates reports whether the template may write whole states from data.
func (s *source) dumpsStates() bool {
	return slices.ContainsFunc(s.Tags, func(tag outline.Tag) bool {
		return tag.StartsLine && tag.Mentions("yaml", "json", "tojson", "serialize")
	})
}

func (n *stateNames) addDeclaration(declaration outline.Declaration) {
	if len(declaration.States) == 0 && len(declaration.Children) > 0 {
		n.add(outline.Hole, declaration.ID)
	}
	for _, state := range declaration.States {
		if !declaration.Extends {
			n.add(state.Module, declaration.ID)
		}
		for _, argument := range state.Arguments {
			if argument.Name == "name" {
				n.add(state.Module, argument.Word)
			}
			if argument.Name != "names" {
				continue
			}
			list, isList := argument.Value().(*value.List)
			if !isList {
				list = value.NewList(value.Text(outline.Hole))
			}
			for _, item := range list.Items {
				withArguments, _ := item.(*value.Map)
				for name := range withArguments.All() {
					item = name
				}
				n.add(state.Module, value.Str(item))
			}
		}
	}
}

// fits reports whether rendering could turn a pattern with a Hole in it into text.
func fits(pattern, text string) bool {
	parts := strings.Split(pattern, outline.Hole)
	text, found := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return found && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		var has bool
		_, text, has = strings.Cut(text, part)
		found = found && has
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}

// lookUp searches for the target of a requisite. An empty module matches any.
func (n *stateNames) lookUp(module, wanted string) (surely, perhaps bool) {
	has := func(name string) bool {
		return len(n.exact[name]) > 0 && (module == "" || slices.Contains(n.exact[name], module))
	}
	surely, isGlob := has(wanted), strings.ContainsAny(wanted, "*?[")
	for name := range n.exact {
		if surely || !isGlob {
			break
		}
		surely = has(name) && glob.Match(wanted, name)
	}
	return surely, surely || slices.ContainsFunc(n.open, func(other stateName) bool {
		return (module == "" || fits(other.module, module)) && (isGlob || fits(other.name, wanted))
	})
}

// missingTarget is a requisite, or an extend, that names what no file declares.
type missingTarget struct {
	message string
	// fatal is false if a run would ignore the missing target.
	fatal bool
}

func (c *stateCheck) missingTargets(ctx context.Context) map[render.Place]missingTarget {
	missing := map[render.Place]missingTarget{}
	check := func(place render.Place, requisite, module, wanted string) {
		if wanted == "" || outline.IsOpen(module+wanted) {
			return
		}
		surely, perhaps := c.names.lookUp(strings.TrimPrefix(module, "id"), wanted)
		if module == "sls" {
			_, err := top.Locate(ctx, c.scope(), top.Entry{Env: baseEnv, SLS: wanted})
			surely, perhaps = err == nil, err == nil
		}
		if c.names.declared[place] = surely; !perhaps {
			lenient := strings.HasPrefix(requisite, "use") ||
				(strings.HasSuffix(requisite, "_in") || requisite == "listen") && (module == "" || module == "sls")
			named := strings.TrimPrefix(module+": "+wanted, ": ")
			missing[place] = missingTarget{fmt.Sprintf("%s names %.200q, which no file declares%s", requisite, named,
				otherRoot), !lenient}
		}
	}
	for path, declarations := range c.declared {
		for _, declaration := range declarations {
			if declaration.Extends {
				check(at(path, declaration.Number), "extend", "", declaration.ID)
			}
			for _, state := range declaration.States {
				for _, argument := range state.Arguments {
					if !argument.IsRequisite() {
						continue
					}
					for _, item := range argument.Items() {
						module, wanted, hasModule := item.Pair()
						if !hasModule {
							module, wanted = "", module
						}
						module, _, _ = strings.Cut(module, ".")
						check(at(path, item.Number), argument.Name, module, wanted)
					}
				}
			}
		}
	}
	return missing
}
