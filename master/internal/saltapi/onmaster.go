package saltapi

import (
	"context"
	"time"

	"brine/internal/api"
	"brine/internal/value"
	"brine/master/internal/runner"
)

const stampLayout = "2006-01-02T15:04:05.000000"

// prepareOnMaster reads a command for a runner or a wheel function.
func (c *call) prepareOnMaster(from *fields, kind runner.Kind, async bool) (command, error) {
	request := runner.Request{Kind: kind, Call: from.call()}
	fullReturn := from.flag("full_return")
	// This is pepper's name for arg.
	from.addArguments(&request.Call, from.take("args"))
	// To Salt this is how long to wait, and never the function's own argument.
	from.seconds("timeout")
	from.addKeywords(&request.Call, from.rest())
	if from.err != nil {
		return nil, from.err
	}
	return func(ctx context.Context, into *reply) error {
		if async {
			return c.startOnMaster(request, into)
		}
		return c.runOnMaster(ctx, request, fullReturn, into)
	}, c.runners.Check(request)
}

func (c *call) startOnMaster(request runner.Request, into *reply) error {
	job, err := c.runners.Start(c.operator, request)
	if err == nil {
		receipt := value.NewMap().Set("tag", value.Text(request.Kind.Tag(job.ID))).Set("jid", value.Text(job.ID))
		into.results = append(into.results, receipt)
	}
	return err
}

func (c *call) runOnMaster(ctx context.Context, request runner.Request, fullReturn bool, into *reply) error {
	result, err := c.runners.Run(ctx, c.operator, request)
	if err != nil {
		return err
	}
	if packed, err := value.Pack(result.Return); err != nil || !into.hasRoom(len(packed)) {
		return api.Errorf(api.CodeInvalid,
			"%s has run, but the results take more than %d MiB: ask for less in one request",
			request.Call.Function, maxAnswer>>20)
	}
	if request.Kind == runner.Runner && !fullReturn {
		into.results = append(into.results, result.Return)
		return nil
	}
	// The full form has a jid, which the caller may look up.
	if result.JID == "" {
		if result.JID, err = c.runners.Keep(c.operator, request, result.Return); err != nil {
			c.calls.Log.Warn().Err(err).Str("fun", request.JobFunction()).Msg("cannot store a result")
		}
	}
	tag := request.Kind.Tag(result.JID)
	data := value.NewMap().
		Set("fun", value.Text(request.JobFunction())).
		Set("jid", value.Text(result.JID)).
		Set("user", value.TextOrBytes(c.operator.Name())).
		Set("_stamp", value.Text(time.Now().UTC().Format(stampLayout))).
		Set("return", result.Return).
		Set("success", value.Bool(true))
	if request.Kind == runner.Wheel {
		data.Set("tag", value.Text(tag))
	} else {
		tag += "/ret"
		data.Set("fun_args", c.runners.ShownArguments(request))
	}
	into.results = append(into.results, value.NewMap().Set("tag", value.Text(tag)).Set("data", data))
	return nil
}
