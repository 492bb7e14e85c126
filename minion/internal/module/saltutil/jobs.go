package saltutil

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/module"
)

const maxSignal = 128

var errNoDaemon = errors.New("only the running minion knows its jobs: leave out --local")

// jobFunctions are urgent, since they are needed most when every job slot is taken.
func (o Options) jobFunctions() module.Functions {
	const reads = function.Urgent | function.ReadOnly
	const jid = "20260101120000123456"
	return module.Functions{
		function.Define(function.Spec{
			Name: "saltutil.running", Help: "List the other jobs that are running.", Traits: reads,
		}, o.running),
		function.Define(function.Spec{
			Name: "saltutil.find_job", Help: "Describe a job if it is running, and otherwise return an empty map.",
			Example: jid, Traits: reads,
		}, o.find),
		function.Define(function.Spec{
			Name: "saltutil.signal_job", Help: "Send a signal to every process of a job.",
			Example: jid + " 1", Traits: function.Urgent,
		}, o.signal),
		function.Define(function.Spec{
			Name: "saltutil.term_job", Help: "End a job: TERM to all its processes, and KILL after kill_grace.",
			Example: jid, Traits: function.Urgent,
		}, o.endWith(syscall.SIGTERM)),
		function.Define(function.Spec{
			Name: "saltutil.kill_job", Help: "End a job at once, with KILL to all its processes.",
			Example: jid, Traits: function.Urgent,
		}, o.endWith(syscall.SIGKILL)),
	}
}

func (o Options) running(_ context.Context, call *module.Call, _ *function.NoArgs) (value.Value, error) {
	if o.Pool == nil {
		return nil, errNoDaemon
	}
	list := value.NewList()
	for _, job := range o.Pool.Running() {
		if job.Key != call.Job {
			list.Items = append(list.Items, describe(job))
		}
	}
	return list, nil
}

type jobArgs struct {
	JID string `arg:"jid,required" help:"The job's id."`
}

func (o Options) find(_ context.Context, _ *module.Call, args *jobArgs) (value.Value, error) {
	if o.Pool == nil {
		return nil, errNoDaemon
	}
	key, err := jobs.ParseKey(args.JID)
	if err != nil {
		return nil, err
	}
	for _, job := range o.Pool.Running() {
		if job.Key.ID == key.ID {
			return describe(job), nil
		}
	}
	return value.NewMap(), nil
}

// describe gives the job's own command as its pid, where it has one: a script
// that kills that pid must not hit the minion.
func describe(job jobrun.Running) *value.Map {
	var pid value.Value = value.None{}
	if len(job.PIDs) > 0 {
		pid = value.Int(job.PIDs[0])
	}
	return value.NewMap().
		Set("pid", pid).
		Set("fun", value.Text(job.Call.Function)).
		Set("arg", value.TextList(job.Words)).
		Set("tgt", value.TextOrBytes(job.Target)).
		Set("jid", value.Text(job.Key.ID)).
		Set("ret", value.Text("")).
		Set("tgt_type", value.TextOrBytes(job.TargetType)).
		Set("user", value.TextOrBytes(job.User))
}

func (o Options) endWith(signal syscall.Signal) func(context.Context, *module.Call, *jobArgs) (value.Value, error) {
	return func(ctx context.Context, call *module.Call, args *jobArgs) (value.Value, error) {
		return o.signal(ctx, call, &signalArgs{*args, int64(signal)})
	}
}

type signalArgs struct {
	jobArgs
	Signal int64 `arg:"sig,required" help:"The signal's number. INT, QUIT, KILL and TERM end the job; any other is only delivered."`
}

func (o Options) signal(ctx context.Context, _ *module.Call, args *signalArgs) (value.Value, error) {
	if o.Pool == nil {
		return nil, errNoDaemon
	}
	key, err := jobs.ParseKey(args.JID)
	if err != nil {
		return nil, err
	}
	switch signal := syscall.Signal(args.Signal); {
	case args.Signal < 1 || args.Signal > maxSignal:
		return nil, fmt.Errorf("sig must be a signal's number, from 1 to %d", maxSignal)
	case signal == syscall.SIGTERM || signal == syscall.SIGKILL || signal == syscall.SIGINT ||
		signal == syscall.SIGQUIT:
		err = o.Pool.Stop(ctx, key, signal)
	default:
		err = o.Pool.Signal(key, signal)
	}
	if err != nil {
		return nil, err
	}
	return value.Text(fmt.Sprintf("Signal %d sent to job %s", args.Signal, key.ID)), nil
}
