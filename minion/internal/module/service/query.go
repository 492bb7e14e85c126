package service

import (
	"context"
	"fmt"
	"path"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/registry"
)

type question func(Manager, context.Context, Name) (bool, error)

// ask makes a function that says whether a question has the wanted answer.
func (m module) ask(question question, wanted bool, scope func(*registry.Call) Scope) func(context.Context, *registry.Call) (value.Value, error) {
	return func(ctx context.Context, call *registry.Call) (value.Value, error) {
		manager, name, err := m.find(call, scope(call))
		if err != nil {
			return nil, err
		}
		answer, err := question(manager, ctx, name)
		if err != nil {
			return nil, err
		}
		return value.Bool(answer == wanted), nil
	}
}

func (m module) status(ctx context.Context, call *registry.Call) (value.Value, error) {
	running := func(manager Manager, ctx context.Context, name Name) (bool, error) {
		return manager.Running(ctx, name, call.Text("sig"))
	}
	if !strings.ContainsAny(call.Text("name"), wildcards) {
		return m.ask(running, true, jailOf)(ctx, call)
	}
	manager, err := m.detect(call.Tree, jailOf(call))
	if err != nil {
		return nil, err
	}
	names, err := matching(ctx, manager, call.Text("name"))
	if err != nil {
		return nil, err
	}
	answers := value.NewMap()
	for _, name := range names {
		answer, err := running(manager, ctx, name)
		if err != nil {
			return nil, err
		}
		answers.Set(name.text, value.Bool(answer))
	}
	return answers, nil
}

func matching(ctx context.Context, manager Manager, glob string) ([]Name, error) {
	// In Salt's globs a backslash is plain, and ! negates a set.
	pattern := strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(glob)
	if _, err := path.Match(pattern, ""); err != nil || len(glob) > maxNameLength {
		return nil, fmt.Errorf("%.80q is not a glob; close each [ and use at most %d bytes", glob, maxNameLength)
	}
	all, err := manager.All(ctx)
	if err != nil {
		return nil, err
	}
	var names []Name
	for _, text := range all {
		if matches, _ := path.Match(pattern, text); matches {
			if name, err := ParseName(text); err == nil {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func (m module) getAll(ctx context.Context, call *registry.Call) (value.Value, error) {
	manager, err := m.detect(call.Tree, scopeOf(call))
	if err != nil {
		return nil, err
	}
	names, err := manager.All(ctx)
	if err != nil {
		return nil, err
	}
	return value.TextList(names), nil
}
