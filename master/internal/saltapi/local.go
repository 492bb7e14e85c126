package saltapi

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/operator"
	"brine/master/internal/store"
)

// Salt's defaults.
const (
	defaultBatch  = "10%"
	defaultSubset = "3"
)

// job is a command for minions.
type job struct {
	api.Submission
	client     string
	fullReturn bool
}

func readJob(from *fields, client string) *job {
	call := from.call()
	j := &job{client: client, fullReturn: from.flag("full_return"), Submission: api.Submission{
		Selection: from.selection(), Function: call.Function, Words: call.Words, Forms: call.Forms,
		Timeout: from.seconds("timeout"),
	}}
	// batch and subset apply with any client. Salt would ignore them, and run the job everywhere at once.
	batch, subset := from.text("batch"), from.either("subset", "sub")
	switch client {
	case "local_batch":
		batch = cmp.Or(batch, defaultBatch)
	case "local_subset":
		subset = cmp.Or(subset, defaultSubset)
	}
	if subset != "" {
		count, err := strconv.Atoi(subset)
		if j.Subset = &count; err != nil || count < 1 {
			from.fault("subset must be a whole number, at least 1")
		}
	}
	rollout := api.Rollout{Size: jobs.Amount(batch)}
	if wait := from.seconds("batch_wait"); wait != nil {
		rollout.Wait = *wait
	}
	if from.flag("failhard") {
		rollout.MaxFailures = "0"
	}
	if rollout != (api.Rollout{}) {
		j.Rollout = &rollout
	}
	// The master knows who is running a job, and never has to ask.
	from.take("gather_job_timeout")
	for name, item := range from.rest().All() {
		if item != value.Text("") {
			from.fault("the field %.60q is not supported: leave it out, or put it in kwarg if it is for the function",
				value.Str(name))
		}
	}
	return j
}

func (c *call) prepareJob(from *fields, client string) (command, error) {
	j := readJob(from, client)
	if from.err != nil {
		return nil, from.err
	}
	return func(ctx context.Context, into *reply) error {
		return c.runJob(ctx, j, into)
	}, c.calls.CheckSubmission(c.operator, &j.Submission)
}

func (c *call) runJob(ctx context.Context, j *job, into *reply) error {
	receipt, err := c.calls.Submit(ctx, c.operator, &j.Submission)
	if err != nil {
		return err
	}
	if j.client == "local_async" {
		into.results = append(into.results, value.NewMap().Set("jid", value.Text(receipt.JID)).
			Set("minions", value.TextList(receipt.Minions)))
		return nil
	}
	// A late answer replaces a lost target in both.
	results, failed := value.NewMap(), value.NewMap()
	err = c.calls.Watch(ctx, c.operator, string(receipt.JID),
		operator.Viewer{Wait: true, Target: func(target store.Target, _ time.Duration) error {
			id, state := value.Text(target.Minion), target.Delivery.State
			if failed.Delete(id); state.Open() {
				return nil
			}
			returned, err := into.returnOf(target)
			if state != jobs.Succeeded {
				failure := value.NewMap().Set("id", id).Set("jid", value.Text(receipt.JID)).
					Set("state", value.Text(state)).Set("retcode", value.Int(target.Retcode))
				if failed.Put(id, failure); neverAnswered(state) {
					failure.Set("reason", returned)
				}
			}
			if neverAnswered(state) {
				// Salt's clients know a silent minion by false, and would take a sentence for a true answer to
				// test.ping.
				returned = value.Bool(false)
			} else if j.fullReturn {
				returned = value.NewMap().Set("ret", returned).Set("retcode", value.Int(target.Retcode)).
					Set("jid", value.Text(receipt.JID))
			}
			results.Put(id, returned)
			return err
		}})
	if err != nil {
		outcome := fmt.Sprintf("job %s has started and goes on, see /jobs/%[1]s", receipt.JID)
		if ctx.Err() != nil {
			return c.interruption(outcome)
		}
		return api.Errorf(operator.Classify(err).Code, "%v: %s", err, outcome)
	}
	into.addJob(results, failed, j.client == "local_batch")
	return nil
}

func neverAnswered(state jobs.State) bool {
	return state == jobs.Expired || state == jobs.Lost || state == jobs.Skipped
}

// returnOf unpacks an ended target's return value, while the reply has room.
func (r *reply) returnOf(target store.Target) (value.Value, error) {
	if !r.hasRoom(len(target.Return)) {
		return value.Text(fmt.Sprintf("The results take more than %d MiB, so this one is left out: "+
			"see `ctl job show %s`.", maxAnswer>>20, target.Job)), nil
	}
	return value.Unpack(target.Return)
}

func (r *reply) addJob(results, failed *value.Map, onePerMinion bool) {
	for _, failure := range failed.All() {
		r.failed = append(r.failed, failure)
	}
	if !onePerMinion {
		r.results = append(r.results, results)
		return
	}
	for id, returned := range results.All() {
		r.results = append(r.results, value.NewMap().Set(value.Str(id), returned))
	}
}
