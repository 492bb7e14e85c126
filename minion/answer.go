package minion

import (
	"context"

	"brine/minion/internal/control"
)

// answer serves the commands that are run on this host.
func (d *daemon) answer(ctx context.Context, caller string, request control.Request, reply func(control.Reply)) {
	switch {
	case request.Action == control.Call:
		if err := request.Call.Validate(); err != nil {
			reply(control.Reply{Error: err.Error()})
			return
		}
		key := d.pool.NextOwnKey()
		reply(control.Reply{Job: key})
		// Without a result the caller sees the connection close, and asks the next process.
		if result := d.pool.RunOwn(ctx, key, request.Call, caller); result != nil {
			reply(control.Reply{Job: key, Result: result})
		}
	case request.Action == control.Outcome && d.restarter != nil:
		reply(control.Reply{Job: request.Job, Result: d.restarter.Outcome(ctx, request.Job)})
	case request.Action == control.RestartWhenIdle && d.restarter != nil:
		d.restarter.WhenIdle()
		reply(control.Reply{})
	default:
		reply(control.Reply{Error: "the running minion does not know that request: restart it"})
	}
}
