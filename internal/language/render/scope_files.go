package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

// ReadURL reads a salt:// URL from the scope's files. It asks the Host for any other source.
func (s *Scope) ReadURL(ctx context.Context, url, env string) (File, []byte, error) {
	if err := cmp.Or(s.foreign.CheckPath(url), jinja.Charge(ctx, budget.FileSteps, 0)); err != nil {
		return File{}, nil, err
	}
	rest, inTree := strings.CutPrefix(url, "salt://")
	if !inTree {
		content, err := s.readOnHost(ctx, url)
		return File{Env: s.envOr(env), Path: url}, content, err
	}
	rest, named, _ := strings.Cut(rest, "?saltenv=")
	name, err := treePath(rest)
	if err != nil {
		return File{}, nil, err
	}
	file := File{Env: s.envOr(cmp.Or(named, env)), Path: name}
	content, err := s.Files.Read(ctx, file.Env, file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = missingError(fmt.Sprintf("the environment %.80q has no file %.200q", file.Env, file.Path))
	}
	return file, content, err
}

func (s *Scope) readOnHost(ctx context.Context, name string) ([]byte, error) {
	if !s.hostHas("cp.get_file_str") {
		return nil, errors.New("a template that is rendered on the master can read only salt:// URLs")
	}
	result, _, err := s.Host.Call(ctx, "cp.get_file_str", []value.Value{value.TextOrBytes(name)}, nil)
	switch content := result.(type) {
	case value.Text:
		return []byte(content), err
	case value.Bytes:
		return []byte(content), err
	default:
		return nil, cmp.Or[error](err, missingError("the minion has no such file"))
	}
}

// Exists looks for a path with each of the endings: "" for a file, and "/" for a folder.
func (s *Scope) Exists(ctx context.Context, env, name string, endings ...string) (bool, error) {
	name, err := treePath(name)
	if err != nil || name == "." {
		return err == nil && slices.Contains(endings, "/"), err
	}
	paths, err := s.List(ctx, env, name)
	return slices.ContainsFunc(endings, func(ending string) bool { return slices.Contains(paths, name+ending) }), err
}

// ListStates returns the name of every SLS in an environment.
func (s *Scope) ListStates(ctx context.Context, env string) ([]string, error) {
	names, err := s.Names(ctx, env, "*")
	return names, cmp.Or(err, jinja.Charge(ctx, budget.FileSteps+budget.StepsPerItem*len(names), 0))
}

// ReadData reads a file as YAML or JSON, unless its first line names other renderers.
func (s *Scope) ReadData(ctx context.Context, file File, source []byte, format Format) (value.Value, error) {
	document, _, err := s.document(ctx, file, source, string(format), nil, s.newHoles())
	if err != nil {
		return nil, err
	}
	return document.Root.Value, budget.NewWalk(ctx).Visit(document.Root.Value, 0, nil)
}

// List is Files.List for a template, which is charged for it.
func (s *Scope) List(ctx context.Context, env, prefix string) ([]string, error) {
	paths, err := s.Files.List(ctx, s.envOr(env), prefix)
	if err != nil {
		return nil, err
	}
	return paths, jinja.Charge(ctx, budget.FileSteps+budget.StepsPerItem*len(paths), 0)
}
