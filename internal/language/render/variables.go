package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/target"
	"brine/internal/value"
)

// variables returns Salt's variables for a file, and over them the caller's own.
func (s *Scope) variables(file File, own *value.Map) *value.Map {
	s.Grains = cmp.Or(s.Grains, value.NewMap())
	s.Pillar = cmp.Or(s.Pillar, value.NewMap())
	s.Opts = cmp.Or(s.Opts, value.NewMap())
	folder := folderOf(file.Path)
	all := value.NewMap().
		Set("salt", &functionTable{s}).Set("grains", s.Grains).Set("pillar", s.Pillar).Set("opts", s.Opts).
		Set("saltenv", value.Text(file.Env)).Set("sls", value.Text(file.SLS)).
		Set("slspath", value.Text(folder)).
		Set("sls_path", value.Text(strings.ReplaceAll(folder, "/", "_"))).
		Set("slsdotpath", value.Text(strings.ReplaceAll(folder, "/", "."))).
		Set("slscolonpath", value.Text(strings.ReplaceAll(folder, "/", ":"))).
		Set("tplpath", value.Text(file.Path)).
		Set("raise", jinja.Func(raise)).Set("odict", jinja.Func(s.orderedMap)).Set("ifelse", jinja.Func(s.ifElse))
	all.Set("show_full_context", jinja.Func(func(context.Context, []value.Value, *value.Map) (value.Value, error) {
		data := value.NewMap()
		for name, item := range all.All() {
			if jinja.IsPlain(item) {
				data.Put(name, item)
			}
		}
		return data, nil
	}))
	setTemplateVariables(all, file.Path)
	for name, item := range own.All() {
		all.Put(name, item)
	}
	return all
}

func folderOf(file string) string { return file[:max(strings.LastIndexByte(file, '/'), 0)] }

func setTemplateVariables(variables *value.Map, file string) *value.Map {
	folder := folderOf(file)
	return variables.Set("tplfile", value.Text(file)).
		Set("tpldir", value.Text(cmp.Or(folder, "."))).
		Set("tpldot", value.Text(strings.ReplaceAll(folder, "/", ".")))
}

func raise(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
	message, named := keywords.Get("msg")
	if len(args) == 1 {
		message = args[0]
	} else if !named {
		return nil, errors.New("raise takes one argument, the message")
	}
	text, err := jinja.Str(ctx, message)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%.2000s", text)
}

func (s *Scope) orderedMap(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
	made, err := jinja.Dict(ctx, args, keywords)
	if m, isMap := made.(*value.Map); isMap {
		s.markOrdered(m)
	}
	return made, err
}

// ifElse takes pairs of a target, or a boolean, and its answer, and last the answer for no match.
func (s *Scope) ifElse(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
	id, hasID := keywords.Get("minion_id")
	if len(args)%2 == 0 || keywords.Len() > 1 || keywords.Len() == 1 && !hasID {
		return nil, errors.New("ifelse takes pairs of a target and an answer, then the answer for no match, " +
			"and of keywords only minion_id")
	}
	minion, _ := id.(value.Text)
	for ; len(args) > 1; args = args[2:] {
		matched, isBool := args[0].(value.Bool)
		if !isBool {
			selected, err := s.Matches(ctx, target.Compound, args[0], string(minion), "")
			if err != nil {
				return nil, err
			}
			matched = value.Bool(selected)
		}
		if matched {
			return args[1], nil
		}
	}
	return args[0], nil
}

// entryOrNone returns the item under a key, or None if there is none.
func entryOrNone(entries *value.Map, key value.Value) value.Value {
	if item, found := entries.Lookup(key); found {
		return item
	}
	return value.None{}
}
