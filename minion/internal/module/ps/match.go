package ps

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/processes"
)

type patternArgs struct {
	Pattern string                    `arg:"pattern,required" help:"Part of the process's name."`
	User    function.Optional[string] `arg:"user" help:"Keep to this user's processes."`
}

type fullArgs struct {
	Full bool `arg:"full" help:"Match the whole command line, not the name."`
}

type signalArgs struct {
	Signal string `arg:"signal" default:"15" help:"The signal's number or name."`

	signal syscall.Signal
}

func (a *signalArgs) Check() (err error) {
	a.signal, err = processes.ParseSignal(a.Signal)
	return err
}

func (a *patternArgs) selection(ctx context.Context, call *module.Call, full, regex bool) (processes.Selection, error) {
	compile := processes.Substring
	if regex {
		compile = processes.Regexp
	}
	matches, err := compile(a.Pattern)
	chosen := processes.Selection{Matches: matches, Full: full}
	// An empty user is an error too: it must not widen the selection.
	if err == nil && a.User.Given {
		chosen.UID, err = call.Tree.Users().UserID(ctx, strings.TrimSpace(a.User.Value))
	}
	return chosen, err
}

type pgrepArgs struct {
	patternArgs
	fullArgs
	IsRegex bool `arg:"pattern_is_regex" help:"Take the pattern as a regular expression."`
}

func pgrep(ctx context.Context, call *module.Call, args *pgrepArgs) (value.Value, error) {
	chosen, err := args.selection(ctx, call, args.Full, args.IsRegex)
	if err != nil {
		return nil, err
	}
	var pids []int
	if err = chosen.Each(ctx, func(p processes.Process) { pids = append(pids, p.PID) }); pids == nil {
		return value.None{}, err
	}
	return pidList(pids), err
}

type pkillArgs struct {
	patternArgs
	signalArgs
	fullArgs
}

func (s system) pkill(ctx context.Context, call *module.Call, args *pkillArgs) (value.Value, error) {
	chosen, err := args.selection(ctx, call, args.Full, false)
	if err != nil {
		return nil, err
	}
	killed, err := chosen.Kill(ctx, func(pid int) error { return s.signal(pid, args.signal) })
	if killed == nil {
		return value.None{}, err
	}
	return value.NewMap().Set("killed", pidList(killed)), err
}

type killArgs struct {
	pidArgs
	signalArgs
}

func (s system) killPID(_ context.Context, _ *module.Call, args *killArgs) (value.Value, error) {
	err := s.signal(args.PID, args.signal)
	if err != nil && !errors.Is(err, os.ErrProcessDone) {
		return nil, fmt.Errorf("cannot signal process %d: %w", args.PID, err)
	}
	return value.Bool(err == nil), nil
}
