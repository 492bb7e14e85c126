package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

func (m module) control(action Action, help string, params, options []function.Param) registry.Function {
	return registry.Function{
		Spec: function.Spec{Name: "service." + string(action), Help: help, Params: params, Options: options},
		Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
			request, err := requestOf(action, call)
			if err != nil {
				return nil, err
			}
			return m.apply(ctx, call, request)
		},
	}
}

func requestOf(action Action, call *registry.Call) (Request, error) {
	seconds := call.Number("timeout")
	if inRange := seconds >= 0 && seconds <= maxTimeout.Seconds(); !inRange {
		return Request{}, fmt.Errorf("timeout must be from 0 to %.0f seconds", maxTimeout.Seconds())
	}
	request := Request{Action: action, NoBlock: call.Bool("no_block"), Timeout: time.Duration(seconds * float64(time.Second))}
	if action != Stop {
		request.Unmask = unmaskOf(call)
	}
	return request, nil
}

func (m module) apply(ctx context.Context, call *registry.Call, request Request) (value.Value, error) {
	manager, name, err := m.find(call, jailOf(call))
	isDaemon := m.RestartSelf != nil
	switch {
	case errors.Is(err, ErrNoManager) && isDaemon && request.Action == Restart && name.isPackaged():
		return m.RestartSelf(ctx, call)
	case err != nil:
		return nil, err
	case isDaemon && request.Action == Restart && manager.IsSelf(ctx, name):
		return m.RestartSelf(ctx, call)
	case isDaemon && request.Action == Stop && manager.IsSelf(ctx, name):
		return done("stop", name, manager.StopSelf(ctx, name))
	}
	return done(string(request.Action), name, manager.Control(ctx, name, request))
}

func (m module) enable(ctx context.Context, call *registry.Call) (value.Value, error) {
	boot := Boot{Enabled: true, Unmask: unmaskOf(call), Delayed: call.Bool("start_delayed")}
	switch startType := call.Text("start_type"); strings.ToLower(startType) {
	case "auto":
	case "manual":
		boot = Boot{Manual: true}
	case "disabled":
		boot = Boot{}
	default:
		return nil, fmt.Errorf("start_type must be auto, manual or disabled, not %.80q", startType)
	}
	return m.setBoot(ctx, call, "enable", boot)
}

func (m module) disable(ctx context.Context, call *registry.Call) (value.Value, error) {
	return m.setBoot(ctx, call, "disable", Boot{})
}

func (m module) setBoot(ctx context.Context, call *registry.Call, verb string, boot Boot) (value.Value, error) {
	manager, name, err := m.find(call, scopeOf(call))
	if err != nil {
		return nil, err
	}
	return done(verb, name, manager.SetBoot(ctx, name, boot))
}
