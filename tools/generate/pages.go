package main

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"brine/internal/function"
)

// Every page in these folders is generated.
const (
	modulesFolder = "docs/reference/modules"
	runnersFolder = "docs/reference/runners"
)

// chapter is a folder with a page for each module, and an index.
type chapter struct {
	folder, title, intro string
	groups               []group
	// prose has globs for the hand-written files. NAME.md becomes a part of the page of the module NAME.
	prose []string
}

func (d declarations) chapters() []chapter {
	return []chapter{{
		folder: modulesFolder, title: "Modules", groups: []group{d.functions, d.states},
		prose: []string{"minion/internal/module/*/*.md", "internal/module/*/*.md"},
		intro: "Functions and states run on minions, and have Salt's names, arguments and results unless their page " +
			"says otherwise. The master's own functions are the [runners](../runners/README.md).\n\n" +
			"`ctl doc NAME` describes whatever has that name, and lists a module or a glob. `--states`, " +
			"`--runners` and `--wheel` choose one kind. With `--out=json` each entry has its `kind`, and states and " +
			"wheel functions are listed only with their flag, or if no function or runner matches.\n\n" +
			"A state changes only what differs, and with `test=True` nothing. An argument that is listed as not " +
			"supported is an error, unless it is `None` or has the value that is named as accepted.",
	}, {
		folder: runnersFolder, title: "Runners and wheel functions", groups: []group{d.runners, d.wheel},
		prose: []string{"master/internal/runner/*/*.md"},
		intro: "These functions run on the master. `ctl doc NAME` describes one at the terminal. " +
			"Those that run on minions are in the [modules](../modules/README.md).",
	}}
}

func (c chapter) addPages(repository fs.FS, generated files) error {
	// modules has, for each module's name, its specs in each of the groups.
	modules := map[string][][]*function.Spec{}
	for i, group := range c.groups {
		for _, spec := range group.specs {
			if modules[spec.Module()] == nil {
				modules[spec.Module()] = make([][]*function.Spec, len(c.groups))
			}
			modules[spec.Module()][i] = append(modules[spec.Module()][i], spec)
		}
	}
	sources := map[string]string{}
	for _, source := range glob(repository, c.prose...) {
		name := strings.TrimSuffix(path.Base(source), ".md")
		if modules[name] == nil {
			return fmt.Errorf("%s would be on no page, since there is no module %s: rename or remove it", source, name)
		}
		if other, found := sources[name]; found {
			return fmt.Errorf("%s and %s are for the same page: join them", other, source)
		}
		sources[name] = source
	}
	for name, specs := range modules {
		source, prose := "the declarations of "+name, []byte(nil)
		if file, found := sources[name]; found {
			var err error
			if prose, err = fs.ReadFile(repository, file); err != nil {
				return err
			}
			source += ", or " + file
		}
		generated[c.folder+"/"+name+".md"] = c.modulePage(newPage(name, source), specs, string(prose))
	}
	generated[c.folder+"/README.md"] = c.index(modules)
	return nil
}

func (c chapter) index(modules map[string][][]*function.Spec) string {
	header := []string{"Module"}
	for _, group := range c.groups {
		header = append(header, group.title)
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		row := []string{fmt.Sprintf("[%s](%s.md)", code(name), name)}
		for _, specs := range modules[name] {
			row = append(row, listed(specs, func(spec *function.Spec) string { return code(shortName(spec)) }))
		}
		rows = append(rows, row)
	}
	index := newPage(c.title, "the declarations, or tools/generate")
	index.add(c.intro)
	index.table(header, rows)
	return index.String()
}

// modulePage has links to all that the module declares, then the hand-written part, and then each declaration.
func (c chapter) modulePage(p *page, specs [][]*function.Spec, prose string) string {
	for i, group := range c.groups {
		if len(specs[i]) > 0 {
			p.add("**" + group.title + ":** " + listed(specs[i], func(spec *function.Spec) string {
				return link(code(shortName(spec)), group.heading(spec))
			}))
		}
	}
	p.add(prose)
	for i, group := range c.groups {
		if len(specs[i]) > 0 {
			p.add("## "+group.title, group.intro)
		}
		for _, spec := range specs[i] {
			group.describe(p, spec)
		}
	}
	return p.String()
}

func (g group) heading(spec *function.Spec) string { return code(spec.Name) + g.suffix }

func (g group) describe(p *page, spec *function.Spec) {
	help, optionMark := escape(spec.Help), "="
	if slices.Contains(g.onMaster, spec.Name) {
		help += " It also works in [templates on the master](../templates.md#functions)."
	}
	p.add("### "+g.heading(spec), help)
	if g.isStates() {
		optionMark = ""
		p.code("yaml", spec.ExampleSLS())
	} else {
		// A function without an example needs no argument.
		p.code("sh", strings.TrimSpace(g.command+" "+spec.Name+" "+spec.Example))
	}
	var rows [][]string
	for _, param := range spec.Labelled(optionMark) {
		rows = append(rows, []string{code(param.Name), escape(param.Summary()), escape(param.Help)})
	}
	p.table([]string{"Argument", "Takes", "Meaning"}, rows)
	p.add(escape(strings.Join(spec.Exclusions(), " ")))

	var refused []string
	for _, refusal := range spec.Unsupported {
		item := code(refusal.Name)
		if advice := refusal.Advice(); advice != "" {
			item += " (" + escape(advice) + ")"
		}
		refused = append(refused, item)
	}
	if len(refused) > 0 {
		p.add("Not supported: " + strings.Join(refused, ", ") + ".")
	}
}

func shortName(spec *function.Spec) string { return strings.TrimPrefix(spec.Name, spec.Module()+".") }

func listed(specs []*function.Spec, show func(*function.Spec) string) string {
	var items []string
	for _, spec := range specs {
		items = append(items, show(spec))
	}
	return strings.Join(items, ", ")
}
