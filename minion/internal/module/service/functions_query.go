package service

import (
	"context"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/services"
)

type enabledArgs struct {
	nameArgs
	scopeArgs
}

func (s system) isEnabled(wanted bool) handler[enabledArgs] {
	return func(ctx context.Context, call *module.Call, args *enabledArgs) (value.Value, error) {
		manager, err := s.detect(call.Tree, args.scope())
		if err != nil {
			return nil, err
		}
		enabled, err := manager.Enabled(ctx, args.name)
		return value.Bool(enabled == wanted), err
	}
}

type availableArgs struct {
	nameArgs
	jailArgs
}

func (s system) isAvailable(wanted bool) handler[availableArgs] {
	return func(ctx context.Context, call *module.Call, args *availableArgs) (value.Value, error) {
		manager, err := s.detect(call.Tree, args.scope())
		if err != nil {
			return nil, err
		}
		available, err := manager.Available(ctx, args.name)
		return value.Bool(available == wanted), err
	}
}

type statusArgs struct {
	nameArgs
	Sig string `arg:"sig" help:"With init scripts, look instead for a process that matches this regular expression."`
	jailArgs

	isGlob bool
}

func (a *statusArgs) Check() error {
	if a.isGlob = strings.ContainsAny(a.Name, services.Wildcards); a.isGlob {
		return nil
	}
	return a.nameArgs.Check()
}

func (s system) status(ctx context.Context, call *module.Call, args *statusArgs) (value.Value, error) {
	manager, err := s.detect(call.Tree, args.scope())
	if err != nil {
		return nil, err
	}
	if !args.isGlob {
		running, err := manager.Running(ctx, args.name, args.Sig)
		return value.Bool(running), err
	}
	names, err := services.Matching(ctx, manager, args.Name)
	if err != nil {
		return nil, err
	}
	answers := value.NewMap()
	for _, name := range names {
		running, err := manager.Running(ctx, name, args.Sig)
		if err != nil {
			return nil, err
		}
		answers.Set(name.String(), value.Bool(running))
	}
	return answers, nil
}

func (s system) getAll(ctx context.Context, call *module.Call, args *scopeArgs) (value.Value, error) {
	manager, err := s.detect(call.Tree, args.scope())
	if err != nil {
		return nil, err
	}
	names, err := manager.All(ctx)
	return value.TextList(names), err
}
