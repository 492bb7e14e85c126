package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/render/filters"
	"brine/internal/value"
)

// maxNesting limits renders that start one another through slsutil.renderer.
const maxNesting = 20

// evaluate runs Jinja on decoded text, and puts the foreign text of its output in holes. Every error is an *Error.
func (s *Scope) evaluate(
	ctx context.Context, file File, text string, isSLS bool, variables *value.Map, holes *Holes,
) (jinja.Output, error) {
	if s.nesting >= maxNesting {
		return jinja.Output{}, file.fault(0, fmt.Errorf("templates render one another more than %d deep", maxNesting))
	}
	s.nesting++
	defer func() { s.nesting-- }()

	syntax, err := Syntax(s.Opts, isSLS)
	if err != nil {
		return jinja.Output{}, file.fault(0, err)
	}
	template, err := s.cache().parse(file.Path, text, syntax)
	if err != nil {
		return jinja.Output{}, file.templateFault(err)
	}
	all := s.variables(file, variables)
	s.markMinion()
	if s.filters == nil {
		s.filters, s.tests = s.forFilters().Filters(), s.forFilters().Tests()
	}
	environment := jinja.Environment{
		Filters: s.filters, Tests: s.tests,
		Load: (&loader{scope: s, env: file.Env, syntax: syntax}).load,
		// Salt makes every variable global, so a template that is imported without context sees them too.
		Globals:  all,
		Imported: func(name string) *value.Map { return setTemplateVariables(value.NewMap(), name) },
		Taint:    s.taintHooks(holes),
	}
	if seal := s.sealing(1); seal != nil {
		seal.apply(&environment, s)
	}
	output, err := environment.Render(ctx, template, all)
	if err != nil {
		return jinja.Output{}, file.templateFault(err)
	}
	return output, nil
}

// forFilters returns what Salt's filters need from the scope.
func (s *Scope) forFilters() *filters.Host {
	if s.filterHost == nil {
		s.filterHost = &filters.Host{
			Deserialize: func(ctx context.Context, format, text string) (value.Value, error) {
				return s.Deserialize(ctx, Format(format), text)
			},
			Parse: func(source string) (*jinja.Template, error) {
				return s.cache().parse("", source, jinja.Syntax{})
			},
			Ordered: map[*value.Map]bool{},
		}
	}
	return s.filterHost
}

func (f File) templateFault(err error) *Error {
	if fault, ok := errors.AsType[*jinja.Error](err); ok {
		return &Error{Place{f.Env, fault.Template, fault.Line}, fault.Cause}
	}
	return f.fault(0, err)
}

// loader finds the templates that one render imports.
type loader struct {
	scope  *Scope
	env    string
	syntax jinja.Syntax
	loaded map[string]*jinja.Template
}

func (l *loader) load(ctx context.Context, name, from string) (*jinja.Template, error) {
	path, err := ImportPath(name, from)
	if err = cmp.Or(err, l.scope.foreign.CheckPath(name)); err != nil {
		return nil, err
	}
	if template := l.loaded[path]; template != nil {
		return template, nil
	}
	source, err := l.scope.Files.Read(ctx, l.env, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingError(fmt.Sprintf("the environment %.80q has no template %.200q", l.env, path))
	} else if err != nil {
		return nil, err
	}
	text, err := File{Env: l.env, Path: path}.decode(source)
	if err != nil {
		return nil, err
	}
	template, err := l.scope.cache().parse(path, text, l.syntax)
	if err != nil {
		return nil, err
	}
	if l.loaded == nil {
		l.loaded = map[string]*jinja.Template{}
	}
	l.loaded[path] = template
	return template, nil
}

// Syntax returns the settings that opts give to an SLS file, or else to any other template.
func Syntax(opts *value.Map, isSLS bool) (jinja.Syntax, error) {
	option := "jinja_env"
	if isSLS {
		option = "jinja_sls_env"
	}
	var syntax jinja.Syntax
	given, _ := opts.Get(option)
	settings, _ := given.(*value.Map)
	for key, setting := range settings.All() {
		switch name := strings.ToLower(value.Str(key)); name {
		case "trim_blocks":
			syntax.TrimBlocks = value.Truthy(setting)
		case "lstrip_blocks":
			syntax.LstripBlocks = value.Truthy(setting)
		case "keep_trailing_newline":
			syntax.KeepTrailingNewline = value.Truthy(setting)
		default:
			if !isJinjaDefault(name, setting) {
				return syntax, fmt.Errorf("%s has %.40q, which is not supported; remove it", option, name)
			}
		}
	}
	trim, _ := opts.Get("jinja_trim_blocks")
	lstrip, _ := opts.Get("jinja_lstrip_blocks")
	syntax.TrimBlocks = syntax.TrimBlocks || value.Truthy(trim)
	syntax.LstripBlocks = syntax.LstripBlocks || value.Truthy(lstrip)
	return syntax, nil
}

// isJinjaDefault lets through the block of Salt's sample configuration, which spells out the defaults.
func isJinjaDefault(name string, setting value.Value) bool {
	defaults := map[string]string{
		"block_start_string": "{%", "block_end_string": "%}",
		"variable_start_string": "{{", "variable_end_string": "}}",
		"comment_start_string": "{#", "comment_end_string": "#}", "newline_sequence": "\n",
	}
	return !value.Truthy(setting) || setting == value.Text(defaults[name]) ||
		name == "newline_sequence" && setting == value.Text(`\n`)
}
