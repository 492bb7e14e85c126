package saltapi

import (
	"context"
	"time"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/operator"
)

const stampLayout = "2006-01-02T15:04:05.000000"

// masterWork is a command for a runner or a wheel function.
type masterWork struct {
	call                     jobs.Call
	wheel, async, fullReturn bool
}

func (c *call) prepareOnMaster(from *fields, family string, async bool) (command, error) {
	work := masterWork{call: from.call(), wheel: family == "wheel", async: async, fullReturn: from.flag("full_return")}
	// This is pepper's name for arg.
	from.addArguments(&work.call, from.take("args"))
	// To Salt this is how long to wait, and never the function's own argument.
	from.seconds("timeout")
	from.addKeywords(&work.call, from.rest())
	if from.err != nil {
		return nil, from.err
	}
	check := operator.CheckRunner
	if work.wheel {
		check = c.calls.CheckWheel
	}
	return func(ctx context.Context, into *reply) error { return c.runOnMaster(ctx, work, into) }, check(work.call)
}

func (c *call) runOnMaster(ctx context.Context, work masterWork, into *reply) error {
	run := func(p gate.Principal, call jobs.Call) (value.Value, error) { return c.calls.Run(ctx, p, call) }
	family, tag := "runner.", "salt/run/"
	if work.wheel {
		run, family, tag = c.calls.Wheel, "wheel.", "salt/wheel/"
	}
	returned, err := run(c.operator, work.call)
	if err != nil {
		return err
	}
	packed, err := value.Pack(returned)
	if err != nil || !work.async && !into.hasRoom(len(packed)) {
		return api.Errorf(api.CodeInvalid, "%s has run, but the results take more than %d MiB: ask for less in one request", work.call.Function, maxAnswer>>20)
	}
	if !work.wheel && !work.async && !work.fullReturn {
		into.results = append(into.results, returned)
		return nil
	}
	// Or this result would push out one whose jid the caller has yet to get.
	if share := operator.KeptShare(c.operator); into.promised > 0 && into.promised+len(packed) > share {
		return api.Errorf(api.CodeTooMany, "%s has run, but the master stores at most %d MiB of results for you: ask for less in one request",
			work.call.Function, share>>20)
	}
	if work.async || into.promised > 0 {
		into.promised += len(packed)
	}
	kept := work.call
	kept.Function = family + kept.Function
	jid, err := c.calls.Keep(c.operator, kept, returned, true)
	switch tag += string(jid); {
	case err == nil:
		c.calls.AnnounceResult(c.operator, tag+"/ret", jid, kept, returned)
	case work.async:
		return api.Errorf(api.CodeUnavailable, "%s has run, but its result cannot be stored: %v", work.call.Function, err)
	default:
		// The caller gets the result all the same, and an error would hide that a key has changed.
		c.calls.Log.Warn().Err(err).Str("fun", kept.Function).Msg("cannot store a result")
	}
	data := value.NewMap().Set("fun", value.Text(kept.Function)).Set("jid", value.Text(jid)).Set("user", value.TextOrBytes(c.operator.Name())).
		Set("_stamp", value.Text(time.Now().UTC().Format(stampLayout))).Set("return", returned).Set("success", value.Bool(true))
	result := value.NewMap().Set("tag", value.Text(tag))
	switch {
	case work.async:
		result.Set("jid", value.Text(jid))
	case work.wheel:
		result.Set("data", data.Set("tag", value.Text(tag)))
	default:
		result.Set("tag", value.Text(tag+"/ret")).Set("data", data.Set("fun_args", work.call.Shown()))
	}
	into.results = append(into.results, result)
	return nil
}
