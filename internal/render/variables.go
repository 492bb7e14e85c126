package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/jinja"
	"brine/internal/value"
)

// variables returns Salt's variables for a file, and over them the caller's own.
func (s *Scope) variables(file File, own *value.Map) *value.Map {
	s.Grains, s.Pillar, s.Opts = cmp.Or(s.Grains, value.NewMap()), cmp.Or(s.Pillar, value.NewMap()), cmp.Or(s.Opts, value.NewMap())
	folder := folderOf(file.Path)
	all := value.NewMap().
		Set("salt", &functionTable{s}).Set("grains", s.Grains).Set("pillar", s.Pillar).Set("opts", s.Opts).
		Set("saltenv", value.Text(file.Env)).Set("sls", value.Text(file.SLS)).
		Set("slspath", value.Text(folder)).
		Set("sls_path", value.Text(strings.ReplaceAll(folder, "/", "_"))).
		Set("slsdotpath", value.Text(strings.ReplaceAll(folder, "/", "."))).
		Set("slscolonpath", value.Text(strings.ReplaceAll(folder, "/", ":"))).
		Set("tplpath", value.Text(file.Path)).
		Set("raise", jinja.Func(raise))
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

func raise(_ context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
	message, named := keywords.Get("msg")
	if len(args) == 1 {
		message = args[0]
	} else if !named {
		return nil, errors.New("raise takes one argument, the message")
	}
	message, err := jinja.Plain(message)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%.2000s", value.Str(message))
}
