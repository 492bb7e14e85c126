package jinja

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

const (
	maxTemplateName = 4096
	// loadSteps is the cost of asking the host for a template, which may mean a round trip.
	loadSteps = 2000
	// A template that is loaded is charged for each token, as if it were parsed for this render.
	tokenSteps = 8
	tokenBytes = 64
)

type request struct{ name, from string }

// module is a template that was imported.
type module struct {
	name   string
	run    *run
	output Output
}

func (*module) TypeName() string { return "template" }

func (m *module) Text() string { return m.output.Text }

func (m *module) Member(name string) (value.Value, bool) {
	if !m.run.exported[name] {
		return nil, false
	}
	return m.run.context.variables.Get(name)
}

func (m *module) Names() []string {
	return slices.DeleteFunc(python.TextKeys(m.run.context.variables), func(name string) bool {
		return !m.run.exported[name]
	})
}

// run evaluates a template over the given variables, and then each that it extends.
func (r *renderer) run(template *Template, given *layer) *run {
	r.AllocateObject(8)
	state := &run{context: layer{r.NewMap(), given}, exported: map[string]bool{}}
	r.addBlocks(state, template)
	r.runTop(state, template)
	return state
}

func (r *renderer) runTop(state *run, template *Template) {
	f := r.prepare(&frame{template: template, run: state, context: &state.context}, &template.tree.Body)
	f.slots[0] = &self{state, f.context}
	r.executeBody(f)
	if parent := state.parent; parent != nil {
		state.parent, state.muted = nil, nil
		r.at = state.extendedAt
		r.enter("extended")
		r.runTop(state, parent)
		r.leave()
	}
}

// find returns the template of a name, or nil if there is none.
func (r *renderer) find(name value.Value) *Template {
	text, ok := python.AsText(name)
	if !ok || len(text) > maxTemplateName {
		python.Need(name)
		python.Fail("the name of a template must be text of at most %d bytes, but this is a %s", maxTemplateName,
			name.TypeName())
	}
	r.Scan(len(text))
	asked := request{text, r.at.template.name}
	template, known := r.loaded[asked]
	if known || r.env.Load == nil {
		return template
	}
	r.Step(loadSteps)
	template, err := r.env.Load(r.Context(), asked.name, asked.from)
	switch located, isLocated := errors.AsType[*Error](err); {
	case isLocated:
		python.Throw(parseFault{located})
	case errors.Is(err, fs.ErrNotExist):
		template = nil
	case err != nil:
		python.Fail("cannot load the template %s: %w", python.Quote(text), err)
	default:
		r.Charge(template.tree.Tokens*tokenSteps, template.size+template.tree.Tokens*tokenBytes)
	}
	if r.loaded == nil {
		r.loaded = map[request]*Template{}
	}
	r.loaded[asked] = template
	return template
}

// choose returns the first template that exists, given one name or a list. Finding
// none is an error, unless the import is optional.
func (r *renderer) choose(f *frame, node syntax.Node, optional bool) *Template {
	names := []value.Value{r.operand(f, node)}
	if _, isText := python.AsText(names[0]); !isText && python.IsIterable(names[0]) {
		names = slices.DeleteFunc(r.CopyList(r.Items(names[0])).Items, IsUndefined)
	}
	for _, name := range names {
		if template := r.find(name); template != nil {
			return template
		}
	}
	if !optional {
		var quoted []string
		for _, name := range names[:min(len(names), maxCallersShown)] {
			quoted = append(quoted, python.Quote(r.Str(name)))
		}
		if quoted == nil {
			python.Fail("the list of templates is empty")
		}
		// This does not wrap fs.ErrNotExist, which would say that the template being rendered is missing.
		python.Fail("there is no template %s", strings.Join(quoted, " or "))
	}
	return nil
}

func (r *renderer) evaluateModule(template *Template, given *layer, verb string) *module {
	m := &module{name: template.name}
	r.enter(verb)
	m.output = r.capture(func() { m.run = r.run(template, given) })
	r.leave()
	return m
}

// sharedModule evaluates a template without context once, so all who import it share its lists and maps.
func (r *renderer) sharedModule(template *Template, verb string) *module {
	if m := r.modules[template.name]; m != nil {
		return m
	}
	given := r.globals()
	if r.env.Imported != nil {
		given = &layer{r.env.Imported(template.name), given}
	}
	m := r.evaluateModule(template, given, verb)
	if r.modules == nil {
		r.modules = map[string]*module{}
	}
	r.modules[template.name] = m
	return m
}

func (r *renderer) include(f *frame, node *syntax.Include) {
	switch template := r.choose(f, node.Template, node.IgnoreMissing); {
	case template == nil:
	case node.WithContext:
		r.enter("included")
		r.run(template, r.visible(f))
		r.leave()
	default:
		output := r.sharedModule(template, "included").output
		r.out.write(r.Meter, r.cover(value.Text(output.Text), output.Text), output.marks...)
	}
}

func (r *renderer) importTemplate(f *frame, node *syntax.Import) {
	template := r.choose(f, node.Template, false)
	var m *module
	if node.WithContext {
		m = r.evaluateModule(template, r.visible(f), "imported")
	} else {
		m = r.sharedModule(template, "imported")
	}
	switch {
	case node.Filter != nil:
		r.assign(f, node.Targets[0], r.loadAs(f, node.Filter, m), true)
	case node.Names == nil:
		r.assign(f, node.Targets[0], m, false)
	}
	for i, name := range node.Names {
		v, found := m.Member(name)
		if !found {
			v = r.NewUndefined(func() string {
				return m.name + " does not define " + python.Quote(name) + python.Hint(name, m.Names())
			})
		}
		r.assign(f, node.Targets[i], v, false)
	}
}

// loadAs reads the output of a template as data. An error names that template, whose lines the filter counts.
func (r *renderer) loadAs(f *frame, filter *syntax.Filter, m *module) (data value.Value) {
	if err := r.Try(r.Context(), func() { data = r.filter(f, filter, value.Text(m.Text())) }); err != nil {
		python.Fail("in the output of %s: %w", m.name, err)
	}
	return data
}
