// Package saltutil has the saltutil.* functions that list and stop jobs. They
// run even when every job slot is taken.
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
	"brine/minion/internal/registry"
)

const maxSignal = 128

var errNoDaemon = errors.New("only the running minion knows its jobs: leave out --local")

type module struct {
	pool *jobrun.Pool
}

// Functions returns the module's functions. pool is nil where there is no daemon.
func Functions(pool *jobrun.Pool) []registry.Function {
	m := module{pool}
	jid := function.Param{Name: "jid", Type: function.Text, Required: true, Help: "The job's id."}
	signal := function.Param{Name: "sig", Type: function.Int, Required: true, Help: "The signal's number. INT, QUIT, KILL and TERM end the job; any other is only delivered."}
	functions := []registry.Function{
		{Spec: function.Spec{Name: "saltutil.running", Help: "List the other jobs that are running.", Traits: function.ReadOnly}, Run: m.running},
		{Spec: function.Spec{Name: "saltutil.find_job", Help: "Describe a job if it is running, and otherwise return an empty map.", Traits: function.ReadOnly, Params: []function.Param{jid}}, Run: m.find},
		{
			Spec: function.Spec{Name: "saltutil.signal_job", Help: "Send a signal to every process of a job.", Params: []function.Param{jid, signal}},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return m.signal(ctx, call, call.Int("sig"))
			},
		},
		{
			Spec: function.Spec{Name: "saltutil.term_job", Help: "End a job: TERM to all its processes, and KILL after kill_grace.", Params: []function.Param{jid}},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return m.signal(ctx, call, int64(syscall.SIGTERM))
			},
		},
		{
			Spec: function.Spec{Name: "saltutil.kill_job", Help: "End a job at once, with KILL to all its processes.", Params: []function.Param{jid}},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return m.signal(ctx, call, int64(syscall.SIGKILL))
			},
		},
	}
	for i := range functions {
		functions[i].Traits |= function.Urgent
		if pool == nil {
			functions[i].Run = func(context.Context, *registry.Call) (value.Value, error) { return nil, errNoDaemon }
		}
	}
	return functions
}

func (m module) running(_ context.Context, call *registry.Call) (value.Value, error) {
	list := value.NewList()
	for _, job := range m.pool.Running() {
		if job.Key != call.Job {
			list.Items = append(list.Items, describe(job))
		}
	}
	return list, nil
}

func (m module) find(_ context.Context, call *registry.Call) (value.Value, error) {
	key, err := jobs.ParseKey(call.Text("jid"))
	if err != nil {
		return nil, err
	}
	for _, job := range m.pool.Running() {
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

func (m module) signal(ctx context.Context, call *registry.Call, number int64) (value.Value, error) {
	key, err := jobs.ParseKey(call.Text("jid"))
	if err != nil {
		return nil, err
	}
	switch signal := syscall.Signal(number); {
	case number < 1 || number > maxSignal:
		return nil, fmt.Errorf("sig must be a signal's number, from 1 to %d", maxSignal)
	case signal == syscall.SIGTERM || signal == syscall.SIGKILL || signal == syscall.SIGINT || signal == syscall.SIGQUIT:
		err = m.pool.Stop(ctx, key, signal)
	default:
		err = m.pool.Signal(key, signal)
	}
	if err != nil {
		return nil, err
	}
	return value.Text(fmt.Sprintf("Signal %d sent to job %s", number, key.ID)), nil
}
